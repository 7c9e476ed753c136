"""The tests that separate number and ratio from their impostors, on a signal already formed."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from numsense_core.stats.inference import binomial_interval

PASSES, FAILS, TOO_FEW = "passes", "fails", "too few to tell"
PENDING = "not tested yet"
MARKS = {PASSES: "✓", FAILS: "✗", TOO_FEW: "?", PENDING: "…"}
#: A condition fails once its interval rules out this accuracy as well as failing to rule out 50%.
USEFUL_ACCURACY = 0.7
#: A ratio's exponent is 0, and a difference's is 1, or ½ for a difference of outlines.
RATIO_LIKE = 0.25
RESAMPLES = 500
#: A sample of this many pairs stands for them all when their images are resampled.
MOST_RESAMPLED = 20_000
#: No exponent is looked for beyond this.
STEEPEST = 3
_EXPONENTS = np.linspace(-STEEPEST, STEEPEST, 601)


def pair_accuracy(
    signal: np.ndarray, fewer: np.ndarray, more: np.ndarray
) -> tuple[float, float, float]:
    """The share of pairs whose signal is larger for the larger number, with a 95% interval.

    ``fewer`` and ``more`` index the stimuli. A tie counts a half. The interval is the exact one for
    as many pairs as share no image; where pairs do share images, resampling those can widen it.
    """
    if not len(fewer):
        return np.nan, 0, 1
    right = (1 + np.sign(signal[more] - signal[fewer])) / 2
    images = len(np.union1d(fewer, more))
    apart = min(len(np.unique(fewer)), len(np.unique(more)), images // 2)
    low, high = binomial_interval(right.mean() * apart, apart, 0.95)
    if images < 2 * len(fewer):
        rng, count = np.random.default_rng(0), len(signal)
        times = rng.multinomial(count, np.full(count, 1 / count), RESAMPLES)
        some = rng.permutation(len(right))[:MOST_RESAMPLED]
        weights = (each[fewer[some]] * each[more[some]] for each in times)
        shares = [np.average(right[some], weights=each) for each in weights if each.any()]
        low, high = min(low, np.quantile(shares, 0.025)), max(high, np.quantile(shares, 0.975))
    return float(right.mean()), float(low), float(high)


def overall(verdicts: Collection[str]) -> str:
    """Of tests that must all be passed."""
    return next((verdict for verdict in (FAILS, TOO_FEW) if verdict in verdicts), PASSES)


def conflict_verdict(low: np.ndarray, high: np.ndarray) -> str:
    """From the interval of each condition."""
    if (low > 0.5).all():
        return PASSES
    return FAILS if ((low <= 0.5) & (high < USEFUL_ACCURACY)).any() else TOO_FEW


@dataclass(frozen=True, eq=False)
class ScalingFit:
    """How a signal's slope on the log of the value grows with the scale: slope ∝ scaleᵉˣᵖᵒⁿᵉⁿᵗ."""

    scales: np.ndarray
    #: At each scale, then the ends of its 90% interval: shape (3, scales).
    slopes: np.ndarray
    #: With the ends of its 90% interval.
    exponent: tuple[float, float, float]
    #: Whether the mean slope is reliably above zero.
    rises: bool
    #: The signal's slope on the log of the scale, as a share of its slope on that of the value.
    drift: float

    @property
    def verdict(self) -> str:
        _, low, high = self.exponent
        if not self.rises or low > RATIO_LIKE or high < -RATIO_LIKE or abs(self.drift) > 0.5:
            return FAILS
        return PASSES if low > -RATIO_LIKE and high < RATIO_LIKE else TOO_FEW


def fit_scaling(signal: np.ndarray, values: np.ndarray, scales: np.ndarray) -> ScalingFit:
    """``signal`` has the shape (values, scales, images). Images are resampled within cells."""
    rng, images = np.random.default_rng(0), signal.shape[2]
    means = signal.mean(2)
    picks = rng.integers(images, size=(RESAMPLES, *signal.shape))
    # The root undoes the shrinking of the variance that resampling a few images brings.
    errors = np.take_along_axis(signal[None], picks, 3).mean(3) - means
    draws = np.concatenate([means[None], means + errors * np.sqrt(images / (images - 1))])

    slopes = slope(draws.swapaxes(1, 2), np.log(values))
    exponents = fit_power(slopes, scales)
    rises = bool(np.quantile(slopes[1:].mean(1), 0.05) > 0)
    return ScalingFit(
        scales,
        np.vstack([slopes[0], np.quantile(slopes[1:], [0.05, 0.95], axis=0)]),
        (exponents[0], *np.quantile(exponents[1:], [0.05, 0.95])),
        rises,
        slope(means.mean(0), np.log(scales)) / slopes[0].mean() if rises else np.nan,
    )


def fit_power(draws: np.ndarray, x: np.ndarray) -> np.ndarray:
    """For each row, the p of the best fit by a positive multiple of xᵖ.

    The rows after the first are resampled ones, and their spread weights the least squares.
    """
    noise = draws[1:].std(0)
    # No point may count ten times another.
    weights = 1 / np.maximum(noise, noise.max() / 3) if noise.any() else np.ones(len(x))
    curves = weights * x ** _EXPONENTS[:, None]
    curves /= np.linalg.norm(curves, axis=1, keepdims=True)
    return _EXPONENTS[((weights * draws) @ curves.T).argmax(1)]


def slope(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    return y @ (x - x.mean()) / (len(x) * x.var())
