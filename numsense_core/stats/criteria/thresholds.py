"""The criterion of Chuang, Hubbard & Austerweil: thresholds on each feature's R²."""

from collections.abc import Mapping
from functools import cache, reduce
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from numsense_core.roles import Roles
from numsense_core.spec import Named
from numsense_core.stats.criteria.criterion import (
    Axes,
    Criterion,
    Measure,
    NullCounter,
    Statistics,
    Stops,
)
from numsense_core.stats.grid import STOPS, Grid
from numsense_core.stats.labelling import Labelling
from numsense_core.stats.labels import KNOTS, is_continuous
from numsense_core.stats.shuffles import shuffles
from numsense_core.text import listing, phrases, words

if TYPE_CHECKING:
    import torch


class Thresholds(Criterion):
    """A selective unit's target R² is above ``target``, and each other is under ``confound``."""

    name = "r2"
    title = "R² thresholds"
    cost_of_a_shuffle = 0.002

    target: Annotated[
        float, Named("threshold"), Field(ge=0, lt=1, description="Target R² to exceed")
    ] = 0.1
    confound: Annotated[
        float,
        Named("confound_threshold"),
        Field(gt=0, le=1, description="Confound R² to stay under"),
    ] = 0.05
    free_shuffle: Annotated[
        bool, Named("as_printed"), Field(description="The paper's thresholds and free shuffle")
    ] = False

    @classmethod
    def as_printed(cls) -> Self:
        """The paper's thresholds and its free shuffle."""
        return cls(target=0.1, confound=0.001, free_shuffle=True)

    @classmethod
    def from_settings(cls, settings: Mapping[str, object]) -> Self:
        given = cls.values_in(settings)
        start = cls.as_printed() if given.get("free_shuffle") in (True, "true") else cls()
        return start.replace(**given)

    def settings(self) -> dict[str, str]:
        return {"as_printed": "true"} if self.free_shuffle else super().settings()

    @property
    def alone(self) -> Grid:
        return Grid((self.target,), (self.confound,))

    @property
    def on_stops(self) -> bool:
        return self.target in STOPS.targets and self.confound in STOPS.confounds

    @property
    def stops(self) -> Stops:
        """All the sliders' stops, if these thresholds are among them."""
        free = self.free_shuffle
        return _stops(STOPS if self.on_stops and not free else self.alone, free)

    @property
    def measured_as(self) -> "Thresholds":
        return SENSITIVITIES

    def statistics(self, labelling: Labelling, device: "torch.device") -> Measure:
        """``r2_FEATURE`` for every feature, and the number of the ``preferred`` level."""
        from numsense_core.stats.sensitivity import ByLevel, RSquared

        regression, roles = labelling.regression, labelling.roles
        tested, target = RSquared.of(regression, device), ByLevel(regression.levels, device)
        others = [ByLevel(labelling.feature(name), device) for name in roles.untested]

        def measure(z: "torch.Tensor") -> dict[str, np.ndarray]:
            rows = zip(roles.features, [*tested(z), *(o.r_squared(z) for o in others)], strict=True)
            preferred = target.means(z).max(0).indices.short().cpu().numpy()
            return {f"r2_{name}": r2.cpu().numpy() for name, r2 in rows} | {"preferred": preferred}

        return measure

    def selects(self, statistics: Statistics, labelling: Labelling) -> np.ndarray:
        target, confound = tested_pair(statistics, labelling.roles)
        return (target > self.alone.floors[0]) & (confound < self.alone.ceilings[0])

    def count(self, statistics: Statistics, labelling: Labelling, axes: Axes) -> np.ndarray:
        return self._grid(axes).count(*tested_pair(statistics, labelling.roles))

    def shuffles(self, labelling: Labelling, count: int, seed: int) -> np.ndarray:
        if not self.free_shuffle:
            return super().shuffles(labelling, count, seed)
        levels = labelling.regression.levels
        return shuffles(np.zeros_like(levels), levels, count, seed)

    def null(
        self, labelling: Labelling, axes: Axes, orders: np.ndarray, device: "torch.device"
    ) -> NullCounter:
        from numsense_core.stats.null import null_counter

        return null_counter(labelling.regression, self._grid(axes), orders, device)

    def refusal(self, labelling: Labelling) -> str:
        return labelling.regression.refusal_at(self.target)

    @property
    def aside(self) -> str:
        return " freely, as printed" * self.free_shuffle

    def limits(self, labelling: Labelling) -> dict[str, float]:
        roles = labelling.roles
        return {roles.target: self.target} | dict.fromkeys(roles.confounds, self.confound)

    def definition(self, labelling: Labelling) -> str:
        roles, measure = labelling.roles, "R²" if labelling.regression.balanced else "partial R²"
        text = f"Selective: {measure} above {self.target:g} for {words(roles.target)}"
        if roles.confounds:
            text += f", and under {self.confound:g} for {phrases(roles.confounds)}"
        if roles.constants:
            text += f". Held constant by design, and so not tested: {phrases(roles.constants)}"
        return f"{text}."

    def method(self, labelling: Labelling) -> str:
        measure = "Sensitivity was the R² of a one-way, dummy-coded regression"
        if not labelling.regression.balanced:
            measure = "The set is unbalanced or continuous, so sensitivity was a partial R²"
            if smooth := [n for n in self.limits(labelling) if is_continuous(labelling.feature(n))]:
                measure += f", with a natural cubic spline of {KNOTS} knots for {phrases(smooth)}"
        if self.refusal(labelling):
            return f"{measure}."
        return f"{measure}, and the {self._shuffling(labelling, freely=self.free_shuffle)}."

    def why_empty(self, labelling: Labelling) -> str:
        roles, chance = labelling.roles, labelling.chance
        if strict := [name for name in roles.confounds if self.confound < chance[name]]:
            return (
                "Even a unit that responds with pure noise has an R² of about "
                f"{chance[strict[0]]:.3f} for {phrases(strict)}, so hardly any unit stays under "
                f"{self.confound:g}. Raise the confound threshold above chance."
            )
        return (
            f"No unit has a {words(roles.target)} R² above {self.target:g} and passes the "
            "confound test too. Lower that threshold, or raise the one for confounds."
        )

    def verdict(self, unit: Statistics, labelling: Labelling) -> str:
        roles, grid = labelling.roles, self.alone
        r2 = {name: unit[f"r2_{name}"][0] for name in roles.features}
        share = f"{words(roles.target)} explains {r2[roles.target]:.1%} of its variance"
        if not r2[roles.target] > grid.floors[0]:
            return f"Not selective: {share}, short of the {self.target:.1%} threshold."
        if failed := [name for name in roles.confounds if not r2[name] < grid.ceilings[0]]:
            shares = listing([f"{words(name)} explains {r2[name]:.1%}" for name in failed])
            return f"Not selective: {share}, but {shares}, over the {self.confound:.1%} limit."
        level = labelling.target_levels[unit["preferred"][0]]
        others = f", no confound as much as {self.confound:.1%}" if roles.confounds else ""
        preferred = level if isinstance(level, str) else f"{level:.3g}"
        return f"Selective: {share}{others}, and it responds most to {preferred}."

    def _grid(self, axes: Axes) -> Grid:
        return Grid(dict(axes)["target"], dict(axes)["confound"])

    @model_validator(mode="after")
    def _free_shuffle_only_as_printed(self) -> Self:
        if self.free_shuffle and (self.target, self.confound) != (0.1, 0.001):
            raise ValueError(
                "The free shuffle finds selectivity in noise, so it is offered only with the "
                "printed thresholds. Give either thresholds or 'as printed'"
            )
        return self


#: The criterion under which every unit's R² is cached, whatever selects the units.
SENSITIVITIES = Thresholds(target=0.1, confound=0.05)


def tested_pair(statistics: Statistics, roles: Roles) -> tuple[np.ndarray, np.ndarray]:
    """Each unit's R² for the target, and its largest for a confound, which is 0 if none is."""
    target = statistics[f"r2_{roles.target}"]
    confounds = (statistics[f"r2_{name}"] for name in roles.confounds)
    return target, reduce(np.maximum, confounds, np.zeros_like(target))


@cache
def _stops(grid: Grid, free_shuffle: bool) -> Stops:
    first = {"target": grid.targets[0], "confound": grid.confounds[0]}
    axes = ("target", grid.targets), ("confound", grid.confounds)
    return Stops(Thresholds(**first, free_shuffle=free_shuffle), axes)
