"""The ratio test's criterion: a unit follows a fraction's value beyond its numerator."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import Field
from pydantic.fields import FieldInfo

from numsense_core.errors import InputError
from numsense_core.roles import PARTS
from numsense_core.spec import Choices, Named
from numsense_core.stats.criteria.criterion import Axes, Criterion, Measure, NullCounter
from numsense_core.stats.grid import TIE
from numsense_core.stats.labelling import Labelling
from numsense_core.stats.labels import level_codes
from numsense_core.stats.regression import FEWEST_SHUFFLES, count_shuffles
from numsense_core.stats.shuffles import shuffles

if TYPE_CHECKING:
    import torch

    from numsense_core.stats.tiles import Tile

_STOPS = Choices((0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5))
_ALL_THREE = "ratio_thresholds"


class RatioThresholds(Criterion):
    """What makes a ratio unit. The defaults are this project's choice.

    Its R² for the value is above ``value``, that for the trend on the log denominator is under
    ``trend``, and its partial R² for the value, given the numerator, is above ``partial``.
    """

    name = "ratio"
    title = "Ratio test"
    cost_of_a_shuffle = 0.02

    value: Annotated[
        float,
        Named("ratio_value"),
        _STOPS,
        Field(ge=0, lt=1, title="A ratio unit's R² for the value above"),
    ] = 0.1
    trend: Annotated[
        float,
        Named("ratio_trend"),
        _STOPS,
        Field(gt=0, le=1, title="R² for overall magnitude under"),
    ] = 0.05
    partial: Annotated[
        float,
        Named("ratio_partial"),
        _STOPS,
        Field(ge=0, lt=1, title="R² for the value beyond the numerator above"),
    ] = 0.2

    @classmethod
    def setting_fields(cls) -> dict[str, FieldInfo]:
        all_three = FieldInfo(description="Those three at once, such as 0.1,0.05,0.2")
        return super().setting_fields() | {_ALL_THREE: all_three}

    @classmethod
    def from_settings(cls, settings: Mapping[str, object]) -> Self:
        if _ALL_THREE not in settings:
            return super().from_settings(settings)
        if len(limits := str(settings[_ALL_THREE]).split(",")) != 3 or cls.values_in(settings):
            raise InputError("Give three ratio thresholds, such as 0.1,0.05,0.2, or each by name.")
        return cls(**dict(zip(cls.model_fields, limits, strict=True)))

    def unsuitable(self, labelling: Labelling) -> str:
        if not labelling.roles.is_fraction:
            return "The ratio test is for fractions. Choose a fraction format."
        if count_shuffles(*map(level_codes, _parts(labelling))) < FEWEST_SHUFFLES:
            return (
                "The ratio test needs numerators that recur under several values, and here too "
                "few do. Add factors that are multiples of one another, such as 1-12."
            )
        return ""

    @property
    def measured_as(self) -> Self:
        return type(self)()

    def statistics(self, labelling: Labelling, device: "torch.device") -> Measure:
        from numsense_core.stats.ratio import RatioStatistics

        measure = RatioStatistics(*_parts(labelling), np.arange(len(labelling))[None], device)
        return lambda z: {name: values[0].cpu().numpy() for name, values in measure(z).items()}

    def selects(self, statistics: Mapping[str, Any], labelling: Labelling) -> Any:
        return (
            (statistics["r2_value"] > self.value + TIE)
            & (statistics["r2_trend"] < self.trend - TIE)
            & (statistics["partial_r2_value"] > self.partial + TIE)
        )

    def shuffles(self, labelling: Labelling, count: int, seed: int) -> np.ndarray:
        numerator, denominator = _parts(labelling)
        return shuffles(level_codes(numerator), denominator, count, seed)

    def null(
        self, labelling: Labelling, axes: Axes, orders: np.ndarray, device: "torch.device"
    ) -> NullCounter:
        from numsense_core.stats.ratio import RatioStatistics

        measure = RatioStatistics(*_parts(labelling), orders, device)

        def count(tile: "Tile") -> np.ndarray:
            blocks = tile.z.split(64 if device.type == "cpu" else 2048, 1)
            counts: Any = sum(self.selects(measure(z), labelling).sum(1) for z in blocks)
            return counts.cpu().numpy()

        return count

    def definition(self, labelling: Labelling) -> str:
        return (
            f"A ratio unit has an R² above {self.value:g} for the value, an R² under "
            f"{self.trend:g} for the trend on the log denominator, and a partial R² above "
            f"{self.partial:g} for the value given the numerator."
        )

    def method(self, labelling: Labelling) -> str:
        return "The labels were shuffled among images with the same numerator."


def _parts(labelling: Labelling) -> tuple[np.ndarray, np.ndarray]:
    numerator, denominator = labelling.labels[list(PARTS)].to_numpy(float).T
    return numerator, denominator
