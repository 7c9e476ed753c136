"""Gaussian fits to tuning curves."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

#: Height, floor and width are free, so fewer points would be fitted perfectly.
FEWEST_POINTS = 4


@dataclass(frozen=True)
class Gaussian:
    centre: float
    width: float
    height: float
    floor: float
    r_squared: float = float("nan")

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.floor + self.height * np.exp(-0.5 * ((x - self.centre) / self.width) ** 2)


def fit_gaussian(x: np.ndarray, y: np.ndarray, centre: float) -> Gaussian:
    """The least-squares Gaussian that peaks at ``centre``, for a curve scaled from 0 to 1."""
    span, step = np.ptp(x), np.diff(np.sort(x)).min()
    bounds = ([step / 4, 0, -1], [2 * span, 2, 1])
    fits = [
        least_squares(lambda free: Gaussian(centre, *free)(x) - y, [start, 1, 0], bounds=bounds)
        for start in (max(step / 2, span / 10), span / 2)
    ]
    best = min(fits, key=lambda fit: fit.cost)
    width, height, floor = best.x
    return Gaussian(centre, width, height, floor, 1 - 2 * best.cost / (len(y) * y.var()))
