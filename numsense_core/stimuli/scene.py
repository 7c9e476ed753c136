"""What an image shows, before it has pixels. Lengths are in pixels, from the top left corner."""

from dataclasses import dataclass, replace

import numpy as np

from numsense_core.stimuli.shapes import Corners, reach


@dataclass(frozen=True, eq=False)
class Group:
    """Items that share a colour and a fill. No two of one shape may overlap."""

    centres: np.ndarray  #: (items, 2): x and y
    radii: np.ndarray  #: (items,): the radius of the circle with the item's area
    shapes: list[Corners]
    colour: str = "#ffffff"
    outline: bool = False


@dataclass(frozen=True, eq=False)
class Scene:
    """Groups of items on a plain square background."""

    side: int
    groups: tuple[Group, ...]
    background: str = "#000000"

    def at(self, side: int) -> "Scene":
        """The same in an image of another size."""
        scale = side / self.side
        groups = (replace(g, centres=scale * g.centres, radii=scale * g.radii) for g in self.groups)
        return Scene(side, tuple(groups), self.background)


def extents(radii: np.ndarray, shapes: list[Corners]) -> np.ndarray:
    """The radius of the circle that holds each item."""
    return radii * [reach(shape) for shape in shapes]
