"""A layer's sensitivities boiled down to what charts and tables need."""

import numpy as np

from numsense_core.runtime.store import Arrays
from numsense_core.stats.thresholds import STOPS

HISTOGRAM_EDGES = np.linspace(0, 1, 41)
#: Even in √R², which spreads out the range where chance and the thresholds lie.
DENSITY_EDGES = np.linspace(0, 1, 33) ** 2


def worst_confound(r_squared: np.ndarray, confounds: int) -> np.ndarray:
    """Each unit's largest confound R², from rows of target, confounds and extras; 0 if none."""
    return r_squared[1 : 1 + confounds].max(axis=0, initial=0)


def summarise(r_squared: np.ndarray, confounds: int) -> Arrays:
    """From the R² of the units that vary, shape (features, units).

    ``densities`` bins the target against the worst confound, and then against each other feature.
    """
    worst = worst_confound(r_squared, confounds)
    bins, side = len(HISTOGRAM_EDGES) - 1, len(DENSITY_EDGES) - 1
    rows = _bin(np.sqrt(r_squared[0]), side) * side
    pairs = (rows + _bin(np.sqrt(other), side) for other in (worst, *r_squared[1:]))
    return {
        "varying": np.array(r_squared.shape[1]),
        "selective": STOPS.count(r_squared[0], worst),
        "histograms": np.array([np.bincount(_bin(r2, bins), minlength=bins) for r2 in r_squared]),
        "densities": np.array(
            [np.bincount(p, minlength=side**2).reshape(side, side) for p in pairs]
        ),
    }


def _bin(shares: np.ndarray, bins: int) -> np.ndarray:
    return np.minimum((shares * bins).astype(np.int16), bins - 1)
