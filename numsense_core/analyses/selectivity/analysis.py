"""Running a study: responses, then every layer's proportion, then the nulls."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from numsense_core.analyses.analysis import Selecting
from numsense_core.analyses.ratio import RatioTest
from numsense_core.analyses.selectivity.result import StudyResult
from numsense_core.analyses.selectivity.summary import Summary
from numsense_core.analyses.steps import Selection
from numsense_core.errors import InputError, MissingResult
from numsense_core.recording.source import Source
from numsense_core.recording.steps import Step
from numsense_core.results.result import Result
from numsense_core.runtime.progress import Progress, silent
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.studies.saved import OUTDATED, SavedStudy
from numsense_core.studies.study import Study
from numsense_core.studies.work import Work

if TYPE_CHECKING:
    from numsense_core.analyses.ladder import Ladder


class Selectivity(Selecting[StudyResult]):
    name = "study"
    summary = "Are more units selective than chance gives?"
    view = "Study"
    page = "number_sense"
    shuffles = True

    @property
    def title(self) -> str:
        return self.study.label

    @property
    def command(self) -> str:
        return self.study.command("study", **self.settings())

    @property
    def job(self) -> Work:
        """One job serves every stop of the sliders, and the printed thresholds."""
        is_r2 = isinstance(self.criterion, Thresholds)
        return Watched(study=self.study, criterion=Thresholds() if is_r2 else self.criterion)

    def selections(self, criterion: Criterion | None = None) -> list[Selection]:
        """For each layer, the deepest first."""
        return [Selection(self.study, n, criterion or self.criterion) for n in self.layers[::-1]]

    @property
    def testable(self) -> bool:
        """Whether the labels allow a p, at some threshold."""
        return self.study.outdated or not self.study.labelling.regression.refusal

    @property
    def ratio_test(self) -> RatioTest | None:
        """A finding about fractions rests on it, so it does not wait for a job of its own."""
        test = RatioTest(study=self.study.only(self.layers[-1]))
        return None if test.criterion.unsuitable(self.study.labelling) else test

    @property
    def ladder(self) -> "Ladder | None":
        """The ladder of which this is the first rung, if it has a network to test."""
        from numsense_core.analyses.ladder import Ladder

        is_study = isinstance(self.study, Study)
        return Ladder(study=self.study, criterion=self.criterion) if is_study else None

    def steps(self) -> Sequence[Step]:
        steps: list[Step] = []
        selections = self.selections()
        for each in selections:
            summary = Summary(self.study, each.layer)
            steps += dict.fromkeys([*summary.needs(), each.statistics, summary, each.counts])
        nulls = [each.null for each in selections if self.testable]
        ratios = self.ratio_test.steps() if self.ratio_test and not self.study.from_file else []
        return [*steps, *nulls[:1], *ratios, *nulls[1:]]

    def printed_steps(self) -> list[Step]:
        """What the paper's own thresholds and shuffle add."""
        if not (isinstance(self.criterion, Thresholds) and self.testable):
            return []
        selections = self.selections(Thresholds.as_printed())
        return [step for each in selections for step in (each.counts, each.null)]

    def steps_to_run(self) -> Sequence[Step]:
        if self.study.outdated:
            raise InputError(f"Nothing can be added to this saved study. {OUTDATED}")
        regression = self.study.labelling.regression
        # Almost no unit passes the printed confound threshold, so that null is nearly free.
        is_free = bool(regression.confounds) and regression.balanced
        return [*self.steps(), *self.printed_steps() * is_free]

    def so_far(self) -> StudyResult:
        """Whatever part is done. It computes nothing, and so suits a page."""
        return StudyResult(self, Step.load)

    def result(self) -> StudyResult:
        if not (result := StudyResult(self, Step.get)).complete:
            raise MissingResult("A result has left the cache. Run it again.")
        return result.settled()


class Watched(Selectivity):
    """The study as a page wants it: with an early p, and at the printed thresholds too."""

    def steps(self) -> Sequence[Step]:
        return [*super().steps(), *self.printed_steps()]

    def steps_to_run(self) -> Sequence[Step]:
        """An early round reads the responses once more, which is a third of the usual null's time.
        So only the headline's layer has one, unless the null is a slow one."""
        steps, regression = list(super().steps_to_run()), self.study.labelling.regression
        is_usual = isinstance(self.criterion, Thresholds) and regression.balanced
        layers = 1 if is_usual and self.study.permutations <= 3000 else None
        waiting = [each for each in self.selections()[:layers] if not each.null.is_stored()]
        if waiting and self.testable:
            place = steps.index(waiting[0].null)
            steps[place:place] = [each.early_null for each in waiting]
        return steps


def run_study(
    study: Source | None = None,
    thresholds: Criterion | None = None,
    *,
    progress: Progress = silent,
    **settings: Any,
) -> StudyResult:
    """Find each layer's selective units, and test whether they are more than chance gives.

    Give a ``Study``, its settings by name, or ``Responses``. ``thresholds`` may be any criterion,
    and for a saved study is by default the one that it was saved with.
    """
    analysis = Selectivity() if study is None else Selectivity(study=study)
    study = analysis.study.replace(**settings)
    usual = study.file.criterion if isinstance(study, SavedStudy) else Thresholds()
    return Selectivity(study=study, criterion=thresholds or usual).compute(progress)


def save_study(results: Result, destination: str | Path | BinaryIO) -> None:
    """Write the study for ``open_file``, as ``results.save`` does.

    Whatever has left the cache since the study ran is computed again.
    """
    results.save(destination)
