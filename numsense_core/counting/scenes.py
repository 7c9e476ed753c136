"""Scenes in which ink, or edge length, says nothing about the number of items.

A total is drawn from one range whatever the count, and then shared among the items. Lengths are
in image sides.
"""

import colorsys
from contextlib import suppress

import numpy as np

from numsense_core.counting.styles import Style
from numsense_core.stimuli.nesting import nest
from numsense_core.stimuli.placement import GAP, Box, PackingError, place
from numsense_core.stimuli.scene import Group, Scene, extents
from numsense_core.stimuli.shapes import SHAPES, Corners

TOTAL_AREA = (0.04, 0.10)
AREA_PER_HALF = (0.035, 0.06)
TOTAL_EDGE = (1.0, 1.38)
#: The range of the weights by which items share the total.
AREA_WEIGHTS = (0.6, 1.4)
EDGE_WEIGHTS = (0.8, 1.2)
PLACING_ATTEMPTS = 20


def counting_scene(count: int, style: Style, side: int, rng: np.random.Generator) -> Scene:
    items = _items(count, TOTAL_AREA, style, _whole_image(side), side, rng)
    return Scene(side, (items,), style.background)


def comparison_scene(
    left: int, right: int, style: Style, side: int, rng: np.random.Generator
) -> Scene:
    halves = Box(1, 1, (side - GAP) / 2, side - 1), Box((side + GAP) / 2, 1, side - 1, side - 1)
    groups = tuple(
        _items(count, AREA_PER_HALF, style, half, side, rng)
        for count, half in zip((left, right), halves, strict=True)
    )
    return Scene(side, groups, style.background)


def medley_scene(count: int, scale: float, side: int, rng: np.random.Generator) -> Scene:
    """Circles and polygons of any colour and fill, whose total perimeter ignores the count."""
    shapes = [SHAPES["mixed"](rng) for _ in range(count)]
    perimeters = _shares(count, TOTAL_EDGE, EDGE_WEIGHTS, rng)
    radii = scale * side * perimeters / [_perimeter(shape) for shape in shapes]
    centres = _place(radii, shapes, _whole_image(side), rng)
    groups = tuple(
        Group(centres[[item]], radii[[item]], [shape], _any_colour(rng), rng.random() < 0.5)
        for item, shape in enumerate(shapes)
    )
    return Scene(side, groups, "#000000" if rng.random() < 0.5 else "#ffffff")


def radius_range(count: int, total: tuple[float, float] = TOTAL_AREA) -> np.ndarray:
    """The smallest and the largest radius that an item of this class can have."""
    weights = np.array(AREA_WEIGHTS)
    return np.sqrt(np.array(total) * weights / (weights + (count - 1) * weights[::-1]) / np.pi)


def _items(
    count: int,
    total: tuple[float, float],
    style: Style,
    field: Box,
    side: int,
    rng: np.random.Generator,
) -> Group:
    radii = np.sqrt(_shares(count, total, AREA_WEIGHTS, rng) / np.pi)
    if style.varied:
        usual = radius_range(count, total)
        radii = np.interp(radii, usual, usual * (0.5, 1.5))
    radii *= style.scale * side
    shapes = [SHAPES[style.shape](rng) for _ in range(count)]
    centres = _place(radii, shapes, field, rng)
    return Group(centres, radii, shapes, style.colour, style.outline)


def _shares(
    count: int, total: tuple[float, float], weights: tuple[float, float], rng: np.random.Generator
) -> np.ndarray:
    drawn = rng.uniform(*weights, count)
    return rng.uniform(*total) * drawn / drawn.sum()


def _place(
    radii: np.ndarray, shapes: list[Corners], field: Box, rng: np.random.Generator
) -> np.ndarray:
    # Only places are drawn again. Drawing sizes again would tie the total to the count.
    for _ in range(PLACING_ATTEMPTS):
        with suppress(PackingError):
            return place(extents(radii, shapes), field, rng)
    try:
        return nest(radii, shapes, field, rng)
    except PackingError as error:
        raise PackingError(f"{error}. Choose a smaller size or a rounder shape.") from None


def _whole_image(side: int) -> Box:
    return Box(1, 1, side - 1, side - 1)


def _perimeter(shape: Corners) -> float:
    if shape is None:
        return 2 * np.pi
    return float(np.hypot(*(shape - np.roll(shape, 1, axis=0)).T).sum())


def _any_colour(rng: np.random.Generator) -> str:
    """A saturated colour, which shows on black and on white."""
    return "#" + bytes(round(255 * c) for c in colorsys.hsv_to_rgb(rng.random(), 1, 0.9)).hex()
