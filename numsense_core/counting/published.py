"""Figures published by Wu, Zhang & Du for AlexNet. Only cells whose place is certain are here."""

import numpy as np

from numsense_core.counting.image_sets import Task

SOURCE = "Wu, Zhang & Du"
_UNKNOWN = np.nan

#: The probability of a right answer, for counts 1 to 6.
DIAGONALS: dict[tuple[Task, str], tuple[float, ...]] = {
    ("count", "baseline"): (1, 1, 1, 1, 1, 1),
    ("count", "varied-sizes"): (_UNKNOWN, 0.997, 0.990, 0.959, 0.672, 0.549),
    ("count", "triangles"): (0.327, 0.441, 0.361, 0.287, 0.364, 0.930),
    ("count", "squares"): (0.876, 0.811, 0.641, 0.686, 0.549, 0.978),
    ("count", "pentagons"): (0.964, 0.982, 0.971, 0.976, 0.845, 0.997),
    ("count", "swapped-colours"): (0.160, 0.340, 0.680, 0.670, 0.420, 0.250),
    ("count", "hollow"): (0.004, 0.002, 0.010, 0.096, 0.194, 0.989),
    ("edges", "scaled-up"): (0.991, 0.984, 0.496, 0.207, 0.032, 0.026),
}

#: Accuracy on the pairs 3:4, 4:3, 4:5, 5:4 and so on to 8:7.
ADJACENT_PAIRS = {
    "baseline": (0.98, 0.99, 0.98, 0.99, 0.96, 0.97, 0.94, 0.94, 0.89, 0.86),
    "triangles": (0.89, 0.98, 0.87, 0.96, 0.86, 0.89, 0.70, 0.76, 0.67, 0.66),
    "hollow": (0.85, 0.87, 0.70, 0.81, 0.77, 0.82, 0.81, 0.82, 0.53, 0.57),
}


def published_accuracy(task: Task, test: str) -> float:
    """Over all counts or, in a comparison, over the adjacent pairs; NaN if any is unknown."""
    cells = ADJACENT_PAIRS.get(test) if task == "compare" else DIAGONALS.get((task, test))
    return float(np.mean(cells or _UNKNOWN))
