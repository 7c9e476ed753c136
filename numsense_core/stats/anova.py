"""The two-way ANOVA criterion of Nasr, Viswanathan & Nieder (2019), from R² alone."""

import numpy as np
from scipy.special import fdtri

ALPHA = 0.01


def number_selective(
    number: np.ndarray, sets: np.ndarray, conditions: np.ndarray, shape: tuple[int, int, int]
) -> np.ndarray:
    """Units with an effect of number, and none of set or of their interaction, at p = .01.

    The arrays hold each unit's R² for number, for set and for their combinations, in a balanced
    design whose ``shape`` is (numbers, sets, repeats).
    """
    numbers, kinds, repeats = shape
    error_freedom = numbers * kinds * (repeats - 1)
    error = np.maximum(1 - conditions, 1e-6) / error_freedom

    def significant(explained: np.ndarray, freedom: int) -> np.ndarray:
        return explained / freedom > fdtri(freedom, error_freedom, 1 - ALPHA) * error

    return (
        significant(number, numbers - 1)
        & ~significant(sets, kinds - 1)
        & ~significant(conditions - number - sets, (numbers - 1) * (kinds - 1))
    )
