"""From labels to levels, and from levels to regressors."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from numsense_core.errors import InputError

Labels: TypeAlias = Sequence[Any] | np.ndarray | pd.Series

#: A continuous feature is fitted by a natural cubic spline with this many knots at its quantiles,
#: which gives it the freedom of the paper's five levels.
KNOTS = 5
#: A readout is trained this many times, each without one part of the stimuli.
FOLDS = 5
#: Stimuli × regressors, which bounds the time and memory that planning a regression takes.
MOST_FITTED = 10**7


def read_labels(labels: Labels, name: str = "labels") -> np.ndarray:
    """Labels as floats if all are numbers (``"2/10"`` is one), otherwise as text."""
    values = np.asarray(labels, dtype=object)
    if values.ndim != 1:
        raise InputError(f"Give one label per stimulus: {name} has shape {values.shape}.")
    if (missing := np.flatnonzero(pd.isna(values) | np.ma.getmask(labels))).size:
        raise InputError(f"Stimulus {missing[0]} has no label in {name}. Label or remove it.")
    try:
        numbers = [float(Fraction(v) if isinstance(v, str) else v) for v in values]
    except (ValueError, TypeError, ZeroDivisionError):
        return np.array([str(value) for value in values])
    if (endless := np.flatnonzero(~np.isfinite(numbers))).size:
        raise InputError(f"Stimulus {endless[0]} has an infinite label in {name}. Correct it.")
    # Twelve digits, so that 0.1 + 0.2 is the level 0.3.
    return np.array([float(f"{number:.12g}") for number in numbers])


def level_codes(labels: np.ndarray) -> np.ndarray:
    """Each stimulus's level, numbered from 0 in ascending order."""
    return np.unique(labels, return_inverse=True)[1]


def cell_codes(factors: Sequence[np.ndarray], count: int) -> np.ndarray:
    """One code per combination of the factors' levels."""
    cells = np.zeros(count, int)
    for factor in factors:
        cells = level_codes(cells * count + level_codes(factor))
    return cells


def is_continuous(labels: np.ndarray) -> bool:
    """Numbers with over five levels and, on average, fewer than four stimuli at each."""
    return labels.dtype.kind == "f" and len(np.unique(labels)) > max(KNOTS, len(labels) / 4)


def regressors(labels: np.ndarray) -> np.ndarray:
    """A spline for a continuous feature, and otherwise dummies."""
    return (spline if is_continuous(labels) else dummies)(labels)


def require_fittable(features: Sequence[np.ndarray]) -> None:
    """Refuse, before they are built, more regressors than can be fitted."""
    width = sum(KNOTS if is_continuous(labels) else len(np.unique(labels)) for labels in features)
    if len(features[0]) * width > MOST_FITTED:
        raise InputError(
            f"{len(features[0]):,} stimuli × {width:,} levels is over the limit of "
            f"{MOST_FITTED:,}. Use fewer stimuli, or features with fewer levels."
        )


def contrasts(labels: np.ndarray) -> np.ndarray:
    """Orthonormal columns: one for a number, and for text one less than it has levels."""
    return basis(labels[:, None] / np.ptp(labels) if labels.dtype.kind == "f" else dummies(labels))


def dummies(labels: np.ndarray) -> np.ndarray:
    """Shape (stimuli, levels)."""
    codes = level_codes(labels)
    return (codes[:, None] == np.arange(codes.max() + 1)).astype(float)


def spline(labels: np.ndarray) -> np.ndarray:
    """Shape (stimuli, knots)."""
    from scipy.interpolate import CubicSpline

    knots = np.quantile(np.unique(labels), np.linspace(0, 1, KNOTS))
    return CubicSpline(knots, np.eye(KNOTS), bc_type="natural")(labels)


def basis(regressors: np.ndarray, given: Sequence[np.ndarray] = ()) -> np.ndarray:
    """Orthonormal columns for what the regressors add to the mean and to those ``given``.

    A centred response of unit length, z, has R² = |basisᵀ z|².
    """
    known = _span(np.column_stack([np.ones(len(regressors)), *given]))
    return _span(regressors - known @ (known.T @ regressors))


def _span(columns: np.ndarray) -> np.ndarray:
    directions, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return directions[:, lengths > 1e-8]
