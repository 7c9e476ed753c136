"""The one renderer: scenes in, pixels out.

A pixel's share of ink comes from its distance to the item's edge. That smooths edges as
supersampling would, and keeps areas true even for dots two pixels in radius.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from numsense_core.stimuli.colours import rgb
from numsense_core.stimuli.scene import Group, Scene, extents


def render(scene: Scene) -> np.ndarray:
    """The scene as RGB bytes, shape (side, side, 3)."""
    image = np.frombuffer(bytearray(rgb(scene.background)) * scene.side**2, np.uint8).reshape(-1, 3)
    for group in scene.groups:
        for pixels, share in _inked_pixels(group, scene.side):
            under = image[pixels].astype(int)
            image[pixels] = np.rint(under + share[:, None] * (rgb(group.colour) - under))
    return image.reshape(scene.side, scene.side, 3)


def ink(group: Group, side: int) -> np.ndarray:
    """The share of each pixel that the group covers, shape (side, side)."""
    image = np.zeros(side * side, np.float32)
    for pixels, share in _inked_pixels(group, side):
        image[pixels] += share * (1 - image[pixels])
    return image.reshape(side, side)


def stroke_width(side: int) -> float:
    """The width of an outline, which is drawn inwards from the item's edge."""
    return max(1.25, 1.5 * side / 224)


def _inked_pixels(group: Group, side: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Flat pixel indices and their shares of ink, for items with equally many corners at once."""
    alike = defaultdict(list)
    for item, shape in enumerate(group.shapes):
        alike[0 if shape is None else len(shape)].append(item)
    reaches = extents(group.radii, group.shapes)

    for corner_count, items in alike.items():
        centres, radii = group.centres[items], group.radii[items, None, None].astype(np.float32)
        half = int(reaches[items].max() + 1.5)
        grid = centres.astype(int)[:, :, None] + np.arange(-half, half + 1)
        offsets = (grid + 0.5 - centres[:, :, None]).astype(np.float32)
        x, y = offsets[:, 0, None, :], offsets[:, 1, :, None]
        if corner_count:
            corners = np.array([group.shapes[item] for item in items], np.float32) * radii
            depth = _depth_in_polygons(x, y, corners)
        else:
            depth = radii - np.sqrt(x * x + y * y)

        share = np.clip(depth + 0.5, 0, 1)
        if group.outline:
            share -= np.clip(depth + 0.5 - stroke_width(side), 0, 1)
        columns, rows = grid[:, 0, None, :], grid[:, 1, :, None]
        inked = (share > 0) & ((columns >= 0) & (columns < side)) & ((rows >= 0) & (rows < side))
        yield (rows * side + columns)[inked], share[inked]


def _depth_in_polygons(x: np.ndarray, y: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Each point's distance from its polygon's edge: positive inside, negative outside."""
    nearest = np.full(np.broadcast_shapes(x.shape, y.shape), np.inf, np.float32)
    inside = np.zeros(nearest.shape, bool)
    points = corners.transpose(1, 2, 0)[..., None, None]
    for index in range(len(points)):
        (x0, y0), (x1, y1) = points[index - 1], points[index]
        run, rise, dx, dy = x1 - x0, y1 - y0, x - x0, y - y0
        along = np.clip((dx * run + dy * rise) / (run * run + rise * rise), 0, 1)
        np.minimum(nearest, (dx - along * run) ** 2 + (dy - along * rise) ** 2, out=nearest)
        inside ^= ((y0 > y) != (y1 > y)) & ((run * dy > rise * dx) == (rise > 0))
    return np.where(inside, np.sqrt(nearest), -np.sqrt(nearest))
