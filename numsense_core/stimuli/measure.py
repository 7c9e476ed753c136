"""Visual features of an array of items, measured from its pixels."""

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from numsense_core.stimuli import render
from numsense_core.stimuli.scene import Scene

#: A pixel belongs to an item when at least this much of it is ink.
INKED = 0.25
NEIGHBOURS = np.ones((3, 3))

DEFINITIONS = {
    "count": "Separate items found in the pixels",
    "total_area": "Ink, in px²",
    "item_area": "Ink per item, in px²",
    "perimeter": "Length of all edges, in px; an outline has an inner and an outer one",
    "hull": "Area of the convex hull of the items, in px²",
    "density": "Items per 10,000 px² of hull",
}


def measure(
    ink: np.ndarray, inked: np.ndarray | None = None, count: int | None = None
) -> dict[str, float]:
    """The features in ``DEFINITIONS``, from each pixel's share of ink, shape (rows, columns)."""
    inked = ink >= INKED if inked is None else inked
    count = ndimage.label(inked, NEIGHBOURS)[1] if count is None else count
    if not count:
        return dict.fromkeys(DEFINITIONS, 0)
    area, hull = float(ink.sum(dtype=float)), hull_area(inked)
    return {
        "count": count,
        "total_area": area,
        "item_area": area / count,
        "perimeter": edge_length(ink),
        "hull": hull,
        "density": 1e4 * count / hull,
    }


def measure_scene(scene: Scene, *, as_fraction: bool = False) -> dict[str, float]:
    """The whole image's features and, for a fraction, each one's ratio between its two parts."""
    inks = [render.ink(group, scene.side) for group in scene.groups]
    features = measure(sum(inks, np.zeros((scene.side,) * 2, np.float32)))
    if as_fraction and len(inks) == 2:
        top, bottom = map(measure, inks)
        features["total_count"] = features.pop("count")
        features["numerator_count"], features["denominator_count"] = top["count"], bottom["count"]
        for name in ("total_area", "item_area", "perimeter", "hull", "density"):
            features["ink_ratio" if name == "total_area" else f"{name}_ratio"] = (
                top[name] / bottom[name]
            )
    return features


def edge_length(ink: np.ndarray) -> float:
    # Ink falls from 1 to 0 across an edge, so its slope sums to the edge's length.
    padded = np.pad(ink, 1)
    falling, rising = padded[1:, 1:] - padded[:-1, :-1], padded[1:, :-1] - padded[:-1, 1:]
    return float(np.sqrt((falling**2 + rising**2) / 2).sum(dtype=float))


def hull_area(inked: np.ndarray) -> float:
    rows = np.flatnonzero(inked.any(axis=1))
    left, right = inked[rows].argmax(axis=1), inked.shape[1] - inked[rows, ::-1].argmax(axis=1)
    middle = rows + 0.5
    ends = [(left, middle), (right, middle), (left + 0.5, rows), (right - 0.5, rows + 1)]
    return float(ConvexHull(np.concatenate([np.column_stack(end) for end in ends])).volume)
