"""Three claims about a study's deepest layer, each stronger than the last, each with its test."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from numsense_core.analyses import conflict, scaling
from numsense_core.analyses.again import SelectiveAgain
from numsense_core.analyses.analysis import Selecting
from numsense_core.analyses.selectivity import figures
from numsense_core.analyses.selectivity.analysis import Selectivity
from numsense_core.analyses.selectivity.published import comparable
from numsense_core.analyses.selectivity.result import StudyResult
from numsense_core.analyses.steps import Selection
from numsense_core.errors import InputError, MissingResult
from numsense_core.networks.families.references import NUMBER_BLIND
from numsense_core.recording.steps import Step
from numsense_core.results.figure import Figure
from numsense_core.results.result import Verdict
from numsense_core.runtime.progress import Progress, silent
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.stats.inference import PermutationResult
from numsense_core.stats.verdicts import FAILS, PASSES, PENDING, TOO_FEW, overall
from numsense_core.studies.study import Study
from numsense_core.studies.work import AnyStudy
from numsense_core.text import ALPHA, counted, p_value, percent, words

CLAIMS = ("More units than chance", "Again on fresh images", "Not explained by simple cues")
#: A rung's verdict and its sentence.
Rung = tuple[str, str]


@dataclass(eq=False, repr=False, kw_only=True)
class LadderResult(Verdict):
    """``table`` has a row per ``rung``, with its ``claim``, ``verdict`` and ``finding``. It has
    ``passed`` if every rung has. ``blind`` has the proportion of selective units in each model that
    can neither count nor divide, and ``layers`` the study's own table."""

    blind: pd.DataFrame
    layers: pd.DataFrame
    published: pd.DataFrame

    @property
    def ladder(self) -> pd.DataFrame:
        return self.table

    def figures(self) -> list[Figure]:
        return [figures.by_layer(self.layers, self.published, blind=self.blind)]

    def tables(self) -> dict[str, pd.DataFrame]:
        shares = {"Model": self.blind["model"], "Selective": self.blind["proportion"].map(percent)}
        return {"Models that can neither count nor divide": pd.DataFrame(shares)}

    def __repr__(self) -> str:
        rungs = (f"{r.rung}. {r.claim}: {r.verdict}. {r.finding}" for r in self.table.itertuples())
        return "\n".join([self.title, "", *rungs, "", self.finding])


class Ladder(Selecting[LadderResult]):
    name = "ladder"
    summary = "More units than chance, again on fresh images, and not explained by simple cues?"
    view = "The ladder"
    shuffles = True

    study: AnyStudy = Study()

    @property
    def introduction(self) -> str:
        return "Each rung claims more than the last. A blur reaches the second, but not the third."

    @property
    def first(self) -> Selectivity:
        return Selectivity(study=self.study, criterion=self.criterion)

    @property
    def third(self) -> conflict.Conflict | scaling.Scaling:
        if self.study.roles.is_fraction:
            return scaling.Scaling(study=self.study)
        return conflict.Conflict(study=self.study, criterion=self.criterion)

    def check(self) -> None:
        if self.study.from_file:
            raise InputError(
                "A saved study holds the first rung alone, and the others need its network. Leave "
                "the saved study, and run the same settings."
            )
        super().check()

    def steps(self) -> Sequence[Step]:
        return [*self.first.steps(), *self.higher_steps()]

    def higher_steps(self) -> list[Step]:
        """Those beyond the study's own."""
        steps: list[Step] = [each.counts for each in self._blind()]
        for later in (self._second_step, self._third_steps):
            with suppress(InputError):  # Its rung will say why it cannot be tested.
                steps += later()
        return steps

    def rungs(self, first: StudyResult) -> pd.DataFrame:
        """What is known so far, given the study's own result. It computes nothing."""
        rungs = [self._first_rung(first), *map(self._rung, (self._second_rung, self._third_rung))]
        table = pd.DataFrame(rungs, columns=["verdict", "finding"])
        return pd.concat([pd.DataFrame({"rung": [1, 2, 3], "claim": CLAIMS}), table], axis=1)

    def blind(self) -> pd.DataFrame:
        """The proportion in each model that can neither count nor divide, once all are known."""
        rows = []
        with suppress(MissingResult):
            rows = [
                (each.source.model.title, each.count() / each.source.all_layers[0].units)  # type: ignore[attr-defined]
                for each in self._blind()
            ]
        return pd.DataFrame(rows, columns=["model", "proportion"])

    def result(self) -> LadderResult:
        first = self.first.result()
        if PENDING in set((table := self.rungs(first))["verdict"]):
            raise MissingResult("A result has left the cache. Run it again.")
        methods = (
            f"{first.methods} For the second rung, the selective units of {self.layers[-1]} were "
            "tested on other images, against the same kind of shuffles."
        )
        with suppress(InputError):
            self.third.check()
            methods += f" For the third: {self.third.method}"
        return LadderResult(
            title=self.title,
            table=table,
            finding=conclusion(table, self.study),
            methods=methods,
            command=self.command,
            verdict=overall(set(table["verdict"])),
            blind=self.blind(),
            layers=figures.overlay(first, []).reset_index(drop=True),
            published=comparable(self.study, self.criterion),
        )

    def _blind(self) -> list[Selection]:
        if self.study.from_file:  # Its file has the first rung alone.
            return []
        models = (self.study.replace(network=name, layers=(), relu=True) for name in NUMBER_BLIND)
        return [Selection(each, each.network, self.criterion) for each in models]

    def _second_step(self) -> list[SelectiveAgain]:
        picking, fresh = self.study.only(self.layers[-1]).split()
        for each in (picking, fresh):
            each.check()
            self.criterion.require_suitable(each.labelling)
        if refusal := fresh.labelling.regression.refusal:
            raise InputError(refusal)
        stops = self.criterion.stops
        return [
            SelectiveAgain(fresh, self.layers[-1], picking, stops, fresh.permutations, fresh.seed)
        ]

    def _third_steps(self) -> Sequence[Step]:
        (third := self.third).check()
        return third.steps()

    def _rung(self, judge: Callable[[], Rung]) -> Rung:
        try:
            if not self.study.from_file:
                return judge()
        except InputError as error:
            return TOO_FEW, str(error)
        except MissingResult:
            pass
        return PENDING, ""

    def _first_rung(self, first: StudyResult) -> Rung:
        if first.refusal:
            return TOO_FEW, first.finding
        if (test := first.tests.get(self.layers[-1])) is None:
            return PENDING, first.finding
        low, high = test.interval
        if len(test.null) < self.study.permutations and low <= ALPHA <= high:
            return PENDING, first.finding  # The remaining shuffles may settle it either way.
        return _judged(test, test.units - first.table["constant"].iloc[-1], first.finding)

    def second_test(self) -> PermutationResult:
        return self._second_step()[0].test(self.criterion)

    def _second_rung(self) -> Rung:
        (step,) = self._second_step()
        if not (test := self.second_test()).units:
            return TOO_FEW, "No unit is selective, so none can be so again."
        if refusal := self.criterion.refusal(step.source.labelling):
            return TOO_FEW, refusal
        half = "" if step.picking == self.study.only(step.layer) else " in one half of the set"
        sentence = (
            f"Of the {counted(test.units, 'selective unit')}{half}, {percent(test.proportion)} are "
            f"selective again, against {percent(np.median(test.null) / test.units)} with shuffled "
            f"labels (p = {p_value(test.p)})."
        )
        return _judged(test, test.units, sentence)

    def _third_rung(self) -> Rung:
        (third := self.third).check()
        return third.judged(self.layers[-1])


def ladder(
    study: Study, thresholds: Criterion | None = None, *, progress: Progress = silent
) -> LadderResult:
    """Test three claims about the study's deepest layer: that it has more selective units than
    chance gives, that they are selective again on fresh images, and that simple cues do not explain
    them. The third test is ``conflict``, or for fractions ``scaling``."""
    return Ladder(study=study, criterion=thresholds or Thresholds()).compute(progress)


def _judged(test: PermutationResult, most: int, sentence: str) -> Rung:
    """``most`` is the largest count that the test could have found."""
    if test.p <= ALPHA or test.could_pass(most):
        return (PASSES if test.p <= ALPHA else FAILS), sentence
    return TOO_FEW, f"{sentence} No count could have passed, so use more images or permutations."


def conclusion(rungs: pd.DataFrame, study: Any) -> str:
    """As much as the rungs that were climbed in order can claim."""
    first, second, third = rungs["verdict"]
    target = "the fraction's value" if study.roles.is_fraction else words(study.roles.target)
    if study.roles.is_fraction and third != PASSES:
        target += " or just its numerator"  # The first two rungs cannot tell them apart.
    if first != PASSES:
        return {
            FAILS: f"Not reliably more units respond to {target} than chance would give.",
            TOO_FEW: f"It cannot be told whether more units respond to {target} than by chance.",
            PENDING: f"Whether units respond to {target} is still being tested.",
        }[first]
    if second == FAILS:
        return f"Some units seemed to respond to {target}, but not reliably on fresh images."
    ending = {
        PASSES: "and none of the simple cues that were tested explains it",
        FAILS: "but simple cues could explain it",
        TOO_FEW: "but it cannot be told whether simple cues explain it",
        PENDING: "but simple cues have yet to be ruled out",
    }[third]
    return f"Some units respond to {target}, {ending}."
