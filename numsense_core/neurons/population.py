"""Tuning curves of many units: preferences from one set of images, curves from another."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import Progress
from numsense_core.stats.labels import dummies
from numsense_core.stats.thresholds import Thresholds
from numsense_core.stimuli.nasr import Nasr
from numsense_core.studies.entries import Entries
from numsense_core.studies.features import numeric_target, target_levels
from numsense_core.studies.responses import record_and_keep
from numsense_core.studies.results import Results
from numsense_core.studies.study import Study
from numsense_core.studies.study_job import StudyJob
from numsense_core.text import words

MOST_LEVELS = 40
SCALES: dict[str, Callable[[Any], Any]] = {"linear": np.asarray, "log": np.log2}


class LevelMeans(Job):
    """Each varying unit's mean response at each level of the target."""

    study: Study
    layer: str

    @property
    def title(self) -> str:
        return "Tuning curves on fresh images"

    def is_done(self) -> bool:
        return f"means/{self.layer}" in Entries(self.study)

    def work(self, progress: Progress) -> None:
        recording = record_and_keep(self.study, self.layer, progress)
        members = dummies(self.study.regression.levels).T.astype(np.float32)
        tiles = map(recording.tile, range(len(recording)))
        units, sums = zip(*((units, members @ values) for units, values in tiles), strict=True)
        means = np.hstack(sums) / members.sum(1, keepdims=True)
        Entries(self.study).put(f"means/{self.layer}", {"units": np.hstack(units), "means": means})


def population_jobs(study: Study, layer: str) -> list[Job]:
    picking, fresh = study.replace(layers=()).split()
    levels = np.unique(numeric_target(picking))
    if len(levels) > MOST_LEVELS or not np.array_equal(levels, np.unique(numeric_target(fresh))):
        raise InputError(
            f"Tuning curves need a target with at most {MOST_LEVELS} levels and several images at "
            "each. Choose another target."
        )
    return [
        StudyJob(study=picking.replace(layers=(layer,)), grids=()),
        LevelMeans(study=fresh, layer=layer),
    ]


@dataclass(frozen=True, eq=False)
class Population:
    target: str
    #: preferred, units, share
    preferences: pd.DataFrame
    #: preferred, level, response (scaled from 0 to 1), and the fit on each scale
    curves: pd.DataFrame
    #: preferred, scale, width, r_squared
    fits: pd.DataFrame

    @property
    def finding(self) -> str:
        units = self.preferences["units"].sum()
        if not units:
            return "No unit is selective at these settings, so there is no curve to draw."
        if self.curves.empty:
            return "No selective unit varies on fresh images, so there is no curve to draw."
        peaks = self.curves.loc[self.curves.groupby("preferred")["response"].idxmax()]
        kept = (peaks["level"] == peaks["preferred"]).sum()
        opening = (
            f"{units:,} units fall into {len(peaks)} groups by preferred {words(self.target)}, of "
            f"which {kept} peak at the same place on fresh images"
        )
        fit = self.fits.groupby("scale")["r_squared"].mean()
        if len(fit) < 2:
            return f"{opening}."
        return (
            f"{opening}; Gaussians explain {fit['log']:.0%} of the curves on a log axis and "
            f"{fit['linear']:.0%} on a linear one."
        )


def population(study: Study, layer: str, thresholds: Thresholds | None = None) -> Population:
    """Units are picked by the thresholds or, in Nasr's design, by its two-way ANOVA."""
    if isinstance(study.stimuli, Nasr) and thresholds not in (None, Thresholds()):
        raise InputError("In this set an ANOVA picks the units, so thresholds have no effect.")
    for job in population_jobs(study, layer):
        job.run()
    picking, fresh = study.replace(layers=(layer,)).split()
    units = _picked(Results(picking, thresholds), layer)
    levels, entry = target_levels(fresh), Entries(fresh).require(f"means/{layer}")
    means = pd.DataFrame(entry["means"].T, entry["units"], levels).reindex(units.index).dropna()
    # Each unit is scaled first, so that loud units do not speak for their group.
    groups = _scaled(means).dropna().groupby(units["preferred"].rename("preferred")).mean()
    curves = _scaled(groups).dropna().rename_axis(columns="level").stack().rename("response")
    counts = units["preferred"].value_counts().reindex(levels, fill_value=0)
    preferences = {
        "preferred": levels,
        "units": counts.array,
        "share": counts.array / max(1, len(units)),
    }
    return Population(
        study.stimuli.roles.target, pd.DataFrame(preferences), *_fitted(curves.reset_index())
    )


def _picked(results: Results, layer: str) -> pd.DataFrame:
    design = results.study.stimuli
    if not isinstance(design, Nasr):
        return results.units(layer, selective_only=True)
    from numsense_core.stats.anova import number_selective

    units, (numbers, sets) = results.units(layer), map(len, design.axes().values())
    number, kind, condition = (units[f"r2_{name}"].to_numpy() for name in design.roles.features)
    return units[number_selective(number, kind, condition, (numbers, sets, design.repeats))]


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
