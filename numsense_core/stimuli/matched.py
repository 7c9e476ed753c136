"""Arrays drawn to the numbers, areas and hulls that a table of trials states."""

from contextlib import suppress
from typing import Self

import numpy as np
import pandas as pd

from numsense_core.roles import Roles
from numsense_core.stimuli import hulls
from numsense_core.stimuli.design import SIDE
from numsense_core.stimuli.drawn import SMALLEST_RADIUS, Drawn, Row
from numsense_core.stimuli.placement import GAP, Disc, PackingError, place
from numsense_core.stimuli.scene import Group, Scene

FIELD_RADIUS = 108
#: The most of the whole field that dots may cover, and the most of their own hull in training.
MOST_INK, DENSEST = 0.15, 0.35
TRAINING_IMAGES = 200
#: In training, size and spacing each span at least this factor.
LEAST_RANGE = 5
MOST_TRIES = 25


class Matched(Drawn):
    """White dots of one size in each array. A hull that cannot be had is approached."""

    name = "matched"
    title = "Arrays drawn to the trials' features"
    packing_advice = "Use a network with a larger input."

    #: The count, total area and hull of each, at 224 px.
    arrays: tuple[tuple[int, float, float], ...] = ()

    @classmethod
    def to(cls, arrays: pd.DataFrame, seed: int) -> Self:
        """All scaled by one factor. Without areas, size is constant; without hulls, spacing is."""
        count, field = arrays["count"], np.pi * FIELD_RADIUS**2
        # Few random dots seldom reach the edge of their field, and one or two have no real hull.
        room = (0.8 * field * count / (count + 6)).where(count > min(2, count.max() - 1))
        usual = np.sqrt(count) * (room / np.sqrt(count)).min()
        area, hull = arrays.get("total_area"), arrays.get("hull")
        factors = [] if area is None else [MOST_INK * field / area.max()]
        factor = min(factors + ([] if hull is None else [(room / hull).min()]), default=1)
        hull = usual if hull is None else factor * hull
        if area is None:
            area = 0.1 * np.sqrt(count) * (hull / np.sqrt(count))[room.notna()].min()
        else:
            area = factor * area
        return cls(arrays=_rows(count, area, hull), seed=seed)

    def for_training(self) -> Self:
        """Other arrays, whose number, size and spacing vary apart over these ranges, or wider."""
        count, area, hull = np.array(self.arrays).T
        rng, has_hull = np.random.default_rng([self.seed, 3]), count > min(2, count.max() - 1)

        def across(values: np.ndarray, least: float) -> np.ndarray:
            low, high = np.log([values.min(), values.max()])
            more = max(0, np.log(least) - (high - low)) / 2
            return np.exp(rng.uniform(low - more, high + more, 5 * TRAINING_IMAGES))

        size, spacing = area**2 / count, (hull**2 / count)[has_hull]
        count = across(count, 2).round().clip(1)
        area = np.sqrt(count * across(size, LEAST_RANGE))
        hull = np.sqrt(count * across(spacing / 1.5, LEAST_RANGE))
        chosen = np.argsort(area > DENSEST * hull, kind="stable")[:TRAINING_IMAGES]
        arrays = _rows(count[chosen], area[chosen], hull[chosen])
        return self.replace(arrays=arrays).apart_from(self)

    @property
    def label(self) -> str:
        return self.title

    @property
    def roles(self) -> Roles:
        return Roles("numerosity", (), ())

    def labels(self) -> pd.DataFrame:
        labels = pd.DataFrame(self.arrays, columns=["numerosity", "wanted_area", "wanted_hull"])
        labels.insert(0, "file", [f"{self.name}_{index:04d}.png" for index in labels.index])
        return labels

    def scene(self, row: Row, side: int, rng: np.random.Generator) -> Scene:
        count, scale = row["numerosity"], side / SIDE
        radius = max(SMALLEST_RADIUS, scale * np.sqrt(row["wanted_area"] / count / np.pi))
        hull, radii = row["wanted_hull"] * scale**2, np.full(count, radius)
        reach, nearest, error = np.sqrt(hull / np.pi) + radius, None, np.inf
        tightest = (radius + GAP / 2) * np.sqrt(2 * count + 2)  # Dots are slow to settle in less.
        for _ in range(MOST_TRIES):
            reach, stretch = min(max(reach, tightest), FIELD_RADIUS * scale), 1.1
            with suppress(PackingError):
                centres = place(radii, Disc(side / 2, side / 2, reach), rng)
                stretch = hulls.stretch_for(centres, radius, hull)
                spread = hulls.centred(stretch * centres, side)
                if count > 1 and hulls.fits(spread, radius, side):
                    nearest = spread
                    break
                if abs(stretch - 1) < error:
                    nearest, error = centres, abs(stretch - 1)
            reach *= np.clip(stretch, 0.95, 1.1)
        if nearest is None:
            nearest = place(radii, Disc(side / 2, side / 2, FIELD_RADIUS * scale), rng)
        return Scene(side, (Group(nearest, radii, [None] * count),), self.background)


def _rows(count: np.ndarray, area: np.ndarray, hull: np.ndarray) -> list[tuple[int, float, float]]:
    return [(int(n), round(a, 2), round(h, 2)) for n, a, h in zip(count, area, hull, strict=True)]
