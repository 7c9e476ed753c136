"""The regressions that a set of labels calls for."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from numsense_core.errors import InputError
from numsense_core.stats.labels import (
    Labels,
    basis,
    cell_codes,
    dummies,
    is_continuous,
    level_codes,
    read_labels,
    spline,
)

#: With fewer distinct shuffles, no p could reach .05.
FEWEST_SHUFFLES = 20
#: The share of the target's variation that the confounds must leave unexplained.
LEAST_UNIQUE = 0.05
FEWEST_RESIDUALS = 5


@dataclass(frozen=True, eq=False)
class Regression:
    """Orthonormal bases, shape (stimuli, degrees of freedom), for a target and its confounds.

    When every cell holds the target's levels in the same proportions, the set is balanced and a
    sensitivity is a plain R². Otherwise it is a partial R², given all the other features.
    """

    #: Each stimulus's level of the target.
    levels: np.ndarray
    #: Stimuli trade labels only within these.
    cells: np.ndarray
    target: np.ndarray
    confounds: tuple[np.ndarray, ...]
    #: For an unbalanced set: all the confounds together, and those with the target.
    nuisance: np.ndarray | None = None
    full: np.ndarray | None = None

    @property
    def balanced(self) -> bool:
        return self.full is None

    def chance(self, feature: np.ndarray) -> float:
        """The mean sensitivity of a unit that responds with noise."""
        others = 0 if self.full is None else self.full.shape[1] - feature.shape[1]
        return feature.shape[1] / (len(feature) - 1 - others)

    def require_shuffles(self) -> None:
        """Refuse labels that can hardly be rearranged."""
        if (ways := count_shuffles(self.cells, self.levels)) < FEWEST_SHUFFLES:
            raise InputError(
                f"These labels allow only {ways} different shuffles, too few for a "
                "p value. Add stimuli that share their confounds and differ in the target."
            )


def count_shuffles(cells: np.ndarray, levels: np.ndarray) -> int:
    """The different ways to deal the levels within cells, counted up to a billion."""
    alike = np.bincount(cell_codes([cells, levels], len(cells)))
    ways = sum(map(math.lgamma, np.bincount(cells) + 1)) - sum(map(math.lgamma, alike + 1))
    return round(math.exp(min(ways, math.log(1e9))))


def regress(
    target: Labels, confounds: Mapping[str, Labels], cells: Mapping[str, Labels] | None = None
) -> Regression:
    """Plan the regressions. ``cells`` are the factors to shuffle within: by default, confounds."""
    goal = read_labels(target, "the target")
    others = {name: read_labels(labels, name) for name, labels in confounds.items()}
    strata = others if cells is None else {n: read_labels(v, n) for n, v in cells.items()}
    for name, labels in (others | strata).items():
        if len(labels) != len(goal):
            raise InputError(f"{name} has {len(labels)} labels and the target has {len(goal)}.")
    if len(np.unique(goal)) < 2:
        raise InputError("The target is the same for every stimulus. It needs two levels or more.")

    levels, joint = level_codes(goal), cell_codes(list(strata.values()), len(goal))
    if _balanced(levels, joint):
        bases = tuple(basis(dummies(labels)) for labels in others.values())
        return Regression(levels, joint, basis(dummies(goal)), bases)
    return _partial(goal, others)


def _balanced(levels: np.ndarray, cells: np.ndarray) -> bool:
    table = dummies(cells).T @ dummies(levels)
    expected = np.outer(table.sum(1), table.sum(0)) / len(levels)
    return np.allclose(table, expected) and (len(table) > 1 or len(levels) >= 2 * table.shape[1])


def _partial(goal: np.ndarray, others: dict[str, np.ndarray]) -> Regression:
    count = len(goal)
    columns = [(spline if is_continuous(v) else dummies)(v) for v in (goal, *others.values())]
    unique = [basis(own, columns[:i] + columns[i + 1 :]) for i, own in enumerate(columns)]
    nuisance = basis(np.column_stack([np.ones(count), *columns[1:]]))
    full = basis(np.column_stack(columns))

    if count - 1 - full.shape[1] < FEWEST_RESIDUALS:
        raise InputError(
            f"{count} stimuli are too few for a target and confounds with {full.shape[1]} degrees "
            "of freedom. Add stimuli, or use fewer confounds or levels."
        )
    contrasts = basis(goal[:, None] / np.ptp(goal) if goal.dtype.kind == "f" else columns[0])
    explained = np.square(nuisance.T @ contrasts).sum() / contrasts.shape[1]
    if not unique[0].size or 1 - explained < LEAST_UNIQUE:
        raise InputError(
            f"This set cannot separate the target from {' and '.join(others)}, which account for "
            f"{explained:.0%} of it. Add stimuli in which they differ, or drop a confound."
        )
    for name, own, raw in zip(others, unique[1:], columns[1:], strict=True):
        if basis(raw).size and not own.size:
            raise InputError(f"{name} follows entirely from the other features. Drop it.")
    discrete = [labels for labels in others.values() if not is_continuous(labels)]
    cells = cell_codes(discrete, count)
    return Regression(level_codes(goal), cells, unique[0], tuple(unique[1:]), nuisance, full)
