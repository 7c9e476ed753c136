"""What all fraction formats share: values crossed with factors that scale both of their parts."""

import math
import re
from dataclasses import replace
from fractions import Fraction
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from numsense_core.errors import InputError
from numsense_core.spec import Ranged, Rare, Unshared, split_list
from numsense_core.stimuli.colours import Colour, require_distinct
from numsense_core.stimuli.drawn import Drawn, Levels, Row
from numsense_core.stimuli.scene import Group, Scene

FIFTHS = tuple(Fraction(fifth, 5) for fifth in range(1, 6))
MOST_VALUES = 20
#: The test of scaling has at most this many scales, and about this many images a series.
SCALES, SCALED_IMAGES = 6, 240


def read_fraction(typed: object) -> Fraction:
    """Read 1/3, 0.25 or 25%."""
    text = str(typed)
    try:
        if not re.fullmatch(r"[\d./]{1,24}%?", text):
            raise ValueError
        value = Fraction(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"'{text}' is not a fraction. Type it as 1/3, 0.25 or 25%") from None
    if not 0 < value <= 5:
        raise ValueError(f"{text} must be above 0 and at most 5. Write decimals with a point")
    return value


def _read_values(values: Any) -> list[Fraction]:
    if isinstance(values, str):
        values = split_list(re.sub(r"\s*/\s*", "/", re.sub(r"\s+%", "%", values)))
    return [read_fraction(value) for value in values]


class Fractions(Drawn):
    """A value's denominator is a factor times the values' least common denominator."""

    values: Annotated[
        tuple[Fraction, ...],
        BeforeValidator(_read_values),
        Levels,
        Field(title="Fraction values", description="Fraction values, such as 1/3,0.5,75%"),
    ] = FIFTHS
    factors: Annotated[
        tuple[Annotated[int, Field(ge=1, le=1000)], ...],
        Ranged,
        Unshared(),
        Levels,
        Field(description="Multiples of the values' common denominator; empty for the usual ones"),
    ] = ()
    numerator_colour: Annotated[
        Colour, Field(title="Numerator", description="Numerator colour")
    ] = "#ffffff"
    denominator_colour: Annotated[
        Colour, Field(title="Denominator", description="Denominator colour")
    ] = "#ffffff"
    outline: Annotated[
        bool, Field(title="Outlines", description="Draw outlines instead of filled items")
    ] = False
    denominator_erased: Annotated[
        bool, Rare(), Field(description="A control: the same images without their denominators")
    ] = False

    @property
    def usual_factors(self) -> tuple[int, ...]:
        raise NotImplementedError

    def parts(self, row: Row, side: int, rng: np.random.Generator) -> tuple[Group, Group]:
        """The numerator's items and the denominator's, in any colour."""
        raise NotImplementedError

    def across_scales(self) -> dict[str, Self]:
        """Series of fresh images, by name, that show every value at a few of these scales."""
        factors = np.array(self.denominators) // self.common_denominator
        if len(factors) < 2:
            raise InputError("Scaling needs several scales. Give more factors, such as 1-5.")
        wanted = np.geomspace(factors[0], factors[-1], SCALES)
        nearest = sorted({int(factors[np.abs(factors - each).argmin()]) for each in wanted})
        chosen = factors.tolist() if len(factors) <= SCALES else nearest
        repeats = max(6, SCALED_IMAGES // (len(chosen) * len(self.values)))
        return {"size": self.replace(factors=chosen, repeats=repeats).apart_from(self)}

    def control_twin(self) -> Self | None:
        return None if self.is_control else self.replace(denominator_erased=True)

    @property
    def is_control(self) -> bool:
        return self.denominator_erased

    @property
    def common_denominator(self) -> int:
        return math.lcm(*(value.denominator for value in self.values))

    @property
    def denominators(self) -> tuple[int, ...]:
        common = self.common_denominator
        return tuple(common * factor for factor in self.factors or self.usual_factors)

    @property
    def largest_part(self) -> int:
        return int(max(self.denominators) * max(Fraction(1), *self.values))

    def axes(self) -> dict[str, tuple[Any, ...]]:
        return {"value": self.values, "denominator": self.denominators}

    def describe(self, cell: Row) -> Row:
        value, denominator = cell["value"], int(cell["denominator"])
        numerator = int(value * denominator)
        return {"value": float(value), "numerator": numerator, "denominator": denominator}

    def scene(self, row: Row, side: int, rng: np.random.Generator) -> Scene:
        colours = self.numerator_colour, self.denominator_colour
        groups = tuple(
            replace(group, colour=colour, outline=self.outline)
            for group, colour in zip(self.parts(row, side, rng), colours, strict=True)
        )
        return Scene(side, groups[:1] if self.denominator_erased else groups, self.background)

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if not 2 <= len(self.values) <= MOST_VALUES:
            raise ValueError(f"Give 2 to {MOST_VALUES} different values, such as 1/4,1/2,3/4")
        require_distinct(numerator=self.numerator_colour, background=self.background)
        require_distinct(denominator=self.denominator_colour, background=self.background)
        return self
