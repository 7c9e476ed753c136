"""DeWind's model of choosing the larger of two: P(right) = Φ(b0 + Σ b·log2 ratio)."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr, ndtr

#: Keeps the weights of a faultless observer finite, and moves others by next to nothing.
SHRINKAGE = 1e-4


def choice_weights(log_ratios: np.ndarray, chose_right: np.ndarray) -> np.ndarray:
    """The side bias b0 and then a weight per column of ``log_ratios``, shape (trials, features)."""
    signed = np.column_stack([np.ones(len(log_ratios)), log_ratios])
    signed *= np.where(chose_right, 1, -1)[:, None]

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margin = signed @ weights
        log_p = log_ndtr(margin)
        slope = np.exp(-0.5 * margin**2 - log_p) / np.sqrt(2 * np.pi)
        penalty = SHRINKAGE * weights
        return penalty @ weights - log_p.sum(), 2 * penalty - slope @ signed

    return minimize(cost, np.zeros(signed.shape[1]), jac=True, method="L-BFGS-B").x


def weber_fraction(weight: float) -> float:
    """From the weight of number. It is infinite if choices do not follow number."""
    return 1 / (np.sqrt(2) * weight) if weight > 0 else np.inf


def expected_accuracy(ratio: np.ndarray, weber: float) -> np.ndarray:
    return ndtr(np.abs(np.log2(ratio)) / (np.sqrt(2) * weber))
