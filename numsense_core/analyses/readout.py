"""Can the target be read out of each layer, and does the readout carry over to other stimuli?"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from numsense_core.analyses import decoders
from numsense_core.analyses.analysis import Analysis, OtherStimuli
from numsense_core.analyses.decoders import Decoders, Transfer, decoded_target, larger_half
from numsense_core.analyses.pairs import accuracy, held_out_r_squared, misfit, pairs, trials_of
from numsense_core.recording.source import Source
from numsense_core.recording.steps import Step
from numsense_core.results.figure import Figure
from numsense_core.results.result import Result
from numsense_core.runtime.progress import Progress, silent
from numsense_core.stats.verdicts import pair_accuracy
from numsense_core.studies.study import Study
from numsense_core.studies.work import AnySource
from numsense_core.text import ALPHA, p_value

_LINES = {
    "accuracy": "Held-out images",
    "unseen_magnitudes": "Unseen magnitudes",
    "transfer": "After transfer",
    "erased": "Denominator erased",
    "conflicting": "Numerator misleads",
}


class ReadoutResult(Result):
    """``table`` has a row per baseline and layer: held-out ``r_squared``, and the ``accuracy`` with
    which pairs are ordered.

    ``unseen_magnitudes`` is that accuracy in the larger half of the stimuli after training on the
    smaller, and ``transfer`` in the other study, from ``transfer_low`` to ``transfer_high`` at 95%.
    For fractions, ``conflicting`` holds only the
    pairs whose larger value has the smaller numerator, ``erased`` is the same readout without
    denominators, and ``p_erased`` tests whether errors are smaller with them.
    """

    def figures(self) -> list[Figure]:
        from numsense_core.charts.controls import by_layer

        chart = by_layer(self.table, "source", _LINES, "Pairs put in the right order", chance=0.5)
        caption = (
            "Unseen magnitudes: trained on the smaller sizes or denominators, and tested on the "
            "larger."
        )
        return [Figure("readout", caption, chart, self.table)]


class Readout(Analysis[ReadoutResult]):
    name = "readout"
    summary = "Can the target be read out of each layer?"
    view = "Readout"
    page = "behaviour"

    against: Annotated[
        AnySource | None,
        OtherStimuli(nothing="Nothing else"),
        Field(title="Transfer it to", description=OtherStimuli.HELP),
    ] = None

    @property
    def introduction(self) -> str:
        return (
            "A weighted sum of a layer's units learns to estimate the target, and is tested on "
            "images that it has not seen."
        )

    def steps(self) -> Sequence[Step]:
        return [step for steps in self._steps() for step in steps]

    def result(self) -> ReadoutResult:
        from scipy.stats import wilcoxon

        (intact, erased, transfers), study, rows = self._steps(), self.study, []
        target, larger = decoded_target(study), larger_half(study)
        for number, step in enumerate(intact):
            found = step.load()
            estimates, fold = found["estimates"], found["fold"]
            unseen = accuracy(found["extrapolated"][larger], target[larger], larger[larger])
            row = {
                "source": step.input,
                "r_squared": held_out_r_squared(estimates, target),
                "accuracy": accuracy(estimates, target, fold),
                "unseen_magnitudes": unseen,
            }
            if transfers:
                moved, truth = transfers[number].load(), decoded_target(transfers[0].source)
                shares = pair_accuracy(
                    moved["estimates"].round(9), *pairs(truth, np.zeros(len(truth)))
                )
                row |= dict(zip(("transfer", "transfer_low", "transfer_high"), shares, strict=True))
            if study.roles.is_fraction and not study.is_control:
                trials = trials_of(study, estimates, fold)
                row["conflicting"] = trials.loc[trials["agreement"] < 0, "correct"].mean()
            if erased:
                blind = erased[number].load()["estimates"]
                gain = np.abs(blind - target) - np.abs(estimates - target)
                row["erased"] = accuracy(blind, target, fold)
                row["p_erased"] = (
                    wilcoxon(gain, alternative="greater").pvalue if gain.any() else 1.0
                )
            rows.append(row)
        methods = decoders.METHODS
        if transfers:
            methods += f" The folds' mean estimate was also tested on {transfers[0].source.label}."
        if erased:
            methods += " A signed-rank test compared its errors with and without denominators."
        table = pd.DataFrame(rows)
        return ReadoutResult(table=table, finding=finding(table), **self.described(methods))

    def _steps(self) -> tuple[list[Decoders], list[Decoders], list[Transfer]]:
        """For the study, for any twin without denominators, and for any other stimuli."""
        study, twin, other = self.study, self.study.control_twin(), self.against
        have_images = all(isinstance(each, Study) for each in (study, other or study))
        inputs = [*decoders.BASELINES * have_images, *self.layers]
        intact = [Decoders(study, name, study.seed) for name in inputs]
        erased = [Decoders(twin, name, twin.seed) for name in inputs] if twin else []
        if not other:
            return intact, erased, []
        other.require_layers_of(study)
        other = other.apart_from(study)
        return intact, erased, [Transfer(other, step.input, step) for step in intact]

    def check(self) -> None:
        super().check()
        decoded_target(self.study)
        if self.against:
            self.against.only(*self.layers).check()
            decoded_target(self.against)


def readout(
    study: Source, other: Source | None = None, *, progress: Progress = silent
) -> ReadoutResult:
    """Train a linear readout of the target on each layer, and test it on held-out stimuli.

    It is also tested in the ``other`` study, which takes the next seed if it has this one's, so
    that no layout is shared.
    """
    return Readout(study=study, against=other).compute(progress)


def finding(table: pd.DataFrame) -> str:
    by_source, row = table.set_index("source")["accuracy"], table.iloc[-1]
    sentence = f"A readout of {row.source} picks the larger of two in {row.accuracy:.0%} of pairs"
    if len(table) > len(decoders.BASELINES) and decoders.PIXELS in by_source:
        statistics, pixels = by_source[list(decoders.BASELINES)]
        sentence += f", against {pixels:.0%} from pixels and {statistics:.0%} from image statistics"
    if "transfer" in row:
        sentence += f", and {row.transfer:.0%} after transfer"
    if "erased" in row:
        verdict = "beats" if row.p_erased <= ALPHA else "does not reliably beat"
        sentence += (
            f"; it {verdict} the {row.erased:.0%} reached without denominators "
            f"(p = {p_value(row.p_erased)})"
        )
    if pd.notna(row.get("conflicting")):
        sentence += f", and gets {row.conflicting:.0%} where the numerator misleads"
    return f"{sentence}.{misfit(row.r_squared)}"
