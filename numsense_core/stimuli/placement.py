"""Random places for items, never touching and wholly inside their field."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from numsense_core.errors import InputError

#: Smoothing inks pixels up to half a pixel outside an item, and diagonal neighbours are √2 apart.
#: With a wider gap than the sum, items stay separate at any brightness threshold.
GAP = 2.42
#: Items and their gaps never settle when they cover more of the field than this.
DENSEST = 0.8
NUDGES = 1500


class PackingError(InputError):
    """The items do not fit their field."""


class Field(Protocol):
    """The invisible region that items are placed in."""

    @property
    def area(self) -> float: ...

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Uniform points, shape (count, 2)."""

    def depth(self, points: np.ndarray) -> np.ndarray:
        """How far inside the field's edge each point lies."""

    def confine(self, points: np.ndarray, margins: np.ndarray) -> np.ndarray:
        """The points, moved where necessary to lie their margin inside the field."""


@dataclass(frozen=True)
class Disc:
    x: float
    y: float
    radius: float

    @property
    def area(self) -> float:
        return np.pi * self.radius**2

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        distance, angle = self.radius * np.sqrt(rng.random(count)), 2 * np.pi * rng.random(count)
        return np.column_stack(
            [self.x + distance * np.cos(angle), self.y + distance * np.sin(angle)]
        )

    def depth(self, points: np.ndarray) -> np.ndarray:
        return self.radius - np.hypot(points[:, 0] - self.x, points[:, 1] - self.y)

    def confine(self, points: np.ndarray, margins: np.ndarray) -> np.ndarray:
        offsets = points - (self.x, self.y)
        shrink = (self.radius - margins) / np.maximum(np.hypot(*offsets.T), 1e-9)
        return points + offsets * np.minimum(shrink - 1, 0)[:, None]


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.uniform((self.left, self.top), (self.right, self.bottom), (count, 2))

    def depth(self, points: np.ndarray) -> np.ndarray:
        return np.minimum(points - (self.left, self.top), (self.right, self.bottom) - points).min(1)

    def confine(self, points: np.ndarray, margins: np.ndarray) -> np.ndarray:
        low, high = np.array([[self.left, self.top], [self.right, self.bottom]])
        return np.clip(points, low + margins[:, None], high - margins[:, None])


def place(extents: np.ndarray, field: Field, rng: np.random.Generator) -> np.ndarray:
    """Centres, shape (items, 2), for items that each fit a circle of the given radius.

    Items drop one by one onto free spots. When none is left, all are nudged apart.
    """
    padded = np.pi * ((extents + GAP / 2) ** 2).sum()
    room = np.pi * (np.sqrt(field.area / np.pi) + GAP / 2) ** 2
    if len(extents) == 1 or padded <= DENSEST * room:
        centres, complete = _drop(extents, field, rng)
        if complete or _nudge_apart(centres, extents, field):
            return centres
    if len(extents) == 1:
        raise PackingError("An item does not fit its field")
    raise PackingError(f"{len(extents)} items do not fit their field without touching")


def _drop(extents: np.ndarray, field: Field, rng: np.random.Generator) -> tuple[np.ndarray, bool]:
    spots = field.sample(60 + 20 * len(extents), rng)
    x, y = spots.T.copy()
    room = field.depth(spots)  # The largest item that each spot can still take.
    centres = field.sample(len(extents), rng)
    for item in np.argsort(-extents, kind="stable"):
        free = room >= extents[item]
        if not free[spot := free.argmax()]:
            return centres, False
        centres[item] = spots[spot]
        distances = np.sqrt((x - x[spot]) ** 2 + (y - y[spot]) ** 2)
        np.minimum(room, distances - (extents[item] + GAP), out=room)
    return centres, True


def _nudge_apart(centres: np.ndarray, extents: np.ndarray, field: Field) -> bool:
    """Move the centres in place until no items touch; False if they never settle."""
    from scipy.spatial import KDTree  # Slow to import, and most sets never get here.

    for _ in range(NUDGES):
        centres[:] = field.confine(centres, extents)
        pairs = KDTree(centres).query_pairs(2 * extents.max() + GAP + 1, output_type="ndarray")
        first, second = pairs.T
        offsets = centres[first] - centres[second]
        distances = np.maximum(np.hypot(*offsets.T), 1e-9)
        overlaps = extents[first] + extents[second] + GAP - distances
        if not (overlaps > 0).any():
            return bool((field.depth(centres) >= extents - 1e-6).all())
        pushes = offsets * (0.7 * np.maximum(overlaps + 0.1, 0) / distances)[:, None]
        np.add.at(centres, first, pushes)
        np.add.at(centres, second, -pushes)
    return False
