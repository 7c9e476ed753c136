"""Numerosities 1 to 30 in the three sets of Nasr, Viswanathan & Nieder (2019)."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from numsense_core.roles import Roles
from numsense_core.stimuli.colours import Colour, require_distinct
from numsense_core.stimuli.drawn import Drawn, Repeats, Row, require_visible
from numsense_core.stimuli.placement import Disc, PackingError, place
from numsense_core.stimuli.scene import Group, Scene, extents
from numsense_core.stimuli.shapes import SHAPES, Corners
from numsense_core.stimuli.whole import WholeNumbers

#: The lengths below are for their images, which were this many pixels wide.
THEIR_SIDE = 227
RADIUS, RADIUS_SD = 7, 0.7
TOTAL_AREA = 1200
MEAN_DISTANCE = (90, 100)
FIELD_RADIUS = 110


@dataclass(frozen=True)
class Pentagon:
    """A regular pentagon that points up, around the point (centre, centre)."""

    centre: float
    radius: float

    @property
    def area(self) -> float:
        return 2.5 * self.radius**2 * np.sin(0.4 * np.pi)

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        corners = -self.radius * _NORMALS
        slices = rng.integers(5, size=count)
        weights = rng.dirichlet(np.ones(3), count)
        return (
            self.centre + weights[:, :1] * corners[slices] + weights[:, 1:2] * corners[slices - 1]
        )

    def depth(self, points: np.ndarray) -> np.ndarray:
        return self._apothem - ((points - self.centre) @ _NORMALS.T).max(axis=1)

    def confine(self, points: np.ndarray, margins: np.ndarray) -> np.ndarray:
        shrink = (self._apothem - margins) / np.maximum(self._apothem - self.depth(points), 1e-9)
        return self.centre + (points - self.centre) * np.minimum(shrink, 1)[:, None]

    @property
    def _apothem(self) -> float:
        return self.radius * np.cos(0.2 * np.pi)


_ANGLES = 0.4 * np.pi * np.arange(5)
_NORMALS = np.column_stack([np.sin(_ANGLES), np.cos(_ANGLES)])


class Nasr(Drawn):
    """Dots of like size; dots of fixed total area and density; mixed shapes in a pentagon."""

    name = "nasr"
    title = "1 to 30 in three sets"
    packing_advice = "Use a network with a larger input."

    repeats: Annotated[Repeats, Field(ge=2)] = 7
    colour: Annotated[Colour, Field(title="Items", description="Item colour")] = "#ffffff"

    @property
    def roles(self) -> Roles:
        return Roles(
            "numerosity",
            confounds=("set",),
            cells=("set",),
            extras=("condition",),
            tuning_criterion="anova",
        )

    def as_dots(self) -> WholeNumbers:
        """In the middle of its ranges, 16 dots have the usual radius and nearly fill the field."""
        look = {"colour": self.colour, "background": self.background}
        return WholeNumbers(numerosities=(1, 30), sizes=(1, 3), spacings=(0.8, 1), **look)

    def axes(self) -> dict[str, tuple[Any, ...]]:
        return {"numerosity": (1, *range(2, 31, 2)), "set": ("standard", "equal area", "shapes")}

    def describe(self, cell: Row) -> Row:
        return cell | {"condition": f"{cell['set']} {cell['numerosity']}"}

    def scene(self, row: Row, side: int, rng: np.random.Generator) -> Scene:
        count, scale = row["numerosity"], side / THEIR_SIDE
        radii = scale * (RADIUS + RADIUS_SD * np.clip(rng.standard_normal(count), -2.5, 2.5))
        shapes: list[Corners] = [None] * count
        if row["set"] == "equal area":
            radii *= scale * np.sqrt(TOTAL_AREA / (np.pi * (radii**2).sum()))
        require_visible(radii, side)

        disc = Disc(side / 2, side / 2, scale * FIELD_RADIUS)
        if row["set"] == "standard":
            centres = place(radii, disc, rng)
        elif row["set"] == "equal area":
            centres = _at_mean_distance(radii, disc, scale, rng)
        else:
            shapes = [SHAPES["mixed"](rng) for _ in radii]
            centres = place(extents(radii, shapes), Pentagon(side / 2, disc.radius), rng)
        return Scene(side, (Group(centres, radii, shapes, self.colour),), self.background)

    @model_validator(mode="after")
    def _visible(self) -> Self:
        require_distinct(items=self.colour, background=self.background)
        return self


def _at_mean_distance(
    radii: np.ndarray, field: Disc, scale: float, rng: np.random.Generator
) -> np.ndarray:
    count, (low, high) = len(radii), MEAN_DISTANCE
    for _ in range(1000):
        centres = place(radii, field, rng)
        total = np.linalg.norm(centres[:, None] - centres, axis=2).sum() / scale
        if count == 1 or low <= total / (count * (count - 1)) <= high:
            return centres
    raise PackingError(f"{count} dots cannot keep their mean distance")
