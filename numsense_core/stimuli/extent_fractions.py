"""Fractions with nothing to count: two bar lengths, or two circle areas."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field

from numsense_core.errors import InputError
from numsense_core.roles import PARTS, Roles
from numsense_core.spec import Rare
from numsense_core.stimuli.design import SIDE
from numsense_core.stimuli.drawn import SMALLEST_RADIUS, Repeats, Row
from numsense_core.stimuli.fractions import Fractions
from numsense_core.stimuli.placement import GAP, Box
from numsense_core.stimuli.scene import Group

LONGEST_BAR, BAR_WIDTH = 200, 10
LARGEST_RADIUS = 48


class ExtentFractions(Fractions):
    """The numerator in the left half and the denominator in the right, at jittered places.

    The denominator is the absolute scale, and a selective unit must ignore it.
    """

    repeats: Repeats = 5

    @property
    def usual_factors(self) -> tuple[int, ...]:
        return (1, 2, 3, 4, 5)

    @property
    def roles(self) -> Roles:
        return Roles("value", confounds=("denominator",), cells=("denominator",), extras=PARTS)

    def figure(self, share: float, scale: float) -> tuple[np.ndarray, bool]:
        """Half the width and height at 224 px of this share of the largest part; and if round.

        ``scale`` is its denominator's share of the largest.
        """
        raise NotImplementedError

    def parts(self, row: Row, side: int, rng: np.random.Generator) -> tuple[Group, Group]:
        groups, scale = [], row["denominator"] / max(self.denominators)
        for part, left in zip(PARTS, (1, (side + GAP) / 2), strict=True):
            half, is_round = self.figure(row[part] / self.largest_part, scale)
            x, y = half * side / SIDE
            if min(x, y) < SMALLEST_RADIUS:
                raise InputError(
                    f"At {side} px the smallest {part} would be too small to be resolved. Use a "
                    "narrower range of values or factors, or a network with a larger input."
                )
            room = Box(left + x, 1 + y, left + (side - GAP) / 2 - 1 - x, side - 1 - y)
            radius = x if is_round else np.sqrt(4 * x * y / np.pi)
            corners = np.array([(x, y), (-x, y), (-x, -y), (x, -y)]) / radius
            shapes = [None if is_round else corners]
            groups.append(Group(room.sample(1, rng), np.array([radius]), shapes))
        return groups[0], groups[1]


class Lines(ExtentFractions):
    """A fraction as the lengths of two upright bars."""

    name = "lines"
    title = "Line lengths"

    widening: Annotated[
        bool, Rare(), Field(description="Let the bars' width grow with the denominator too")
    ] = False

    def across_scales(self) -> dict[str, Self]:
        """With bars of one width, sums of Fourier amplitudes can pass for a ratio."""
        (fresh,) = super().across_scales().values()
        return {"length": fresh.replace(widening=False), "size": fresh.replace(widening=True)}

    def figure(self, share: float, scale: float) -> tuple[np.ndarray, bool]:
        width = max(2.5, BAR_WIDTH * scale) if self.widening else BAR_WIDTH
        return np.array([width, LONGEST_BAR * share]) / 2, False


class Circles(ExtentFractions):
    """A fraction as the areas of two circles."""

    name = "circles"
    title = "Circle areas"

    def figure(self, share: float, scale: float) -> tuple[np.ndarray, bool]:
        return np.full(2, LARGEST_RADIUS * np.sqrt(share)), True
