"""DeWind's model of choosing the larger of two: P(right) = Φ(b0 + Σ b·log2 ratio)."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import log_ndtr, ndtr

#: Keeps the weights of a faultless observer finite, and moves others by next to nothing.
SHRINKAGE = 1e-4
#: Log likelihood that the target must add before choices are said to follow it: p = .05.
RELIABLE = 1.92
#: Standard errors in half an interval. Right answers must also outnumber wrong ones by as many.
Z = 1.96
#: If doubling the target's weight costs less log likelihood than this, no error holds it down.
FLAT = 0.1
#: A bound is where the choices become 20 times less likely.
BOUND = np.log(20)


@dataclass(frozen=True, eq=False)
class ChoiceFit:
    #: A weight per feature, per doubling. They are NaN if too few errors were made to set them.
    weights: np.ndarray
    #: For each trial, the probability of choosing the right. NaN without a Weber fraction.
    right: np.ndarray
    #: The weights' standard errors.
    errors: np.ndarray
    #: The Weber fraction, or NaN if the choices cannot support one.
    weber: float = np.nan
    #: If that is for lack of errors, what it is under, with 95% confidence.
    weber_bound: float = np.nan

    @property
    def weber_interval(self) -> tuple[float, float]:
        """At 95%, and even on a log scale, on which the fraction's errors are nearer to normal."""
        if np.isnan(self.weber):
            return np.nan, np.nan
        factor = np.exp(Z * self.errors[0] / self.weights[0])
        return self.weber / factor, self.weber * factor


def fit_choices(
    log_ratios: np.ndarray, chose_right: np.ndarray, stimuli: np.ndarray | None = None
) -> ChoiceFit:
    """``log_ratios`` has the shape (trials, features), with the target first.

    ``chose_right`` is 1, 0 or, for a tie, one half. If trials share their stimuli, give each
    trial's two as ``stimuli``, shape (trials, 2). They are then worth one trial a stimulus.
    """
    design = np.column_stack([log_ratios, np.ones(len(log_ratios))])
    right, nothing = chose_right.astype(float), np.full(len(design), np.nan)
    worth = 1 if stimuli is None else min(1, len(np.unique(stimuli)) / len(design))
    weights, least = _probit(design, right, 0)
    errors = _standard_errors(design, right, weights, stimuli)[:-1]

    def loss(weight: float) -> float:
        """The log likelihood given up by holding the target's weight at this value."""
        return _probit(design[:, 1:], right, weight * design[:, 0])[1] - least

    # An observer who nearly always picks one side can have a reliable weight, and be at chance.
    lead = np.mean(np.sign(design[:, 0]) * (2 * right - 1)) * np.sqrt(worth * len(design))
    if lead < Z or weights[0] <= 0 or worth * loss(0) < RELIABLE:
        return ChoiceFit(weights[:-1], nothing, errors)
    if loss(2 * weights[0]) > FLAT:
        return ChoiceFit(weights[:-1], ndtr(design @ weights), errors, _weber(weights[0]))
    unknown = np.full(log_ratios.shape[1], np.nan)
    if worth * loss(0) <= BOUND:
        return ChoiceFit(unknown, nothing, unknown)
    lowest = brentq(lambda weight: worth * loss(weight) - BOUND, 0, weights[0], rtol=1e-4)
    return ChoiceFit(unknown, nothing, unknown, weber_bound=_weber(lowest))


def _probit(
    design: np.ndarray, right: np.ndarray, offset: np.ndarray | float
) -> tuple[np.ndarray, float]:
    """The likeliest weights, and their negative log likelihood."""

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margin = design @ weights + offset
        log_right, log_left = log_ndtr(margin), log_ndtr(-margin)
        log_density = -0.5 * (margin**2 + np.log(2 * np.pi))
        slope = right * np.exp(log_density - log_right)
        slope -= (1 - right) * np.exp(log_density - log_left)
        likelihood = right @ log_right + (1 - right) @ log_left
        penalty = SHRINKAGE * weights
        return penalty @ weights - likelihood, 2 * penalty - slope @ design

    best = minimize(cost, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B")
    return best.x, best.fun - SHRINKAGE * best.x @ best.x


def _standard_errors(
    design: np.ndarray, right: np.ndarray, weights: np.ndarray, stimuli: np.ndarray | None
) -> np.ndarray:
    """From the likelihood's curvature or, if it is larger, the sandwich that lets any two trials
    with a stimulus in common be correlated."""
    margin = design @ weights
    log_density = -0.5 * (margin**2 + np.log(2 * np.pi))
    up, down = (np.exp(log_density - log_ndtr(side * margin)) for side in (1, -1))
    curvature = right * up * (up + margin) + (1 - right) * down * (down - margin)
    ridge = 2 * SHRINKAGE * np.eye(len(weights))
    plain = np.linalg.inv(design.T @ (curvature[:, None] * design) + ridge)
    if stimuli is None:
        return np.sqrt(np.diag(plain))
    scores = (right * up - (1 - right) * down)[:, None] * design
    by_stimulus = np.zeros((stimuli.max() + 1, len(weights)))
    for side in stimuli.T:
        np.add.at(by_stimulus, side, scores)
    shared = plain @ (by_stimulus.T @ by_stimulus - scores.T @ scores) @ plain
    return np.sqrt(np.maximum(np.diag(plain), np.diag(shared)))


def _weber(weight: float) -> float:
    return 1 / (np.sqrt(2) * weight)
