"""Arrays of equal dots whose convex hull has a given area."""

import numpy as np

from numsense_core.stimuli.placement import GAP


def hull_of(centres: np.ndarray, radius: float) -> float:
    area, perimeter = _polygon(centres)
    return area + perimeter * radius + np.pi * radius**2


def stretch_for(centres: np.ndarray, radius: float, hull: float) -> float:
    """The factor by which the centres must spread for the dots to have this hull."""
    area, perimeter = _polygon(centres)
    rim, rest = perimeter * radius, max(0, hull - np.pi * radius**2)
    return 2 * rest / (rim + np.sqrt(rim**2 + 4 * area * rest)) if rim else 1


def centred(centres: np.ndarray, side: int) -> np.ndarray:
    return centres + side / 2 - (centres.min(0) + centres.max(0)) / 2


def fits(centres: np.ndarray, radius: float, side: int) -> bool:
    """Whether the dots lie apart, and wholly in the image."""
    from scipy.spatial.distance import pdist

    inside = np.abs(centres - side / 2).max() + radius < side / 2 - 1
    return bool(inside and (pdist(centres) >= 2 * radius + GAP).all())


def _polygon(centres: np.ndarray) -> tuple[float, float]:
    """The area and the perimeter of the centres' own hull."""
    from scipy.spatial import ConvexHull

    if len(centres) < 3:
        return 0, 2 * float(np.linalg.norm(centres[0] - centres[-1]))
    hull = ConvexHull(centres, qhull_options="QJ")  # The option allows for dots in a line.
    return hull.volume, hull.area
