"""The ratio test: units that code a fraction's value beyond its numerator, against chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from numsense_core.analyses.analysis import Selecting
from numsense_core.analyses.steps import Selection
from numsense_core.analyses.tables import p_columns
from numsense_core.recording.source import Source
from numsense_core.recording.steps import Step
from numsense_core.results.figure import Figure
from numsense_core.results.result import Result
from numsense_core.runtime.progress import Progress, silent
from numsense_core.stats.criteria.ratio import RatioThresholds
from numsense_core.stats.inference import PermutationResult
from numsense_core.text import ALPHA, counted, p_value

_COLUMNS = ["layer", "units", "ratio_units", "null_median_units", "p", "p_low", "p_high"]


@dataclass(eq=False, repr=False, kw_only=True)
class RatioResult(Result):
    """``table`` has a row per layer: its ratio units, their median number under shuffling, and p.

    ``null`` has that number in the deepest layer for each shuffle, and ``passed`` says whether
    that layer has more ratio units than chance gives.
    """

    null: pd.DataFrame
    passed: bool

    def figures(self) -> list[Figure]:
        from numsense_core.charts.selectivity import null_histogram

        row, null = self.table.iloc[-1], self.null["ratio_units"].to_numpy()
        chart = null_histogram(null, row.ratio_units, f"Ratio units in {row.layer}")
        caption = f"Ratio units in {row.layer}, with true and with shuffled labels"
        return [Figure("ratio-null", caption, chart, self.null)]

    def tables(self) -> dict[str, pd.DataFrame]:
        names = {"units": "Units", "ratio_units": "Ratio units", "null_median_units": "Null median"}
        counts = {title: self.table[name].map("{:,.0f}".format) for name, title in names.items()}
        columns = {"Layer": self.table["layer"], **counts, **p_columns(self.table)}
        return {"The ratio test": pd.DataFrame(columns)}


class RatioTest(Selecting[RatioResult]):
    """Of the layers that the study names, or else of its deepest."""

    name = "ratio"
    summary = "Do units follow a fraction's value beyond its numerator?"
    view = "Ratio test"
    page = "fraction_sense"
    shuffles = for_fractions = True
    only_criterion = RatioThresholds.name

    criterion: RatioThresholds = RatioThresholds()

    @property
    def introduction(self) -> str:
        return (
            "A **ratio unit** follows the value, ignores overall magnitude, and still follows the "
            "value among images with the same numerator. Chance is found by shuffling those images."
        )

    @property
    def layers(self) -> list[str]:
        return super().layers if getattr(self.study, "layers", ()) else super().layers[-1:]

    @property
    def method(self) -> str:
        return (
            f"{self.criterion.definition(self.study.labelling)} All three were computed again for "
            f"{self.study.permutations:,} shuffles among images with the same numerator."
        )

    def steps(self) -> Sequence[Step]:
        return [step for each in self._selections() for step in (each.counts, each.null)]

    def result(self) -> RatioResult:
        tests = {each.layer: each.test() for each in self._selections()}
        rows = [
            (layer, test.units, test.observed, np.median(test.null), test.p, *test.interval)
            for layer, test in tests.items()
        ]
        layer, deepest = self.layers[-1], tests[self.layers[-1]]
        return RatioResult(
            table=pd.DataFrame(rows, columns=_COLUMNS),
            finding=ratio_finding(layer, deepest, erased=self.study.is_control),
            null=pd.DataFrame({"ratio_units": deepest.null}),
            passed=deepest.p <= ALPHA,
            **self.described(self.method),
        )

    def _selections(self) -> list[Selection]:
        return [Selection(self.study, layer, self.criterion) for layer in self.layers]


def ratio_test(
    study: Source,
    layers: str | Sequence[str] = (),
    thresholds: RatioThresholds | None = None,
    *,
    progress: Progress = silent,
) -> RatioResult:
    """Count the units that follow a fraction's value among images with the same numerator.

    With no ``layers``, it tests the study's deepest.
    """
    test = RatioTest(study=study, criterion=thresholds or RatioThresholds())
    return test.of_layers(layers or test.layers[-1]).compute(progress)


def ratio_finding(layer: str, test: PermutationResult, *, erased: bool = False) -> str:
    figures = (
        f"the ratio test finds {counted(test.observed, 'unit')} in {layer}, against "
        f"{np.median(test.null):,.0f} with shuffled labels (p = {p_value(test.p)})"
    )
    if erased:
        if test.p > ALPHA:
            return f"Without denominators, {figures}: no more than chance, as it should."
        return (
            f"Without denominators, {figures}: the control has failed, as chance makes it in at "
            f"most 1 run in {round(1 / test.p):,}. Repeat it with another seed, and unless it then "
            "passes, do not rely on the ratio test for these stimuli."
        )
    figures = figures[0].upper() + figures[1:]
    if test.p <= ALPHA:
        return (
            f"{figures}: some respond to the value beyond its numerator, which units that only "
            "subtract do too; the test of scaling tells them apart."
        )
    return (
        f"{figures}: no evidence of a code for the value beyond its numerator, nor proof of none."
    )
