"""Scaling: is it a ratio, whose effect is the same at every scale, or a difference?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from numsense_core.analyses import signals
from numsense_core.analyses.analysis import Selecting
from numsense_core.analyses.signals import Signals
from numsense_core.errors import InputError
from numsense_core.results.figure import Figure
from numsense_core.results.result import Verdict
from numsense_core.runtime.progress import Progress, silent
from numsense_core.stats.criteria.ratio import RatioThresholds
from numsense_core.stats.verdicts import (
    PASSES,
    RATIO_LIKE,
    STEEPEST,
    TOO_FEW,
    ScalingFit,
    fit_scaling,
    overall,
)
from numsense_core.stimuli.fractions import Fractions
from numsense_core.studies.study import Study
from numsense_core.studies.work import AnyStudy
from numsense_core.text import counted

_COLUMNS = ["layer", "growing", "units", "exponent", "low", "high", "drift", "verdict"]


@dataclass(eq=False, repr=False, kw_only=True)
class ScalingResult(Verdict):
    """``table`` has a row per layer and series of images: the ratio ``units``, and the ``exponent``
    with which the value's effect on their signal grows with the scale, from ``low`` to ``high`` at
    90%. A ratio gives 0, and a difference of ink 1. ``drift`` is the scale's own effect, as a share
    of the value's. Most formats have two series, which differ in what is ``growing``.

    ``passed`` and ``verdict`` are the deepest layer's, and ``effects`` has its effect by scale.
    """

    effects: pd.DataFrame

    def figures(self) -> list[Figure]:
        from numsense_core.charts.verdicts import effect_by_scale, exponents

        effect = f"In {self.table['layer'].iloc[-1]}. A ratio's effect is level across scales."
        band = "Bars are 90% intervals. To pass, one must lie within the shaded band."
        figures = [Figure("exponents", band, exponents(self.table, RATIO_LIKE), self.table)]
        if len(self.effects):
            figures.insert(
                0, Figure("scaling", effect, effect_by_scale(self.effects), self.effects)
            )
        return figures


class Scaling(Selecting[ScalingResult]):
    name = "scaling"
    summary = "Do the ratio units divide, or only subtract?"
    view = "Scaling"
    for_fractions = True
    only_criterion = RatioThresholds.name

    study: AnyStudy = Study()
    criterion: RatioThresholds = RatioThresholds()

    @property
    def introduction(self) -> str:
        return (
            "Going from 1/5 to 4/5 changes a **ratio** by as much in a small picture as in a large "
            "one. It changes a **difference** far more in the large one. The ratio units see fresh "
            "fractions at several scales, to show which they follow."
        )

    @property
    def series(self) -> dict[str, Fractions]:
        if not isinstance(self.study.stimuli, Fractions):
            raise InputError("Scaling is for fractions. Choose a fraction format, or use conflict.")
        return self.study.stimuli.across_scales()

    def check(self) -> None:
        self.steps()  # So that whole numbers are sent to the right test.
        super().check()

    def steps(self) -> Sequence[Signals]:
        layers, stops = tuple(self.layers), self.criterion.stops
        return [
            Signals(self.study, layers, stops, each, each.repeats * math.prod(_cells(each)))
            for each in self.series.values()
        ]

    def fits(self, layer: str) -> tuple[int, dict[str, ScalingFit]]:
        """The layer's number of ratio units and, if it has any, their fit in each series."""
        fits = {}
        for (name, shown), step in zip(self.series.items(), self.steps(), strict=True):
            units, signal = step.at(self.criterion)[layer]
            values, scales = np.array(shown.values, float), np.array(shown.denominators, float)
            if units:
                fits[name] = fit_scaling(signal.reshape(*_cells(shown), -1), values, scales)
        return units, fits

    def result(self) -> ScalingResult:
        rows: list[tuple] = []
        for layer in self.layers:
            units, fits = self.fits(layer)
            for name in self.series:
                fit = fits.get(name)
                numbers = (*fit.exponent, fit.drift) if fit and fit.rises else (np.nan,) * 4
                rows.append((layer, name, units, *numbers, fit.verdict if fit else TOO_FEW))
        effects = [
            (layer, name, scale, *slopes / fit.slopes[0].mean())
            for name, fit in fits.items()
            for scale, slopes in zip(fit.scales, fit.slopes.T, strict=True)
            if fit.rises
        ]
        verdict, finding = _judged(layer, units, fits)
        return ScalingResult(
            table=pd.DataFrame(rows, columns=_COLUMNS),
            finding=finding,
            verdict=verdict,
            effects=pd.DataFrame(
                effects, columns=[*_COLUMNS[:2], "scale", "effect", "low", "high"]
            ),
            **self.described(self.method),
        )

    def judged(self, layer: str) -> tuple[str, str]:
        """One layer's verdict, and the sentence for it."""
        return _judged(layer, *self.fits(layer))

    @property
    def method(self) -> str:
        shown, *others = self.series.values()
        twice = f" One series let the {' grow, and one the '.join(self.series)}." * len(others)
        return (
            f"{self.criterion.definition(self.study.labelling)} {signals.METHODS} Each value was "
            f"then shown in {shown.repeats} fresh images at each of {len(shown.factors)} scales, "
            f"with ink growing at least as fast as the denominator.{twice} The signal's slope on "
            "the log of the value was fitted by a power of the scale, and images were resampled "
            "for a 90% interval. A layer passed if the slope was reliably positive, the exponent's "
            f"interval lay within ±{RATIO_LIKE:g}, and the scale itself moved the signal less than "
            "half as much as the value did. Passing shows division, which may be of ink."
        )


def scaling(
    study: Study, thresholds: RatioThresholds | None = None, *, progress: Progress = silent
) -> ScalingResult:
    """Test whether the ratio units' response to a fraction's value is the same at every scale."""
    return Scaling(study=study, criterion=thresholds or RatioThresholds()).compute(progress)


def _cells(shown: Fractions) -> tuple[int, int]:
    return len(shown.values), len(shown.factors)


def _judged(layer: str, units: int, fits: dict[str, ScalingFit]) -> tuple[str, str]:
    """The sentence is about the series that settles the verdict."""
    if not fits:
        return TOO_FEW, f"No unit of {layer} is a ratio unit, so there is nothing to test."
    verdict = overall([each.verdict for each in fits.values()])
    settling = (each for each in fits.values() if each.verdict == verdict)
    fit = max(settling, key=lambda each: (each.rises, abs(each.exponent[0])))
    subject, (_, low, high) = f"the {counted(units, 'ratio unit')} of {layer}", fit.exponent
    if not fit.rises:
        return fit.verdict, f"On fresh images, the value has no reliable effect on {subject}."
    numbers = (f"{x:z.2f}" if abs(x) < STEEPEST else f"{x:g} or beyond" for x in fit.exponent)
    figure = "exponent {}, from {} to {}".format(*numbers)
    if fit.verdict == PASSES:
        outcome = f"is much the same at every scale ({figure}), as a ratio's is"
    elif fit.verdict == TOO_FEW:
        outcome = f"is too uncertain to tell a ratio from a difference ({figure})"
    elif low > RATIO_LIKE:
        outcome = f"grows with the scale ({figure}), as a difference's does and a ratio's does not"
    elif high < -RATIO_LIKE:
        outcome = f"shrinks with the scale ({figure}), as a ratio's does not"
    else:
        outcome = f"is rivalled by the scale's own, at {abs(fit.drift):.0%}, which a ratio ignores"
    return fit.verdict, f"The value's effect on {subject} {outcome}."
