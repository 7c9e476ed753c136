"""Designs that cross some factors and draw a scene for each combination."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import AfterValidator, Field

from numsense_core.errors import InputError
from numsense_core.roles import Roles
from numsense_core.spec import Unshared, digest
from numsense_core.stimuli.colours import Colour
from numsense_core.stimuli.design import MOST_STIMULI, SIDE, Design, StimulusSet
from numsense_core.stimuli.placement import PackingError
from numsense_core.stimuli.render import render
from numsense_core.stimuli.scene import Scene

#: A smaller item is a faint smudge rather than a shape.
SMALLEST_RADIUS = 0.9

Row = dict[str, Any]
#: Marks the levels of a factor: order and repetition carry no meaning.
Levels = AfterValidator(lambda levels: tuple(sorted(set(levels))))
Repeats = Annotated[
    int, Unshared(), Field(ge=1, title="Images per cell", description="Images per cell")
]


class Drawn(Design):
    #: What to change when the items do not fit.
    packing_advice: ClassVar[str] = ""

    repeats: Repeats = 1
    background: Annotated[Colour, Field(description="Background colour")] = "#000000"

    def axes(self) -> dict[str, tuple[Any, ...]]:
        """The factors that are crossed, with their levels."""
        raise NotImplementedError

    def describe(self, cell: Row) -> Row:
        """The designed features of the stimuli in one cell of the crossing."""
        return cell

    def scene(self, row: Row, side: int, rng: np.random.Generator) -> Scene:
        raise NotImplementedError

    def labels(self) -> pd.DataFrame:
        axes = self.axes()
        if (count := self.repeats * math.prod(map(len, axes.values()))) > MOST_STIMULI:
            raise InputError(
                f"This design has {count:,} images and the limit is {MOST_STIMULI:,}. Use fewer "
                "images per cell or fewer levels."
            )
        rows = [
            self.describe(dict(zip(axes, cell, strict=True))) for cell in product(*axes.values())
        ]
        labels = pd.DataFrame([row for row in rows for _ in range(self.repeats)])
        labels.insert(0, "file", [f"{self.name}_{index:04d}.png" for index in labels.index])
        return labels

    def stream(self, index: int, row: Row) -> list[int]:
        """The seed of one stimulus's random numbers."""
        return [self.seed, index]

    def scene_at(self, index: int, row: Row, side: int = SIDE) -> Scene:
        """The scene of one stimulus. It has its own random stream, so it can be drawn alone."""
        try:
            return self.scene(row, side, np.random.default_rng(self.stream(index, row)))
        except PackingError as error:
            raise PackingError(f"{error} at {side} px. {self.packing_advice}") from None

    def draw(self, side: int = SIDE) -> "DrawnSet":
        return _draw(self, side)

    def split(self) -> tuple[Design, Design]:
        return self, self.apart_from(self)

    def apart_from(self, other: Design) -> Self:
        if not isinstance(other, Drawn):
            return super().apart_from(other)
        # With one seed, items stand in the same places whatever their shape or colour.
        return self.replace(seed=(self.seed + 1) % 2**32) if other.seed == self.seed else self


@dataclass(eq=False)
class DrawnSet(StimulusSet):
    _labels: pd.DataFrame
    roles: Roles
    scenes: tuple[Scene, ...]

    def __getitem__(self, index: int) -> np.ndarray:
        return render(self.scenes[index])

    @cached_property
    def fingerprint(self) -> str:
        pixels = [digest(self[index].data) for index in range(len(self))]
        return digest(pixels, self.labels.to_csv(lineterminator="\n"), self.roles)

    @property
    def measured(self) -> pd.DataFrame:
        return pd.concat([self._labels, self._measurements], axis=1)

    @cached_property
    def _measurements(self) -> pd.DataFrame:
        # SciPy would delay the first paint.
        from numsense_core.stimuli.measure import measure_scene

        return pd.DataFrame(
            measure_scene(each, as_fraction=self.roles.is_fraction) for each in self.scenes
        ).round(4)


def require_visible(radii: np.ndarray, side: int) -> None:
    if radii.min() < SMALLEST_RADIUS:
        raise InputError(
            f"At {side} px the smallest items would be {2 * radii.min():.1f} px across, too small "
            "to be resolved. Use larger or fewer items, or a network with a larger input."
        )


@lru_cache(maxsize=32)
def _draw(design: Drawn, side: int) -> DrawnSet:
    labels = design.labels()
    rows = list(enumerate(labels.to_dict("records")))
    # The most crowded scenes come last; starting there refuses a hopeless design at once.
    scenes = [design.scene_at(index, row, side) for index, row in reversed(rows)]
    return DrawnSet(labels, design.roles, tuple(reversed(scenes)))
