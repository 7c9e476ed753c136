"""Shuffles that keep the target's dependence on continuous confounds.

This is the conditional permutation test of Berrett, Wang, Barber & Samworth (2020). It assumes
nothing about the responses, and a model of the target given the confounds. A count over thousands
of units magnifies any error in that model, so two restrictions make it matter less. Every shuffle
keeps the target's covariances with the confounds close to the true ones, and in a large set labels
move only among stimuli with like confounds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Self

import numpy as np

from numsense_core.stats.labels import KNOTS, basis, contrasts, dummies, level_codes, spline

#: A neighbourhood is halved while it holds twice this many stimuli.
NEIGHBOURS = 16
#: How far a covariance may stray from the true one, in standard deviations of a free shuffle.
SLACK = 0.5
#: Rounds of trial chains that correct the model, and chains in each.
ROUNDS, TRIALS = 4, 40
#: Draws that share a random stream and a core, so that the number of cores changes nothing.
BATCH = 100


@dataclass(frozen=True, eq=False)
class Chain:
    """A Markov chain over the ways to deal the target's values within cells.

    With the rows of ``target`` dealt by π, let S = target[π]ᵀ·confounds, and S₀ that of the true
    labels. The Gaussian model gives π the weight exp⟨tilt, S⟩, and staying near S₀ multiplies it
    by exp(−|S − S₀|² / 2·variance). Together they are a Gaussian in S, centred ``lead`` from S₀.
    """

    cells: np.ndarray
    #: The stimuli by cell, and then by their labels, so that their given order does not matter.
    order: np.ndarray
    #: Orthonormal regressors, shape (stimuli, d) and (stimuli, k).
    target: np.ndarray
    confounds: np.ndarray
    #: Shape (d, k).
    lead: np.ndarray
    variance: float

    @classmethod
    def of(
        cls,
        target: np.ndarray,
        continuous: Sequence[np.ndarray],
        discrete: Sequence[np.ndarray],
        cells: np.ndarray,
    ) -> Self:
        """From labels, and the cells of the discrete confounds."""
        count, factors = len(target), [dummies(labels) for labels in discrete]
        smooth = target.dtype.kind == "f" and len(np.unique(target)) > KNOTS
        own = basis((spline if smooth else dummies)(target))
        others = basis(_terms(continuous, factors), factors)
        model = basis(np.column_stack([others, *factors]))

        # Values a at stimulus i and b at j swap with log odds (b − a)ᵀ Σ⁻¹ (μᵢ − μⱼ). For a target
        # that is text, a and b are dummies, and this is linear discriminant analysis.
        values = contrasts(target)
        errors = values - model @ (model.T @ values)
        covariance = errors.T @ errors / max(1, count - 1 - model.shape[1])
        precision = np.linalg.inv(covariance + 1e-3 / count * np.eye(len(covariance)))
        tilt = own.T @ values @ precision @ values.T @ others

        cells = neighbourhoods(_gradients(target, continuous), cells)
        order, variance = np.lexsort((level_codes(target), *continuous, cells)), SLACK**2 / count
        return cls(cells, order, own, others, variance * tilt, variance)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Whose target each stimulus takes, shape (count, stimuli).

        One chain runs from the true labels to a hub, and each draw's runs from that hub. Under the
        model, the true labels are then one draw among equals, however little the chains mix.
        """
        from numsense_core.cores import map_on_cores
        from numsense_core.stats.swapping import walk

        order, cells, lead = self.order, self.cells[self.order], self.lead
        ends = np.searchsorted(cells, cells), np.searchsorted(cells, cells, side="right")
        target, confounds = self.target[order], self.confounds[order]
        # The more covariances each stimulus has to keep, the fewer swaps are accepted.
        steps, truth = 6 * len(order) + 50 * lead.size, np.arange(len(order), dtype=np.int32)

        def run(start: np.ndarray, chains: int, rng: np.random.Generator) -> np.ndarray:
            gap = (target[start] - target).T @ confounds - lead
            return walk(start, chains, steps, *ends, target, confounds, gap, self.variance, rng)

        # If the target is skewed or unevenly spread, the Gaussian model pulls S away from S₀.
        for _ in range(ROUNDS):
            lead = lead - (target[run(truth, TRIALS, rng)].mean(0) - target).T @ confounds
        (hub,) = run(truth, 1, rng)
        sizes = np.diff([*range(0, count, BATCH), count])
        streams = rng.spawn(len(sizes))
        batches = map_on_cores(lambda n: run(hub, sizes[n], streams[n]), range(len(sizes)))
        drawn = np.empty((count, len(order)), np.int32)
        drawn[:, order] = order[np.vstack(list(batches))]
        return drawn


def neighbourhoods(axes: Sequence[np.ndarray], cells: np.ndarray) -> np.ndarray:
    """Finer cells: each is halved again and again, on the axis whose ranks vary most in it."""
    ranks, codes = np.column_stack([_ranks(axis) for axis in axes]), np.empty(len(cells), int)
    groups = np.split(np.argsort(cells, kind="stable"), np.bincount(cells).cumsum()[:-1])
    done = 0
    while groups:
        group = groups.pop()
        widest = ranks[group, ranks[group].std(axis=0).round(9).argmax()]
        # Equal values stay together, or the order of the rows would decide.
        halves = widest <= np.median(widest), widest < np.median(widest)
        lower = min(halves, key=lambda half: abs(half.mean() - 0.5))
        if len(group) >= 2 * NEIGHBOURS and 0 < lower.sum() < len(group):
            groups += [group[~lower], group[lower]]
        else:
            codes[group], done = done, done + 1
    return codes


def _gradients(target: np.ndarray, confounds: Sequence[np.ndarray]) -> Sequence[np.ndarray]:
    """The blends of the confounds along which the target's mean and its spread change.

    No small neighbourhood is narrow in several confounds at once, but it can be in these.
    """
    if len(confounds) == 1:
        return confounds
    scores = basis(np.column_stack([_scores(labels) for labels in confounds]))
    values = _scores(target)[:, None] if target.dtype.kind == "f" else dummies(target)
    values = values - values.mean(axis=0)
    mean = scores @ (scores.T @ values)
    spread = scores @ (scores.T @ np.linalg.norm(values - mean, axis=1))
    return list(np.column_stack([mean, spread]).round(9).T)


def _terms(confounds: Sequence[np.ndarray], factors: Sequence[np.ndarray]) -> np.ndarray:
    """Each confound's spline, and its products with the others.

    A factor with few levels is one of the others: congruent and incongruent trials, for instance,
    relate number to area in opposite ways.
    """
    scores = [_scores(labels)[:, None] for labels in confounds]
    few = [factor for factor in factors if factor.shape[1] <= KNOTS]
    pairs = (*combinations(scores, 2), *product(scores, few))
    return np.column_stack([*map(spline, confounds), *(a * b for a, b in pairs)])


def _scores(labels: np.ndarray) -> np.ndarray:
    """The labels on a normal scale, which tames outliers."""
    from scipy.special import ndtri

    return ndtri(_ranks(labels))


def _ranks(labels: np.ndarray) -> np.ndarray:
    """Between 0 and 1, and the same for equal labels."""
    sizes = np.bincount(codes := level_codes(labels))
    return ((sizes.cumsum() - sizes / 2) / len(labels))[codes]
