"""What one unit's responses say about it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from numsense_core.analyses.kinds import describe_units
from numsense_core.analyses.steps import UnitStatistics
from numsense_core.networks.unit import Unit
from numsense_core.neurons.responses import beside_labels
from numsense_core.runtime.store import Arrays
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.stats.criteria.thresholds import SENSITIVITIES
from numsense_core.stats.labels import is_continuous, read_labels
from numsense_core.studies.study import Study
from numsense_core.text import words


@dataclass(frozen=True, eq=False)
class Profile:
    study: Study
    unit: Unit
    responses: np.ndarray
    criterion: Criterion

    @property
    def varies(self) -> bool:
        return bool(np.ptp(self.responses))

    @cached_property
    def table(self) -> pd.DataFrame:
        """The stimuli's labels, with the unit's response to each."""
        return beside_labels(self.responses.astype(float), self.study.labelling.labels)

    def tuning(self, feature: str) -> pd.DataFrame:
        """Each stimulus's level and response, with its level's mean and standard error."""
        levels = self.study.labelling.labels[feature]
        points = pd.DataFrame({"level": levels, "response": self.table["response"]})
        continuous = (
            is_continuous(read_labels(levels)) and not self.study.labelling.regression.balanced
        )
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
        curve = self.tuning(self.study.roles.target)
        return float(curve["mean"].var() / curve["response"].var()) if self.varies else 0.0

    def shuffled(self, count: int) -> list["Profile"]:
        """The unit as the study's first few shuffles see it."""
        orders = self.study.labelling.regression.shuffles(count + 1, self.study.stimuli.seed)
        return [replace(self, responses=self.responses[np.argsort(row)]) for row in orders[:count]]

    def extremes(self, count: int) -> tuple[list[int], list[int]]:
        """The stimuli that drive the unit most, and least."""
        order = np.argsort(self.responses, kind="stable").tolist()
        return order[::-1][:count], order[:count]

    def statistics(self, criterion: Criterion) -> Arrays:
        """The study's own values for this unit, each of shape (1,); (0,) if it never varied."""
        found = UnitStatistics(self.study, self.unit.layer.name, criterion.measured_as).load()
        start, stop = np.searchsorted(found["units"], np.array([0, 1], np.int32) + self.unit.number)
        return {name: values[start:stop] for name, values in found.items() if name != "units"}

    @cached_property
    def sensitivities(self) -> pd.DataFrame:
        """The study's own R² for each feature, beside any threshold, and chance."""
        labelling, found = self.study.labelling, self.statistics(SENSITIVITIES)
        table = pd.DataFrame({"feature": labelling.roles.features})
        return table.assign(
            r2=[found[f"r2_{name}"].sum() for name in table["feature"]],
            chance=table["feature"].map(labelling.chance),
            threshold=table["feature"].map(self.criterion.limits(labelling)).astype(float),
        )

    @property
    def verdict(self) -> str:
        """Why the unit is or is not selective."""
        found = self.statistics(self.criterion)
        if self.varies and all(map(len, found.values())):
            return self.criterion.verdict(found, self.study.labelling)
        return (
            f"This unit never varies: it answers all {len(self.responses)} images with "
            f"{self.responses[0]:.3g}, so it cannot be selective."
        )


def kind_of(original: Profile, fresh: Profile) -> pd.DataFrame | None:
    """The unit's row of ``describe_units``, if both sets have the same few levels of the target."""
    levels = [each.study.labelling.target_levels for each in (original, fresh)]
    preferred = original.statistics(SENSITIVITIES)["preferred"]
    comparable = np.array_equal(levels[0], levels[1]) and 2 * len(levels[0]) <= len(fresh.responses)
    if not (comparable and levels[0].dtype.kind == "f" and len(preferred) and fresh.varies):
        return None
    return describe_units(fresh.study, fresh.responses[:, None], preferred)


def kind_sentence(row: pd.Series) -> str:
    sentence = {
        "rising": "There it rises with the target",
        "falling": "There it falls with the target",
        "tuned": "There it is tuned: its preferred level beats both ends of the range",
        "unclear": "There it does not reliably rise, fall or peak",
    }[row.kind]
    axis = f", and the axis nearest to its direction is {row.nearest}" if row.get("nearest") else ""
    return f"{sentence}{axis}."


def agreement(original: Profile, other: Profile) -> str:
    """How well a unit's tuning holds on other stimuli."""
    if not other.varies:
        return "On these images, the unit never varies."
    first, second = (p.tuning(p.study.roles.target) for p in (original, other))
    sentence = f"On these images, {words(other.study.roles.target)} explains {other.explained:.0%}"
    curves = pd.concat(
        [t.groupby("centre")["mean"].first() for t in (first, second)], axis=1
    ).dropna()
    if len(curves) < 3 or not curves.std().all():
        return f"{sentence} of its variance."
    return (
        f"{sentence} of its variance, and the two curves correlate at "
        f"{curves.corr().iat[0, 1]:.2f}."
    )
