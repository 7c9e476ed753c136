"""Fractions as two arrays of dots: the paper's two formats, and a crossed design for each.

An array of n dots has radius ∝ (size/n)^¼ and field radius ∝ (spacing·n)^¼. Keeping size and
spacing equal in both arrays, as the paper does, therefore gives the fewer dots the larger radius.
"""

from fractions import Fraction
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from numsense_core.roles import PARTS, Roles
from numsense_core.spec import Choices, Rare, Slider
from numsense_core.stimuli.colours import Colour, require_distinct
from numsense_core.stimuli.design import SIDE
from numsense_core.stimuli.drawn import Row, require_visible
from numsense_core.stimuli.fractions import Fractions
from numsense_core.stimuli.placement import Disc, place
from numsense_core.stimuli.scene import Group, extents
from numsense_core.stimuli.shapes import SHAPES, Corners, Shape

#: The paper's largest array, for which dot radii are stated.
FULL_ARRAY = 125
MOST_DOTS = 400
#: In a crossed design, size and spacing ratios run from the inverse of this to this.
WIDEST_RATIO = 2


class DotFractions(Fractions):
    packing_advice = "Use smaller factors, a smaller dot scale or a rounder shape."

    crossed: Annotated[
        bool, Field(title="Crossed design", description="Vary the confounds that the paper fixes")
    ] = False
    shape: Annotated[Shape, Field(description=f"One of {', '.join(SHAPES)}")] = "circle"
    dot_scale: Annotated[
        float, Slider(0.4, 3.0, 0.1), Field(ge=0.4, le=3, description="Multiplies every radius")
    ] = 1.0
    growing: Annotated[
        Literal["", "field", "density"],
        Rare(),
        Choices(("", "field", "density")),
        Field(description="Keep the dots' size, and let their field or their density grow instead"),
    ] = ""

    @property
    def usual_factors(self) -> tuple[int, ...]:
        """Up to 125 dots an array, or 10 to 50 when crossed, whatever the values."""
        per_factor = self.common_denominator * max(Fraction(1), *self.values)
        if not self.crossed:
            return tuple(range(1, max(2, min(25, FULL_ARRAY // per_factor)) + 1))
        step = max(1, 10 // per_factor)
        return tuple(step * level for level in range(1, max(2, min(5, 60 // per_factor)) + 1))

    @property
    def ratios(self) -> tuple[float, ...]:
        """As many as there are denominators, which lets a Latin square balance them."""
        return tuple(np.geomspace(1 / WIDEST_RATIO, WIDEST_RATIO, len(self.denominators)).round(6))

    def across_scales(self) -> dict[str, Self]:
        """In the paper's design, ink, field and density grow too slowly to expose a difference.

        Here ink grows in proportion to the denominator, and with it the field in one series and
        the density in the other.
        """
        factors = [each // self.common_denominator for each in self.denominators]
        (fresh,) = Fractions.across_scales(self.replace(factors=factors, crossed=False)).values()
        return {name: fresh.replace(growing=name) for name in ("field", "density")}

    def field_scale(self, row: Row, usual_power: float) -> float:
        """What multiplies a field's radius, whose area usually grows as this power of the scale."""
        power = {"": usual_power, "field": 1, "density": 0}[self.growing]
        # A few dots need more room each than many do.
        share, roomier = ((row["denominator"] + n) / (max(self.denominators) + n) for n in (0, 2))
        return (roomier**power / share**usual_power) ** 0.5 if self.growing else 1

    def dots(
        self, row: Row, full_radius: float, side: int, rng: np.random.Generator
    ) -> list[tuple[np.ndarray, list[Corners]]]:
        """The radii and shapes of the numerator's dots and of the denominator's."""
        arrays = []
        if self.growing:
            full_radius *= (row["denominator"] / max(self.denominators)) ** 0.25
        for part, size in zip(PARTS, split_ratio(row["size_ratio"]), strict=True):
            radius = full_radius * (size * FULL_ARRAY / row[part]) ** 0.25
            radii = np.full(row[part], radius * self.dot_scale * side / SIDE)
            require_visible(radii, side)
            arrays.append((radii, [SHAPES[self.shape](rng) for _ in radii]))
        return arrays

    @model_validator(mode="after")
    def _countable(self) -> Self:
        if self.common_denominator > FULL_ARRAY:
            raise ValueError(
                f"These values are whole numbers of dots only out of {self.common_denominator:,}. "
                "Type exact fractions (1/3, not 0.333) with a smaller common denominator"
            )
        if self.largest_part > MOST_DOTS:
            raise ValueError(
                f"An array of {self.largest_part:,} dots cannot be packed. Use smaller factors: "
                f"each multiplies the common denominator, {self.common_denominator}"
            )
        if self.crossed and not 2 <= len(self.denominators) <= 7:
            raise ValueError("A crossed design takes 2 to 7 factors, such as 2,4,6,8,10")
        return self


def split_ratio(ratio: float) -> tuple[float, float]:
    """The numerator's and the denominator's equal shares of a ratio."""
    return ratio**0.5, ratio**-0.5


class SideBySide(DotFractions):
    """The numerator at the top left and the denominator at the bottom right."""

    name = "side-by-side"
    title = "Side-by-side dots"

    @property
    def roles(self) -> Roles:
        ratios = ("size_ratio", "spacing_ratio")
        if self.crossed:
            return Roles("value", confounds=ratios, cells=ratios, extras=PARTS)
        return Roles("value", confounds=(), cells=("denominator",), constants=ratios, extras=PARTS)

    def axes(self) -> dict[str, tuple[Any, ...]]:
        if not self.crossed:
            return super().axes()
        return {"value": self.values, "size_ratio": self.ratios, "spacing_ratio": self.ratios}

    def describe(self, cell: Row) -> Row:
        ratios = {name: cell.get(name, 1.0) for name in ("size_ratio", "spacing_ratio")}
        if self.crossed:
            square = sum(levels.index(cell[name]) for name, levels in self.axes().items())
            cell = cell | {"denominator": self.denominators[square % len(self.denominators)]}
        return super().describe(cell) | ratios

    def parts(self, row: Row, side: int, rng: np.random.Generator) -> tuple[Group, Group]:
        widest = self.largest_part * (split_ratio(WIDEST_RATIO)[0] if self.crossed else 1)
        arrays = zip(self.dots(row, 2.2, side, rng), split_ratio(row["spacing_ratio"]), strict=True)
        groups = []
        for centre, ((radii, shapes), spacing) in zip((0.29, 0.71), arrays, strict=True):
            radius = 62 * (spacing * len(radii) / widest) ** 0.25 * side / SIDE
            radius *= self.field_scale(row, 0.5)
            field = Disc(centre * side, centre * side, radius)
            groups.append(Group(place(extents(radii, shapes), field, rng), radii, shapes))
        return groups[0], groups[1]


class Intermixed(DotFractions):
    """Both arrays in one field, told apart by colour."""

    name = "intermixed"
    title = "Intermixed dots"

    numerator_colour: Annotated[
        Colour, Field(title="Numerator", description="Numerator colour")
    ] = "#808080"

    @property
    def roles(self) -> Roles:
        if self.crossed:
            varied = ("size_ratio", "denominator")
            return Roles("value", varied, varied, constants=("field_area_ratio",), extras=PARTS)
        fixed = ("size_ratio", "field_area_ratio")
        return Roles("value", confounds=(), cells=("denominator",), constants=fixed, extras=PARTS)

    def axes(self) -> dict[str, tuple[Any, ...]]:
        return super().axes() | ({"size_ratio": self.ratios} if self.crossed else {})

    def describe(self, cell: Row) -> Row:
        return super().describe(cell) | {
            "size_ratio": cell.get("size_ratio", 1.0),
            "field_area_ratio": 1.0,
            "spacing_ratio": float(1 / cell["value"]),
        }

    def parts(self, row: Row, side: int, rng: np.random.Generator) -> tuple[Group, Group]:
        top, bottom = self.dots(row, 2.5, side, rng)
        reaches = np.concatenate([extents(*top), extents(*bottom)])
        # Equal dots are placed in the order given, which must not favour either array.
        order = rng.permutation(len(reaches))
        centres = np.empty((len(reaches), 2))
        field = Disc(side / 2, side / 2, 110 * side / SIDE * self.field_scale(row, 0))
        centres[order] = place(reaches[order], field, rng)
        return Group(centres[: row["numerator"]], *top), Group(centres[row["numerator"] :], *bottom)

    @model_validator(mode="after")
    def _two_colours(self) -> Self:
        require_distinct(numerator=self.numerator_colour, denominator=self.denominator_colour)
        return self
