"""What every stimulus design provides: labelled rows, and a scene for each row."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import AfterValidator, Field

from numsense_core.errors import InputError
from numsense_core.spec import Seed, Spec, digest
from numsense_core.stimuli.colours import Colour, colour_name
from numsense_core.stimuli.placement import PackingError
from numsense_core.stimuli.render import render
from numsense_core.stimuli.scene import Scene

#: Designs state their lengths for images this many pixels wide, and scale them for others.
SIDE = 224
MOST_STIMULI = 5000
#: A smaller item is a faint smudge rather than a shape.
SMALLEST_RADIUS = 0.9

Row = dict[str, Any]
#: Marks the levels of a factor: order and repetition carry no meaning.
Levels = AfterValidator(lambda levels: tuple(sorted(set(levels))))


@dataclass(frozen=True)
class Roles:
    """What the label columns of a design mean to a study."""

    target: str
    #: Features that vary, and that a selective unit must ignore.
    confounds: tuple[str, ...]
    #: The target is shuffled only among stimuli that agree on these.
    cells: tuple[str, ...]
    #: Confounds that the design holds constant, so that no test of them is possible.
    constants: tuple[str, ...] = ()
    #: Further features whose sensitivity is of interest.
    extras: tuple[str, ...] = ()

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.target, *self.confounds, *self.extras)))


class Design(Spec):
    """A recipe for a stimulus set."""

    #: The name on the command line and in URLs.
    name: ClassVar[str]
    title: ClassVar[str]
    #: What to change when the items do not fit.
    packing_advice: ClassVar[str] = ""

    seed: Seed = 0
    repeats: Annotated[int, Field(ge=1, description="Images per cell")] = 1
    background: Annotated[Colour, Field(description="Background colour")] = "#000000"

    @property
    def roles(self) -> Roles:
        raise NotImplementedError

    def axes(self) -> dict[str, tuple[Any, ...]]:
        """The factors that are crossed, with their levels."""
        raise NotImplementedError

    def describe(self, cell: Row) -> Row:
        """The designed features of the stimuli in one cell of the crossing."""
        return cell

    def scene(self, row: Row, side: int, rng: np.random.Generator) -> Scene:
        raise NotImplementedError

    @property
    def count(self) -> int:
        return self.repeats * math.prod(map(len, self.axes().values()))

    @property
    def label(self) -> str:
        """The title, with whatever differs from the default."""
        changes = [_phrase(name, text) for name, text in self.options().items()]
        return f"{self.title} ({', '.join(changes)})" if changes else self.title

    def labels(self) -> pd.DataFrame:
        """One row per stimulus: its file name and designed features."""
        if self.count > MOST_STIMULI:
            raise InputError(
                f"This design has {self.count:,} images and the limit is {MOST_STIMULI:,}. "
                "Use fewer images per cell or fewer levels."
            )
        axes = self.axes()
        cells = product(*axes.values())
        rows = [self.describe(dict(zip(axes, cell, strict=True))) for cell in cells]
        labels = pd.DataFrame([row for row in rows for _ in range(self.repeats)])
        labels.insert(0, "file", [f"{self.name}_{index:04d}.png" for index in labels.index])
        return labels

    def scene_at(self, index: int, row: Row, side: int = SIDE) -> Scene:
        """The scene of one stimulus. It has its own random stream, so it can be drawn alone."""
        try:
            return self.scene(row, side, np.random.default_rng([self.seed, index]))
        except PackingError as error:
            raise PackingError(f"{error} at {side} px. {self.packing_advice}") from None

    def draw(self, side: int = SIDE) -> "StimulusSet":
        """Every stimulus. Raises ``InputError`` if any cannot be drawn as designed."""
        return _draw(self, side)


@dataclass(frozen=True, eq=False)
class StimulusSet:
    """Scenes with their labels, in the same order. Indexing gives an image, as RGB bytes."""

    design: Design
    labels: pd.DataFrame
    scenes: tuple[Scene, ...]

    def __len__(self) -> int:
        return len(self.scenes)

    def __getitem__(self, index: int) -> np.ndarray:
        return render(self.scenes[index])

    @property
    def roles(self) -> Roles:
        return self.design.roles

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any pixel, label or role."""
        pixels = [digest(self[index].data) for index in range(len(self))]
        return digest(pixels, self.labels.to_csv(), self.roles)


def require_visible(radii: np.ndarray, side: int) -> None:
    if radii.min() < SMALLEST_RADIUS:
        raise InputError(
            f"At {side} px the smallest items would be {2 * radii.min():.1f} px across, too small "
            "to be resolved. Use larger or fewer items, or a network with a larger input."
        )


@lru_cache(maxsize=16)
def _draw(design: Design, side: int) -> StimulusSet:
    labels = design.labels()
    rows = list(enumerate(labels.to_dict("records")))
    # The most crowded scenes come last; starting there refuses a hopeless design at once.
    scenes = [design.scene_at(index, row, side) for index, row in reversed(rows)]
    return StimulusSet(design, labels, tuple(reversed(scenes)))


def _phrase(name: str, text: str) -> str:
    name = name.replace("_", " ")
    if text == "true":
        return name
    if name == "shape":
        return text
    return f"{name} {colour_name(text) if text.startswith('#') else text}"
