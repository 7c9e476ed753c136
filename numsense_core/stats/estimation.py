"""What a readout's estimates say about its sense of number: their precision, and their bias."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from numsense_core.stats.verdicts import FAILS, PASSES, RESAMPLES, TOO_FEW, fit_power, slope

#: An estimate with the ends of its interval.
Interval = tuple[float, float, float]
UNKNOWN: Interval = (np.nan,) * 3

#: Weber's law has the exponent 1, Poisson noise has ½, and a constant spread has 0.
WEBER_LIKE = 0.25
#: With a smaller Weber fraction, a readout tells 32 from 33, and so is counting.
EXACT = 0.02
#: A bias that is surely smaller than this is no illusion.
NEGLIGIBLE = 0.05
#: An interval that reaches this many doublings each way says nothing.
WIDEST = 2


@dataclass(frozen=True, eq=False)
class Precision:
    #: The Weber fraction between each number and the next, shape (3, steps), at 95%.
    steps: np.ndarray
    #: Over the whole range, at 95%. It is unknown unless the estimates reliably rise.
    weber: Interval
    #: The power of number with which the just noticeable difference grows, at 90%.
    exponent: Interval

    @property
    def is_exact(self) -> bool:
        return self.weber[2] < EXACT

    @property
    def verdict(self) -> str:
        """On Weber's law."""
        _, low, high = np.subtract(self.exponent, 1)
        if np.isnan(low) or low > WEBER_LIKE or high < -WEBER_LIKE:
            return FAILS
        return PASSES if low > -WEBER_LIKE and high < WEBER_LIKE else TOO_FEW


def fit_precision(numbers: np.ndarray, estimates: Sequence[np.ndarray]) -> Precision:
    """From the estimates of each of some ascending numbers, on any scale.

    Neighbouring numbers are d′ apart: the difference of their means over their pooled spread. That
    is the same on any smooth scale, so training the readout on logs does not build the law in. The
    Weber fraction is doublings per d′. Images are resampled within each number.
    """
    rng, doublings = np.random.default_rng(0), np.diff(np.log2(numbers))
    draws = [np.vstack([each, rng.choice(each, (RESAMPLES, len(each)))]) for each in estimates]
    means = np.column_stack([each.mean(1) for each in draws])
    variances = np.column_stack([each.var(1, ddof=1) for each in draws])
    spread = np.sqrt((variances[:, 1:] + variances[:, :-1]) / 2)
    apart = np.diff(means) / np.maximum(spread, 1e-4 * np.ptp(means) + 1e-12)
    sizes = np.array(list(map(len, estimates)))
    apart *= 1 - 3 / (4 * (sizes[1:] + sizes[:-1]) - 9)  # Hedges's correction for few images.
    sharpness, overall = apart / doublings, apart.sum(1) / doublings.sum()
    with np.errstate(divide="ignore"):
        steps = 1 / _interval(sharpness, 0.95)[[0, 2, 1]].clip(0)
    if not (whole := _interval(overall, 0.95))[1] > 0:
        return Precision(steps, UNKNOWN, UNKNOWN)
    weber = tuple(1 / whole[[0, 2, 1]])
    if weber[2] < EXACT:
        return Precision(steps, weber, UNKNOWN)
    powers = fit_power(sharpness, np.sqrt(numbers[1:] * numbers[:-1]))
    return Precision(steps, weber, tuple(_interval(1 - powers, 0.9)))


def _interval(draws: np.ndarray, confidence: float) -> np.ndarray:
    """The first draw, which is the estimate, and its interval from the others.

    Resampling shrinks a spread, and so shifts those draws. They are centred on the estimate.
    """
    tail = (1 - confidence) / 2
    middle, *ends = np.quantile(draws[1:], [0.5, tail, 1 - tail], axis=0)
    return draws[0] + np.array([middle, *ends]) - middle


def fit_bias(numbers: np.ndarray, estimates: np.ndarray) -> Interval:
    """The share by which a control needs more items to look like its illusory twin, at 95%.

    ``estimates`` are logs, of shape (readouts, numbers, control and illusion, pairs). Estimates
    shrink towards their mean, so the pairs' mean difference is divided by the controls' slope on
    log number. The interval is Fieller's for that ratio. Its variance is that over the pairs, plus
    the jackknife's over the readouts, each of which was trained without one fold of the images.
    It is unknown unless the slope is reliably positive, and steep enough to bound the bias.
    """
    from scipy.special import stdtrit

    logs, readouts, pairs = np.log2(numbers), len(estimates), estimates[0, :, 0].size
    differences, controls = estimates[:, :, 1] - estimates[:, :, 0], estimates[:, :, 0].mean(0)
    shift, gain = differences.mean(), slope(controls.mean(1), logs)
    # What each pair adds to the shift and to the gain. Their spreads may change with number.
    to_shift = differences.mean(0) - shift
    leverage = (logs - logs.mean())[:, None] / logs.var()
    to_gain = leverage * (controls - controls.mean(1, keepdims=True))
    (of_pairs, shared), (_, of_gain) = (
        np.cov(to_shift.ravel(), to_gain.ravel(), ddof=len(logs)) / pairs
    )
    of_training = (readouts - 1) * differences.mean((1, 2)).var()
    of_shift = of_pairs + of_training + 1e-18

    # Satterthwaite's degrees of freedom.
    unsure = of_pairs**2 / (pairs - 1) + of_training**2 / max(1, readouts - 1)
    t2 = stdtrit(min(pairs - 2, of_shift**2 / (unsure + 1e-40)), 0.975) ** 2
    if gain <= 0 or (room := gain**2 - t2 * of_gain) <= 0:
        return UNKNOWN
    middle = (shift * gain - t2 * shared) / room
    half = np.sqrt(max(0, middle**2 - (shift**2 - t2 * of_shift) / room))
    doublings = np.array([shift / gain, middle - half, middle + half])
    return tuple((np.exp2(doublings) - 1).round(6)) if half < WIDEST else UNKNOWN


def bias_verdict(bias: Interval, in_people: int) -> str:
    """Whether it has the illusion, whose sign in people is given."""
    low, high = sorted(in_people * end for end in bias[1:])
    if high < NEGLIGIBLE:
        return FAILS
    return PASSES if low > 0 else TOO_FEW
