"""Whole numbers in DeWind's space of numerosity, size and spacing.

With n items of area IA in a field of area FA, size = n·IA² and spacing = FA²/n.
"""

from types import MappingProxyType
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from numsense_core.roles import Roles
from numsense_core.spec import Listed, Ranged, Slider
from numsense_core.stimuli.colours import Colour, require_distinct
from numsense_core.stimuli.design import SIDE
from numsense_core.stimuli.drawn import Drawn, Levels, Row, require_visible
from numsense_core.stimuli.placement import Disc, place
from numsense_core.stimuli.scene import Group, Scene, extents
from numsense_core.stimuli.shapes import SHAPES, Shape

#: The radius of a lone item at relative size 1.
ITEM_RADIUS = 12
#: The radius of the field of the largest numerosity at relative spacing 1.
FIELD_RADIUS = 110
MOST_ITEMS = 300


def _ascending(ends: tuple[float, float]) -> tuple[float, float]:
    if not 1.01 * ends[0] <= ends[1]:
        raise ValueError("give the smallest value and then a larger one, such as 0.2,1")
    return ends


def item_radius(numerosity: float, size: float) -> float:
    return (size / numerosity) ** 0.25 / np.sqrt(np.pi)


def field_radius(numerosity: float, spacing: float) -> float:
    return (spacing * numerosity) ** 0.25 / np.sqrt(np.pi)


Numerosities = Annotated[
    tuple[Annotated[int, Field(ge=0, le=MOST_ITEMS)], ...],
    Ranged,
    Levels,
    Field(description="Numbers of items, such as 0-5 or 2,4,8"),
]
_Size = Annotated[float, Field(gt=0, le=100)]
_Spacing = Annotated[float, Field(gt=0, le=1)]


class WholeNumbers(Drawn):
    """Every combination of numerosity, size and spacing, with items at random places."""

    name = "whole"
    title = "Whole numbers"
    units = MappingProxyType({"size": "px⁴", "spacing": "px⁴"})
    packing_advice = "Lower the largest size or numerosity, or raise the smallest spacing."

    numerosities: Numerosities = (1, 2, 3, 4, 5)
    sizes: Annotated[
        tuple[_Size, _Size],
        Listed,
        AfterValidator(_ascending),
        Slider(0.05, 5.0, 0.05),
        Field(
            title="Range of size",
            description="Smallest and largest size; at 1, a lone dot is 24 px across",
        ),
    ] = (0.2, 1.0)
    spacings: Annotated[
        tuple[_Spacing, _Spacing],
        Listed,
        AfterValidator(_ascending),
        Slider(0.05, 1.0, 0.05),
        Field(
            title="Range of spacing",
            description="Smallest and largest spacing; at 1, the most items fill the image",
        ),
    ] = (0.2, 1.0)
    levels: Annotated[
        int, Slider(2, 9, 1), Field(ge=2, le=9, description="Levels of size and of spacing")
    ] = 5
    shape: Annotated[Shape, Field(description=f"One of {', '.join(SHAPES)}")] = "circle"
    outline: Annotated[
        bool, Field(title="Outlines", description="Draw outlines instead of filled items")
    ] = False
    colour: Annotated[Colour, Field(title="Items", description="Item colour")] = "#ffffff"

    @property
    def roles(self) -> Roles:
        return Roles("numerosity", confounds=("size", "spacing"), cells=("size", "spacing"))

    @property
    def unit_size(self) -> float:
        """Relative size 1, in px⁴."""
        return (np.pi * ITEM_RADIUS**2) ** 2

    @property
    def unit_spacing(self) -> float:
        """Relative spacing 1, in px⁴."""
        return (np.pi * FIELD_RADIUS**2) ** 2 / max(self.numerosities)

    def as_dots(self) -> Self:
        return self

    def axes(self) -> dict[str, tuple[Any, ...]]:
        return {
            "numerosity": self.numerosities,
            "size": tuple((self.unit_size * np.geomspace(*self.sizes, self.levels)).round(2)),
            "spacing": tuple(
                (self.unit_spacing * np.geomspace(*self.spacings, self.levels)).round()
            ),
        }

    def scene(self, row: Row, side: int, rng: np.random.Generator) -> Scene:
        count, scale = row["numerosity"], side / SIDE
        if not count:
            return Scene(side, (), self.background)
        radii = np.full(count, scale * item_radius(count, row["size"]))
        require_visible(radii, side)
        shapes = [SHAPES[self.shape](rng) for _ in radii]
        field = Disc(side / 2, side / 2, scale * field_radius(count, row["spacing"]))
        centres = place(extents(radii, shapes), field, rng)
        items = Group(centres, radii, shapes, self.colour, self.outline)
        return Scene(side, (items,), self.background)

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if len(self.numerosities) < 2:
            raise ValueError("A study compares numerosities. Give at least two, such as 1-5")
        require_distinct(items=self.colour, background=self.background)
        return self


class Wide(WholeNumbers):
    """Whole numbers from 1 to 32, in about equal ratios: the ordinary arrays for a readout."""

    name = "wide"
    title = "1 to 32"

    numerosities: Numerosities = (1, 2, 3, 4, 6, 8, 11, 16, 23, 32)
