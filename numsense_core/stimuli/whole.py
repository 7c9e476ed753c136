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
BLACK, GREY = "#000000", "#808080"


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
SizeSpread = Annotated[
    float,
    Slider(0.0, 0.8, 0.1),
    Field(
        ge=0,
        le=0.8,
        title="Unequal sizes",
        description="How far an item's area may lie from the mean, as a share of it",
    ),
]
BlackAndWhite = Annotated[
    bool, Field(description="Make half of the items black, and a black background grey")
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
    size_spread: SizeSpread = 0.0
    black_and_white: BlackAndWhite = False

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
            return Scene(side, (), self._ground)
        radii = np.full(count, scale * item_radius(count, row["size"]))
        if self.size_spread:
            areas = 1 + self.size_spread * rng.uniform(-1, 1, count)
            radii *= np.sqrt(areas / np.mean(areas))  # The total area stays as it was designed.
        require_visible(radii, side)
        shapes = [SHAPES[self.shape](rng) for _ in radii]
        field = Disc(side / 2, side / 2, scale * field_radius(count, row["spacing"]))
        centres = place(extents(radii, shapes), field, rng)
        if not self.black_and_white:
            return Scene(
                side, (Group(centres, radii, shapes, self.colour, self.outline),), self._ground
            )
        # An odd item is as often of one colour as of the other.
        halves = np.array_split(rng.permutation(count), 2)[:: rng.choice([1, -1])]
        groups = (
            Group(centres[half], radii[half], [shapes[n] for n in half], colour, self.outline)
            for half, colour in zip(halves, (self.colour, BLACK), strict=True)
            if len(half)
        )
        return Scene(side, tuple(groups), self._ground)

    @property
    def _ground(self) -> str:
        return GREY if self.black_and_white and self.background == BLACK else self.background

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if len(self.numerosities) < 2:
            raise ValueError("A study compares numerosities. Give at least two, such as 1-5")
        black = {"other half": BLACK} if self.black_and_white else {}
        require_distinct(items=self.colour, background=self._ground, **black)
        return self


class Wide(WholeNumbers):
    """Whole numbers from 1 to 32, in about equal ratios: the ordinary arrays for a readout."""

    name = "wide"
    title = "1 to 32"

    numerosities: Numerosities = (1, 2, 3, 4, 6, 8, 11, 16, 23, 32)
