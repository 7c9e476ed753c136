"""Item shapes. Each has the area of the unit circle, so changing shape never changes size."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from numsense_core.spec import Choices

#: Corners around the item's centre, shape (corners, 2); ``None`` is a circle.
Corners = np.ndarray | None

#: How far a triangle's corners lie from its centre. No shape reaches further.
LONGEST_REACH = 1.556
#: Nasr's set and classifiers' images are drawn from these, so a new shape must not join them.
_MIXED = ("circle", "triangle", "square", "pentagon", "irregular")


def reach(corners: Corners) -> float:
    """The radius of the smallest circle around the centre that holds the shape."""
    return 1.0 if corners is None else float(np.hypot(*corners.T).max())


def polygon(angles: np.ndarray, radii: np.ndarray | float = 1.0) -> np.ndarray:
    """The polygon with corners at these polar coordinates, scaled to an area of pi."""
    x, y = radii * np.cos(angles), radii * np.sin(angles)
    area = (x[:-1] @ y[1:] - x[1:] @ y[:-1] + x[-1] * y[0] - x[0] * y[-1]) / 2
    return np.column_stack([x, y]) * np.sqrt(np.pi / area)


def bar(length: float, width: float, angle: float) -> tuple[float, np.ndarray]:
    """A rectangle as the radius of the circle with its area, and its corners."""
    radius, (cos, sin) = np.sqrt(length * width / np.pi), (np.cos(angle), np.sin(angle))
    corners = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * (length, width) / (2 * radius)
    return radius, corners @ [(cos, sin), (-sin, cos)]


def regular(sides: int, rng: np.random.Generator) -> np.ndarray:
    return polygon(2 * np.pi * (np.arange(sides) / sides + rng.random()))


def irregular(rng: np.random.Generator) -> np.ndarray:
    """A simple polygon of five to eight corners, often not convex."""
    while True:
        sides = int(rng.integers(5, 9))
        turns = (np.arange(sides) + rng.uniform(-0.25, 0.25, sides)) / sides + rng.random()
        corners = polygon(2 * np.pi * turns, rng.uniform(0.45, 1, sides))
        if reach(corners) <= LONGEST_REACH:
            return corners


def mixed(rng: np.random.Generator) -> Corners:
    return SHAPES[_MIXED[rng.integers(len(_MIXED))]](rng)


SHAPES: dict[str, Callable[[np.random.Generator], Corners]] = {
    "circle": lambda _: None,
    "triangle": partial(regular, 3),
    "square": partial(regular, 4),
    "pentagon": partial(regular, 5),
    "irregular": irregular,
    "mixed": mixed,
}


def _known(name: str) -> str:
    shape = name.strip().lower().removesuffix("s")
    if shape not in SHAPES:
        raise ValueError(f"'{name}' is not a shape. Choose from {', '.join(SHAPES)}")
    return shape


Shape = Annotated[str, AfterValidator(_known), Choices(SHAPES)]
