"""From observed and shuffled counts to p values."""

from dataclasses import dataclass, replace

import numpy as np

from numsense_core.errors import InputError
from numsense_core.text import ALPHA

CONFIDENCE = 0.99


@dataclass(frozen=True, eq=False)
class PermutationResult:
    """Counts of selective units, under the null hypothesis that no unit responds to the target
    once the confounds are given."""

    #: With the true labels.
    observed: int
    #: With each shuffle, shape (permutations,).
    null: np.ndarray
    units: int
    #: Why no valid test exists, if none does. ``null`` is then empty, and asking for p raises.
    refusal: str = ""

    @property
    def proportion(self) -> float:
        return self.observed / self.units

    @property
    def p(self) -> float:
        """The true labels count as a draw and ties count against them, so it is never 0."""
        return (1 + self._as_large) / (1 + len(self.null))

    @property
    def interval(self) -> tuple[float, float]:
        """The 99% Clopper–Pearson interval of the p that endless shuffling would give."""
        return binomial_interval(self._as_large, len(self.null), CONFIDENCE)

    def could_pass(self, most: int) -> bool:
        """Whether even the ``most`` units that could be selected would beat the shuffles."""
        return replace(self, observed=most).p <= ALPHA

    @property
    def _as_large(self) -> int:
        if self.refusal:
            raise InputError(f"There is no p. {self.refusal}")
        return int(np.count_nonzero(self.null >= self.observed))

    def __repr__(self) -> str:
        test = self.refusal and f"refusal={self.refusal!r}"
        test = test or f"null median={np.median(self.null):g}, p={self.p:.4g}"
        return f"PermutationResult(observed={self.observed} of {self.units} units, {test})"


def binomial_interval(successes: float, trials: int, confidence: float) -> tuple[float, float]:
    """The exact (Clopper–Pearson) interval."""
    from scipy.special import betaincinv

    tail, failures = (1 - confidence) / 2, trials - successes
    low = betaincinv(successes, failures + 1, tail) if successes else 0
    high = betaincinv(successes + 1, failures, 1 - tail) if failures else 1
    return float(low), float(high)


def median_interval(values: np.ndarray) -> tuple[float, float, float]:
    """With the sign test's 95% interval, which is endless for under six values."""
    from scipy.special import bdtr

    ordered, count = np.sort(values), len(values)
    beyond = int((bdtr(np.arange(count), count, 0.5) <= 0.025).sum())
    low, high = (ordered[beyond - 1], ordered[-beyond]) if beyond else (-np.inf, np.inf)
    return float(np.median(ordered)), low, high


def adjusted_p(results: list[PermutationResult]) -> np.ndarray:
    """Westfall and Young's single-step min-p, across tests that share their shuffles."""
    counts = [np.append(result.observed, result.null) for result in results]
    as_large = np.array([len(row) - np.searchsorted(np.sort(row), row) for row in counts])
    return (as_large.min(axis=0) <= as_large[:, :1]).mean(axis=1)
