"""The regressions that a set of labels calls for, and the shuffles that test them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.stats.conditional import Chain
from numsense_core.stats.labels import (
    Labels,
    basis,
    cell_codes,
    contrasts,
    is_continuous,
    level_codes,
    read_labels,
    regressors,
    require_fittable,
)
from numsense_core.stats.shuffles import generator, require_count, shuffles
from numsense_core.text import phrases

#: With fewer distinct shuffles, no p could reach .05.
FEWEST_SHUFFLES = 20
#: The share of the target's variation that the confounds must leave unexplained.
LEAST_UNIQUE = 0.05
FEWEST_RESIDUALS = 5
#: Once this share of pure-noise units passes the threshold, a count cannot rise above chance.
SATURATED = 0.95
#: Permutations × stimuli × levels, which bounds the memory that the shuffles take.
MOST_SHUFFLED = 2 * 10**8


@dataclass(frozen=True, eq=False)
class Regression:
    """Orthonormal bases, shape (stimuli, degrees of freedom), for a target and its confounds.

    When no feature is continuous and every cell holds the target's levels in the same proportions,
    the set is balanced and a sensitivity is a plain R². Otherwise it is a partial R², given all the
    other features, and each basis spans what its feature adds to those.
    """

    #: Each stimulus's level of the target.
    levels: np.ndarray
    #: Stimuli trade labels only within these.
    cells: np.ndarray
    target: np.ndarray
    confounds: tuple[np.ndarray, ...]
    #: For an unbalanced set: the regressors of the target and of each confound, and their span.
    regressors: tuple[np.ndarray, ...] = ()
    full: np.ndarray | None = None
    #: Draws the shuffles, if a continuous confound makes some likelier than others.
    chain: Chain | None = None
    #: Why these labels allow no valid p, if they do not.
    refusal: str = ""

    @property
    def balanced(self) -> bool:
        return self.full is None

    def chance(self, feature: np.ndarray) -> float:
        """The mean sensitivity of a unit that responds with noise."""
        others = 0 if self.full is None else self.full.shape[1] - feature.shape[1]
        return feature.shape[1] / (len(feature) - 1 - others)

    def refusal_at(self, threshold: float) -> str:
        """Why there is no p at this threshold for the target, if there is none."""
        if self.refusal or (chance := self.chance(self.target)) <= threshold:
            return self.refusal
        from scipy.special import betaincc

        freedom = self.target.shape[1]
        if betaincc(freedom / 2, freedom * (1 / chance - 1) / 2, threshold) < SATURATED:
            return ""
        return (
            f"With these labels, noise alone has an R² of about {chance:.2f}, so nearly every unit "
            f"passes {threshold:g}. Raise the threshold above that, or add stimuli at each level."
        )

    def require_room(self, permutations: int) -> None:
        """Refuse, before any work, more shuffles than memory holds."""
        require_count(permutations)
        stimuli, freedom = (self.target if self.full is None else self.full).shape
        if permutations * (per_shuffle := stimuli * (freedom + 1)) > MOST_SHUFFLED:
            raise InputError(
                f"{permutations:,} permutations of {stimuli:,} stimuli do not fit in memory. "
                f"Use fewer stimuli, or at most {MOST_SHUFFLED // per_shuffle:,} permutations."
            )

    def shuffles(self, count: int, seed: int) -> np.ndarray:
        """For each draw, whose target each stimulus takes: shape (count, stimuli)."""
        if self.chain is None:
            return shuffles(self.cells, self.levels, count, seed)
        return self.chain.draw(count, generator(seed))


def count_shuffles(cells: np.ndarray, levels: np.ndarray) -> int:
    """The different ways to deal the levels within cells, counted up to a billion."""
    alike = np.bincount(cell_codes([cells, levels], len(cells)))
    ways = sum(map(math.lgamma, np.bincount(cells) + 1)) - sum(map(math.lgamma, alike + 1))
    return round(math.exp(min(ways, math.log(1e9))))


def regress(
    target: Labels,
    confounds: Mapping[str, Labels] | None,
    within: Mapping[str, Labels] | None = None,
) -> Regression:
    """Plan the regressions. The target is shuffled within the confounds, and any more factors."""
    goal = read_labels(target, "the target")
    others = _read_features(confounds, len(goal))
    strata = list((others | _read_features(within, len(goal))).values())
    if len(np.unique(goal)) < 2:
        raise InputError("The target is the same for every stimulus. It needs two levels or more.")
    features = [goal, *others.values()]
    require_fittable(features)

    levels, joint = level_codes(goal), cell_codes(strata, len(goal))
    columns, crossed = tuple(map(regressors, features)), _crossed(levels, joint)
    if crossed and not any(map(is_continuous, features)) and len(goal) >= 2 * (levels.max() + 1):
        own, *rest = map(basis, columns)
        return Regression(levels, joint, own, tuple(rest), refusal=_too_few_shuffles(joint, levels))

    own, *rest = (basis(c, columns[:i] + columns[i + 1 :]) for i, c in enumerate(columns))
    full = basis(np.column_stack(columns))
    _require_separable(own, dict(zip(others, rest, strict=True)), columns, full)
    chain = None
    if not crossed and (continuous := [labels for labels in strata if is_continuous(labels)]):
        discrete = [labels for labels in strata if not is_continuous(labels)]
        chain = Chain.of(goal, continuous, discrete, cell_codes(discrete, len(goal)))
        joint = chain.cells
    refusal = _determined(goal, others) or _held_fast(chain) or _too_few_shuffles(joint, levels)
    return Regression(levels, joint, own, tuple(rest), columns, full, chain, refusal)


def _read_features(features: Mapping[str, Labels] | None, count: int) -> dict[str, np.ndarray]:
    if features is None:
        return {}
    if not isinstance(features, Mapping | pd.DataFrame):
        raise InputError("Give the confounds by name, such as {'size': sizes}, or {} for none.")
    found = {str(name): read_labels(labels, str(name)) for name, labels in features.items()}
    for name, labels in found.items():
        if len(labels) != count:
            raise InputError(f"{name} has {len(labels)} labels and the target has {count}.")
    return found


def _crossed(levels: np.ndarray, cells: np.ndarray) -> bool:
    """Whether every cell holds the levels in the same proportions."""
    pairs = cell_codes([cells, levels], len(cells))
    together, in_cell, at_level = (np.bincount(codes)[codes] for codes in (pairs, cells, levels))
    return bool((together * len(cells) == in_cell * at_level).all())


def _require_separable(
    target: np.ndarray,
    confounds: dict[str, np.ndarray],
    columns: tuple[np.ndarray, ...],
    full: np.ndarray,
) -> None:
    """Refuse labels for which not even a sensitivity can be measured."""
    count, freedom = full.shape
    if count - 1 - freedom < FEWEST_RESIDUALS:
        raise InputError(
            f"{count} stimuli are too few for a target and confounds with {freedom} degrees "
            "of freedom. Add stimuli, or use fewer confounds or levels."
        )
    if not target.size:
        raise InputError(_inseparable(list(confounds), 1))
    for (name, own), raw in zip(confounds.items(), columns[1:], strict=True):
        if basis(raw).size and not own.size:
            raise InputError(f"{name} follows entirely from the other features. Drop it.")


def _determined(goal: np.ndarray, confounds: dict[str, np.ndarray]) -> str:
    """Logs are tried too, since number is exactly total area over the area of an item."""

    def logs(*features: np.ndarray) -> list[np.ndarray]:
        return [np.log(v) for v in features if v.dtype.kind == "f" and v.min() > 0]

    terms = [*map(regressors, confounds.values()), *logs(*confounds.values())]
    known = basis(np.column_stack([np.ones(len(goal)), *terms]))
    scales = map(contrasts, [goal, *logs(goal)])
    explained = max(np.square(known.T @ values).sum() / values.shape[1] for values in scales)
    return _inseparable(list(confounds), explained) if 1 - explained < LEAST_UNIQUE else ""


def _inseparable(confounds: list[str], explained: float) -> str:
    names = phrases(confounds)
    return (
        f"This set cannot separate the target from {names}, which account for "
        f"{explained:.0%} of it. Add stimuli in which they differ, or drop a confound."
    )


def _held_fast(chain: Chain | None) -> str:
    """With more covariances to keep than there are stimuli, the labels can hardly move."""
    if chain is None or len(chain.cells) > chain.lead.size:
        return ""
    return (
        f"{len(chain.cells)} stimuli are too few to shuffle the target and keep its relation to "
        f"these continuous confounds. Use over {chain.lead.size}, or fewer confounds."
    )


def _too_few_shuffles(cells: np.ndarray, levels: np.ndarray) -> str:
    if (ways := count_shuffles(cells, levels)) >= FEWEST_SHUFFLES:
        return ""
    return (
        f"These labels allow only {ways} different shuffles, too few for a p value. Add stimuli "
        "that share their confounds and differ in the target."
    )
