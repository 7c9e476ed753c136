"""Labels and responses for which the truth is known. The tests use these too."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import norm, rankdata

from numsense_core import permutation_test

#: Targets, from the confounds' scaled sum, the confounds, and standard normal noise.
TARGETS = {
    "5 levels": lambda z, _, e: np.clip(np.round(0.7 * z + 1.2 * e), -2, 2),
    "continuous": lambda z, _, e: 0.5 * z + 0.87 * e,
    "r = 0.85": lambda z, _, e: 0.85 * z + 0.53 * e,
    "skewed": lambda z, _, e: np.exp(0.5 * z + 0.87 * e),
    "uneven spread": lambda z, _, e: 0.5 * z + e * np.exp(0.6 * z),
    "interaction": lambda _, each, e: each[:, 0] * each[:, -1] + 0.7 * e,
    "3 names": lambda z, _, e: np.array(["b", "c", "a"])[np.digitize(0.6 * z + e, [-0.5, 0.5])],
}

#: Units that do not depend on the target, from the same sum, the first and the last confound's
#: product, and noise of shape (stimuli, units).
UNITS = {
    "noise": lambda z, _, e: e,
    "sparse": lambda z, _, e: np.maximum(e - 1.5, 0),
    "counts": lambda z, _, e: np.floor(np.exp(0.3 * z + 0.8 * e)),
    "heavy tails": lambda z, _, e: e / (np.abs(np.roll(e, 1, axis=1)) + 0.01),
    "weak cue": lambda z, _, e: e + 0.2 * z,
    "rectified cue": lambda z, _, e: np.maximum(0.5 * z + e - 1, 0),
    "uneven variance": lambda z, _, e: e * np.exp(0.7 * z),
    "product": lambda _, product, e: e + 0.25 * product,
}
#: One unit in twenty follows the target, as strongly as its noise.
PLANTED = "planted"


@dataclass(frozen=True)
class Case:
    stimuli: int
    confounds: int
    target: str
    #: Whether the last confound has two levels, as congruent and incongruent trials do.
    two_levels: bool = False

    def p_values(self, kinds, runs, units, permutations):
        """Shape (runs, kinds); NaN where the p is refused."""
        rng = np.random.default_rng([self.stimuli, self.confounds, *self.target.encode()])
        return np.array([self._run(kinds, units, permutations, rng) for _ in range(runs)])

    def _run(self, kinds, units, permutations, rng):
        each = rng.normal(size=(self.stimuli, self.confounds))
        if self.two_levels:
            each[:, -1] = np.sign(each[:, -1])
        z = each.sum(1) / np.sqrt(self.confounds)
        target = TARGETS[self.target](z, each, rng.normal(size=self.stimuli))
        noise = rng.standard_normal((self.stimuli, units), np.float32)
        cues, found = np.float32([z, each[:, 0] * each[:, -1]])[..., None], []
        for kind in kinds:
            responses = planted(target, noise) if kind == PLANTED else UNITS[kind](*cues, noise)
            found.append(p_value(responses, target, each, permutations, rng))
        return found


def planted(target, noise):
    responses, codes = noise.copy(), np.unique(target, return_inverse=True)[1]
    responses[:, ::20] += norm.ppf((rankdata(codes) - 0.5) / len(codes))[:, None]
    return responses


def p_value(responses, target, confounds, permutations, rng):
    """Past 125 stimuli the thresholds fall as chance does, or no unit would ever pass them."""
    scale = min(1, 125 / len(target))
    test = permutation_test(
        responses,
        target,
        {f"confound {n}": labels for n, labels in enumerate(confounds.T)},
        threshold=0.1 * scale,
        confound_threshold=0.05 * scale,
        permutations=permutations,
        seed=int(rng.integers(2**32)),
    )
    return np.nan if test.refusal else test.p
