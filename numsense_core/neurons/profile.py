"""What one unit's responses say about it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from numsense_core.networks.unit import Unit
from numsense_core.neurons.responses import beside_labels
from numsense_core.stats.labels import is_continuous, read_labels
from numsense_core.stats.thresholds import Thresholds
from numsense_core.studies.entries import Entries
from numsense_core.studies.features import chance_levels, target_levels
from numsense_core.studies.study import Study
from numsense_core.text import listing, words


@dataclass(frozen=True, eq=False)
class Profile:
    study: Study
    unit: Unit
    responses: np.ndarray
    thresholds: Thresholds

    @property
    def varies(self) -> bool:
        return bool(np.ptp(self.responses))

    @cached_property
    def table(self) -> pd.DataFrame:
        """The stimuli's labels, with the unit's response to each."""
        return beside_labels(self.responses.astype(float), self.study.draw().labels)

    def tuning(self, feature: str) -> pd.DataFrame:
        """Each stimulus's level and response, with its level's mean and standard error."""
        levels = self.study.draw().labels[feature]
        points = pd.DataFrame({"level": levels, "response": self.table["response"]})
        continuous = is_continuous(read_labels(levels)) and not self.study.regression.balanced
        groups = points.groupby(
            pd.qcut(points["level"], 5, duplicates="drop") if continuous else "level"
        )
        return points.assign(
            file=self.table["file"],
            centre=groups["level"].transform("mean") if continuous else points["level"],
            mean=groups["response"].transform("mean"),
            error=groups["response"].transform("sem"),
        )

    @property
    def explained(self) -> float:
        """The share of the responses' variance that lies between the target's levels."""
        curve = self.tuning(self.study.stimuli.roles.target)
        return float(curve["mean"].var() / curve["response"].var()) if self.varies else 0.0

    def shuffled(self, count: int) -> list["Profile"]:
        """The unit as the study's first few shuffles see it."""
        orders = self.study.regression.shuffles(count + 1, self.study.stimuli.seed)
        return [replace(self, responses=self.responses[np.argsort(row)]) for row in orders[:count]]

    def extremes(self, count: int) -> tuple[list[int], list[int]]:
        """The stimuli that drive the unit most, and least."""
        order = np.argsort(self.responses, kind="stable").tolist()
        return order[::-1][:count], order[:count]

    @property
    def preferred(self) -> float | str:
        """The level that the study lists, so that a tie is settled one way everywhere."""
        return target_levels(self.study)[self._listed("preferred", np.array(0))]

    def _listed(self, name: str, constant: np.ndarray) -> np.ndarray:
        """The study's value for this unit, or the one for a unit that never varies."""
        entry = Entries(self.study).require(f"units/{self.unit.layer.name}")
        place = np.searchsorted(entry["units"], np.int32(self.unit.number))
        is_listed = self.unit.number in entry["units"][place : place + 1]
        return entry[name][..., place] if is_listed else constant

    @cached_property
    def sensitivities(self) -> pd.DataFrame:
        """The study's own R² for each feature, beside its threshold and chance."""
        roles, chance = self.study.stimuli.roles, chance_levels(self.study)
        r_squared = self._listed("r2", np.zeros(len(roles.features), np.float32))
        grid, tested = self.thresholds.alone, 1 + len(roles.confounds)
        limits = [self.thresholds.target] + [self.thresholds.confound] * len(roles.confounds)
        passes = [r_squared[0] > grid.floors[0], *(r_squared[1:tested] < grid.ceilings[0])]
        columns = {"feature": roles.features, "r2": r_squared, "chance": list(chance.values())}
        return pd.DataFrame(columns).assign(threshold=pd.Series(limits), passes=pd.Series(passes))

    @property
    def verdict(self) -> str:
        """Why the unit is or is not selective."""
        if not self.varies:
            return (
                f"This unit never varies: it answers all {len(self.responses)} images with "
                f"{self.responses[0]:.3g}, so it cannot be selective."
            )
        target, *confounds = self.sensitivities.dropna().itertuples()
        name = words(target.feature)
        if not target.passes:
            return (
                f"Not selective: {name} explains {target.r2:.1%} of its variance, short of the "
                f"{target.threshold:.1%} threshold."
            )
        if failed := [f"{words(c.feature)} explains {c.r2:.1%}" for c in confounds if not c.passes]:
            return (
                f"Not selective: {name} explains {target.r2:.1%} of its variance, but "
                f"{listing(failed)}, over the {self.thresholds.confound:.1%} limit."
            )
        preferred = self.preferred
        others = f", no confound as much as {self.thresholds.confound:.1%}" if confounds else ""
        return (
            f"Selective: {name} explains {target.r2:.1%} of its variance{others}, and it responds "
            f"most to {preferred if isinstance(preferred, str) else f'{preferred:.3g}'}."
        )


def agreement(original: Profile, other: Profile) -> str:
    """How well a unit's tuning holds on other stimuli."""
    if not other.varies:
        return "On these images, the unit never varies."
    first, second = (p.tuning(p.study.stimuli.roles.target) for p in (original, other))
    sentence = (
        f"On these images, {words(other.study.stimuli.roles.target)} explains {other.explained:.0%}"
    )
    curves = pd.concat(
        [t.groupby("centre")["mean"].first() for t in (first, second)], axis=1
    ).dropna()
    if len(curves) < 3 or not curves.std().all():
        return f"{sentence} of its variance."
    return (
        f"{sentence} of its variance, and the two curves correlate at "
        f"{curves.corr().iat[0, 1]:.2f}."
    )
