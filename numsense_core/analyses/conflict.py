"""Cue conflict: do the selective units follow number when the simple cues point the other way?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from numsense_core.analyses import signals
from numsense_core.analyses.analysis import Selecting
from numsense_core.analyses.decoders import measurements
from numsense_core.analyses.signals import Signals
from numsense_core.errors import InputError
from numsense_core.results.figure import Figure
from numsense_core.results.result import Verdict
from numsense_core.runtime.progress import Progress, silent
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.stats.verdicts import FAILS, PASSES, TOO_FEW, conflict_verdict, pair_accuracy
from numsense_core.stimuli.conflict import CONDITIONS, PAIRS, ConflictPairs
from numsense_core.stimuli.export import png
from numsense_core.stimuli.own.imported import Imported
from numsense_core.stimuli.render import render
from numsense_core.studies.study import Study
from numsense_core.studies.work import AnyStudy
from numsense_core.text import counted, listing, words

_LESS = {
    "total_area": "less ink",
    "perimeter": "less outline",
    "hull": "a smaller hull",
    "density": "a lower density",
}
#: An imported set's pairs are a sample of at most this many a condition.
MOST_PAIRS = 20_000
#: Its target must have this rank correlation with the items that were counted in its images.
FOLLOWS_COUNT = 0.8
Pairs = tuple[np.ndarray, np.ndarray]


@dataclass(eq=False, repr=False, kw_only=True)
class ConflictResult(Verdict):
    """``table`` has a row per layer and ``condition``: the selected ``units``, the ``pairs``, and
    the ``accuracy`` with which the units' signal is larger for the larger number, from ``low`` to
    ``high`` at 95%. A layer passes if every condition's interval lies above 50%.

    ``passed`` and ``verdict`` are the deepest layer's. ``examples`` has a pair for each condition.
    """

    examples: pd.DataFrame

    def figures(self) -> list[Figure]:
        from numsense_core.charts.verdicts import conflict_accuracy

        bars = "Bars are 95% intervals. To pass, all four must lie above the dashed line."
        return [Figure("conflict", bars, conflict_accuracy(self.table), self.table)]


class Conflict(Selecting[ConflictResult]):
    name = "conflict"
    summary = "Do the selective units follow number when simple cues point the other way?"
    view = "Cue conflict"
    for_fractions = False

    study: AnyStudy = Study()

    @property
    def introduction(self) -> str:
        return (
            "More dots usually means more ink, more outline and more room. In these fresh pairs, "
            "the image with **more dots** has **less** of some or all of those, so a unit that "
            "only measures them picks the wrong one."
        )

    @property
    def picking(self) -> Study:
        return self.study.split()[0]

    @property
    def shown(self) -> ConflictPairs | Imported:
        if isinstance(held_out := self.study.stimuli.split()[1], Imported):
            self._require_a_count()
            return held_out
        if (like := self.study.stimuli.as_dots()) is None:
            raise InputError(
                "Cue conflict is for numbers of items. Use whole, nasr or an imported set; for "
                "fractions, use scaling."
            )
        if max(like.numerosities) < 3:
            raise InputError(
                "Two items never have a smaller hull than one, so cue conflict needs numbers up to "
                "3 or more."
            )
        return ConflictPairs(like=like, seed=self.study.seed)

    def check(self) -> None:
        self.picking.check()
        self.picking.labelling.log_target()
        super().check()

    def steps(self) -> Sequence[Signals]:
        shown, stops = self.shown, self.criterion.stops
        images = len(shown.labels()) if isinstance(shown, Imported) else 2 * PAIRS * len(CONDITIONS)
        return [Signals(self.picking, tuple(self.layers), stops, shown, images)]

    def table(self, layers: Sequence[str]) -> pd.DataFrame:
        (step,), tables = self.steps(), []
        pairs, found = self._pairs(step.load()["usable"]), step.at(self.criterion)
        for layer in layers:
            units, signal = found[layer]
            rows = [
                (layer, name, units, len(fewer), *pair_accuracy(signal, fewer, more))
                for name, (fewer, more) in pairs.items()
            ]
            columns = ["layer", "condition", "units", "pairs", "accuracy", "low", "high"]
            table = pd.DataFrame(rows, columns=columns)
            if not units:
                table[["accuracy", "low", "high"]] = np.nan
            tables.append(table.assign(verdict=conflict_verdict(table["low"], table["high"])))
        return pd.concat(tables, ignore_index=True)

    def judged(self, layer: str) -> tuple[str, str]:
        """One layer's verdict, and the sentence for it."""
        return _judged(self.table([layer]))

    @property
    def method(self) -> str:
        if isinstance(self.shown, Imported):
            pairs = (
                "The images that selected the units were one half of the set. The pairs were those "
                "of the other half whose measured cues conflicted with the target. Each interval "
                "is the wider of an exact one, for as many pairs as shared no image, and one from "
                "resampling the images."
            )
        else:
            pairs = (
                f"In each of four conditions, {PAIRS} fresh pairs were redrawn until their "
                "measured cues conflicted with number. Intervals are exact, over the pairs."
            )
        return (
            f"{self.criterion.definition(self.picking.labelling)} {signals.METHODS} {pairs} A "
            "layer passed if, in every condition, the 95% interval of the share of pairs with "
            "a larger signal for the larger number lay above 50%. Number is itself a product "
            "of cues, so passing shows only that no one cue, and no blend that rises with "
            "ink, outline and hull, explains the signal."
        )

    def result(self) -> ConflictResult:
        verdict, finding = self.judged(self.layers[-1])
        return ConflictResult(
            table=self.table(self.layers),
            finding=finding,
            verdict=verdict,
            examples=_examples(self),
            **self.described(self.method),
        )

    def _require_a_count(self) -> None:
        """A difference of ink would pass for any other target, such as a fraction's value."""
        counts, target = (
            measurements(self.study, ["count"])[:, 0],
            self.study.labelling.log_target(),
        )
        if not pd.Series(counts).rank().corr(pd.Series(target).rank()) >= FOLLOWS_COUNT:
            raise InputError(
                f"Cue conflict is for numbers of items, and {words(self.study.roles.target)} does "
                "not follow the items that were found in these images. Choose a target that does."
            )

    def _pairs(self, usable: np.ndarray) -> dict[str, Pairs]:
        """For each condition, the images with fewer items and those with more."""
        if isinstance(self.shown, Imported):
            return _found_pairs(self.study.on(self.shown))
        firsts = 2 * np.arange(len(usable) // 2).reshape(len(CONDITIONS), -1)
        kept = (first[usable[first]] for first in firsts)
        return {name: (first, first + 1) for name, first in zip(CONDITIONS, kept, strict=True)}


def conflict(
    study: Study, thresholds: Criterion | None = None, *, progress: Progress = silent
) -> ConflictResult:
    """Test whether the selective units follow number when the simple cues oppose it.

    It takes whole numbers, Nasr's set, or an imported set, of which it holds out a half.
    """
    return Conflict(study=study, criterion=thresholds or Thresholds()).compute(progress)


def _judged(table: pd.DataFrame) -> tuple[str, str]:
    layer, units, verdict = table.iloc[0][["layer", "units", "verdict"]]
    if not units:
        return TOO_FEW, f"No unit of {layer} is selective, so there is nothing to test."
    # The worst is the one that settles the verdict.
    order = {PASSES: "accuracy", FAILS: "high", TOO_FEW: "low"}[verdict]
    worst = table.sort_values(order, kind="stable").iloc[0]
    when = f"when it is {worst.condition}"
    if not worst.pairs:
        return verdict, f"No pair has a larger number that is {worst.condition}, so none can tell."
    figure = f"{worst.accuracy:.0%} of {counted(worst.pairs, 'pair')}"
    figure += f" ({worst.low:.0%} to {worst.high:.0%})"
    subject = f"Summed, the {counted(units, 'selective unit')} of {layer} pick the larger number"
    if verdict == PASSES:
        return verdict, f"{subject} against every cue: at worst in {figure}, {when}."
    outcome = "worse than a guess" if worst.high < 0.5 else "not reliably better than a guess"
    outcome = TOO_FEW if verdict == TOO_FEW else outcome
    return verdict, f"{subject} in {figure} {when}: {outcome}."


@lru_cache(maxsize=8)
def _found_pairs(held_out: Study) -> dict[str, Pairs]:
    target, cues = held_out.labelling.numeric_target(), measurements(held_out, list(_LESS)).T
    fewer, more = np.nonzero(target[:, None] < target)
    sides = [dict(zip(_LESS, cues[:, side], strict=True)) for side in (fewer, more)]
    pairs = {}
    for name, condition in CONDITIONS.items():
        found = np.random.default_rng(0).permutation(np.flatnonzero(condition.holds(*sides)))
        pairs[name] = fewer[found[:MOST_PAIRS]], more[found[:MOST_PAIRS]]
    return pairs


def _examples(analysis: Conflict) -> pd.DataFrame:
    shown, side, rows = analysis.shown, analysis.study.model.architecture.side, []
    for name in CONDITIONS:
        if isinstance(shown, Imported):
            pairs = _found_pairs(analysis.study.on(shown))[name]
            images = [shown.draw(side)[each[0]] for each in pairs if len(each)]
        else:
            *scenes, holds = shown.pair(name, 2, side)
            images = [render(scene) for scene in scenes if holds]
        if images:
            rule = np.full((side, side // 40, 3), 128, np.uint8)
            less = listing([_LESS[cue] for cue in CONDITIONS[name].less])
            caption = f"{name.capitalize()}: on the right, more items, but {less}"
            rows.append((caption, png(np.hstack([images[0], rule, images[1]]))))
    return pd.DataFrame(rows, columns=["caption", "png"])
