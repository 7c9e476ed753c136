"""Tuning curves of many units: preferences from one set of images, curves from another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from numsense_core.analyses.analysis import Selecting
from numsense_core.analyses.steps import Selection, UnitStatistics
from numsense_core.errors import InputError
from numsense_core.recording.source import Source
from numsense_core.recording.steps import Advance, Recordings, Step
from numsense_core.results.figure import Figure
from numsense_core.results.result import Result
from numsense_core.runtime.progress import Progress, silent
from numsense_core.runtime.store import Arrays
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.stats.criteria.thresholds import SENSITIVITIES
from numsense_core.stats.labels import dummies
from numsense_core.text import plain, words

MOST_LEVELS = 40
SCALES: dict[str, Callable[[Any], Any]] = {"linear": np.asarray, "log": np.log2}


@dataclass(frozen=True)
class LevelMeans(Step):
    """Each varying unit's mean response at each level of the target."""

    large = True

    layer: str

    @property
    def stage(self) -> str:
        return "Tuning curves on fresh images"

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        members = dummies(self.source.labelling.regression.levels).T.astype(np.float32)
        tiles = map(responses[self.layer].tile, range(len(responses[self.layer])))
        units, sums = zip(*((units, members @ values) for units, values in tiles), strict=True)
        return {"units": np.hstack(units), "means": np.hstack(sums) / members.sum(1, keepdims=True)}


@dataclass(eq=False, repr=False, kw_only=True)
class PopulationResult(Result):
    """``curves``, which is also the ``table``, has each group's ``response`` at each ``level``,
    scaled from 0 to 1, with its Gaussian on each axis. ``preferences`` counts the units of each
    group, and ``fits`` has each Gaussian's width and R²."""

    target: str
    curves: pd.DataFrame
    preferences: pd.DataFrame
    fits: pd.DataFrame

    def figures(self) -> list[Figure]:
        from numsense_core.charts import neurons as charts

        if self.curves.empty:
            return []
        captions = {"linear": "Dashed lines are Gaussian fits. Click a preference to see it alone."}
        if self.curves["level"].min() > 0:
            captions["log"] = "Under the Weber–Fechner law, curves are symmetric on this axis."
        figures = [
            Figure(
                f"curves-{s}",
                text,
                charts.population_curves(self.curves, self.target, s),
                self.curves,
            )
            for s, text in captions.items()
        ]
        shares = charts.preferences(self.preferences, self.target)
        figures.append(Figure("preferences", "What the units prefer", shares, self.preferences))
        if not self.fits.empty:
            law = "Under that law, widths grow with preference on the linear axis alone."
            figures.append(Figure("widths", law, charts.widths(self.fits, self.target), self.fits))
        return figures


class PopulationTuning(Selecting[PopulationResult]):
    name = "population"
    summary = "How are the selective units tuned?"
    view = "Tuning curves"
    page = "population"
    one_layer = True

    @classmethod
    def usual_criterion(cls, study: Source) -> str:
        return study.roles.tuning_criterion

    @property
    def introduction(self) -> str:
        hint = " To compare with the literature, choose the stimuli *1 to 30 in three sets*."
        return (
            "Selective units are grouped by what they prefer in one set of images, and each "
            "group's curve is drawn from another. "
            + plain(self.criterion.definition(self.picking.labelling))
            + hint * (self.study.roles.tuning_criterion == SENSITIVITIES.name)
        )

    @property
    def picking(self) -> Source:
        return self.study.split()[0]

    def steps(self) -> Sequence[Step]:
        (picking, fresh), (layer,) = split_by_level(self.study), self.layers
        selecting = Selection(picking, layer, self.criterion).statistics
        return [selecting, UnitStatistics(picking, layer, SENSITIVITIES), LevelMeans(fresh, layer)]

    def result(self) -> PopulationResult:
        _, sensitivities, fresh = (step.load() for step in self.steps())
        units, picked = Selection(self.picking, self.layers[0], self.criterion).selected()
        levels, target = self.picking.labelling.target_levels, self.study.roles.target
        preferred = pd.Series(
            levels[sensitivities["preferred"][picked]], units[picked], name="preferred"
        )
        means = pd.DataFrame(fresh["means"].T, fresh["units"], levels).reindex(preferred.index)
        # Each unit is scaled first, so that loud units do not speak for their group.
        groups = _scaled(means.dropna()).dropna().groupby(preferred).mean()
        curves = _scaled(groups).dropna().rename_axis(columns="level").stack().rename("response")
        curves, fits = _fitted(curves.reset_index())
        counts = preferred.value_counts().reindex(levels, fill_value=0).to_numpy()
        shares = {"preferred": levels, "units": counts, "share": counts / max(1, len(preferred))}
        return PopulationResult(
            table=curves,
            finding=_finding(len(preferred), target, curves, fits),
            target=target,
            curves=curves,
            preferences=pd.DataFrame(shares),
            fits=fits,
            **self.described(
                f"{self.criterion.definition(self.picking.labelling)} Selective units were grouped "
                "by the level that drove them most. Their mean responses to other stimuli were "
                "scaled from 0 to 1, averaged within each group, scaled again, and fitted by a "
                "Gaussian that peaked at the preferred level, on a linear axis and on a log axis."
            ),
        )


def population(
    study: Source,
    layer: str | None = None,
    thresholds: Criterion | None = None,
    *,
    progress: Progress = silent,
) -> PopulationResult:
    """The tuning curves of a layer's selective units: by default, of the deepest layer's.

    Unless a criterion is given, R² thresholds pick the units, or in Nasr's set an ANOVA.
    """
    analysis = PopulationTuning(study=study).of_layers(layer)
    return analysis.replace(criterion=thresholds or analysis.usual_criterion(study)).compute(
        progress
    )


def split_by_level(study: Source) -> tuple[Source, Source]:
    """As ``study.split()``, for analyses that need every level of the target in both parts."""
    picking, fresh = study.split()
    levels, others = (np.unique(each.labelling.numeric_target()) for each in (picking, fresh))
    if len(levels) > min(MOST_LEVELS, len(fresh.labelling) - 1) or set(levels) != set(others):
        raise InputError(
            f"Tuning curves need a target with at most {MOST_LEVELS} levels and several images at "
            "each. Choose another target."
        )
    return picking, fresh


def _finding(units: int, target: str, curves: pd.DataFrame, fits: pd.DataFrame) -> str:
    if not units:
        return "No unit is selective at these settings, so there is no curve to draw."
    if curves.empty:
        return "No selective unit varies on fresh images, so there is no curve to draw."
    peaks = curves.loc[curves.groupby("preferred")["response"].idxmax()]
    kept = (peaks["level"] == peaks["preferred"]).sum()
    opening = (
        f"{units:,} units fall into {len(peaks)} groups by preferred {words(target)}, of "
        f"which {kept} peak at the same place on fresh images"
    )
    fit = fits.groupby("scale")["r_squared"].mean()
    if len(fit) < 2:
        return f"{opening}."
    return (
        f"{opening}; Gaussians explain {fit['log']:.0%} of the curves on a log axis and "
        f"{fit['linear']:.0%} on a linear one."
    )


def _scaled(curves: pd.DataFrame) -> pd.DataFrame:
    raised = curves.sub(curves.min(axis=1), axis=0)
    return raised.div(raised.max(axis=1), axis=0)


def _fitted(curves: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    from numsense_core.stats.tuning import FEWEST_POINTS, fit_gaussian

    fits = []
    for preferred, curve in curves.groupby("preferred"):
        for scale, transform in SCALES.items():
            if len(curve) >= FEWEST_POINTS and curve["level"].min() > 0:
                x = transform(curve["level"].to_numpy(float))
                fit = fit_gaussian(x, curve["response"].to_numpy(float), transform(preferred))
                curves.loc[curve.index, f"fit_{scale}"] = fit(x)
                fits.append((preferred, scale, fit.width, fit.r_squared))
    return curves, pd.DataFrame(fits, columns=["preferred", "scale", "width", "r_squared"])
