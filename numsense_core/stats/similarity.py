"""Dissimilarity matrices, and how well they agree. A matrix is held condensed: its upper triangle
by rows, on the last axis."""

import numpy as np
import pandas as pd

from numsense_core.stats.labels import dummies


class PatternSums:
    """Sums over units from which the correlation of any two conditions' patterns follows.

    They are added up a tile at a time, so a layer of any size needs only a tile's memory.
    """

    def __init__(self, condition: np.ndarray) -> None:
        members = dummies(condition).T.astype(float)
        means = members / members.sum(1, keepdims=True)
        self._centred_means = means - means.mean(0)

    def __call__(self, responses: np.ndarray) -> np.ndarray:
        """From (stimuli, units): the patterns' products, with their sums as a further row."""
        import torch

        values = torch.from_numpy(responses.astype(float))
        patterns = torch.from_numpy(self._centred_means) @ (values - values[0])
        return torch.vstack([patterns @ patterns.T, patterns.sum(1)]).numpy()


def dissimilarities(sums: np.ndarray, units: int, order: np.ndarray) -> np.ndarray:
    """1 − r for the conditions in ``order``, with each unit's mean over those removed.

    ``sums`` are ``PatternSums`` over the ``units``. Those that never vary count, and add nothing.
    It is NaN where a pattern is the same in all units.
    """
    centring = np.eye(len(order)) - 1 / len(order)
    products = centring @ sums[np.ix_(order, order)] @ centring
    totals = centring @ sums[-1, order]
    covariance = products - np.outer(totals, totals) / units
    variance = np.diag(covariance)
    spread = np.sqrt(np.where(variance > 1e-12 * products.max(), variance, np.nan))
    # Rounded, so that patterns which are equal but for rounding tie in rank.
    return condensed(1 - covariance / np.outer(spread, spread)).round(10)


def condensed(squares: np.ndarray) -> np.ndarray:
    return squares[..., *np.triu_indices(squares.shape[-1], 1)]


def square(matrix: np.ndarray) -> np.ndarray:
    from scipy.spatial.distance import squareform

    return squareform(matrix, checks=False)


def feature_matrix(levels: pd.Series) -> np.ndarray:
    """The difference of logs; of values, if any is 0 or less; or for names, whether they differ."""
    if not pd.api.types.is_numeric_dtype(levels):
        codes = pd.factorize(levels)[0]
        return condensed(codes[:, None] != codes).astype(float)
    values = np.log2(levels.to_numpy(float)) if levels.min() > 0 else levels.to_numpy(float)
    return condensed(np.abs(values[:, None] - values)).round(10)


def feature_weights(matrices: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Shape (matrices, features): a regression of each matrix on the features', all z-scored.

    They are NaN for a feature that is constant, and for all if the features cannot be told apart.
    """
    weights = np.full((len(matrices), len(features)), np.nan)
    design = _z(features[varies := np.ptp(features, axis=1) > 0])
    if varies.any() and np.linalg.matrix_rank(design, 1e-6) == len(design):
        weights[:, varies] = _z(matrices) @ np.linalg.pinv(design)
    return weights


def agreement(matrix: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Spearman's ρ with each person's matrix."""
    return (_z(_ranks(matrix)) * _z(_ranks(people))).mean(-1)


def noise_ceiling(people: np.ndarray) -> tuple[float, float]:
    """Each person's ρ with the mean ranks of the others, and with those of everyone."""
    if len(people) < 2:
        return np.nan, np.nan
    total = (ranks := _ranks(people)).sum(0)
    return float(agreement(total - ranks, people).mean()), float(agreement(total, people).mean())


def over_people(values: np.ndarray) -> tuple[float, float, float]:
    """The mean, with its 95% t interval. One person gives no interval."""
    from scipy.special import stdtrit

    mean, count = float(values.mean()), len(values)
    error = values.std(ddof=1) / np.sqrt(count) if count > 1 else np.nan
    half = stdtrit(count - 1, 0.975) * error
    return mean, mean - half, mean + half


def flat_map(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """Places in a plane by classical scaling, shape (conditions, 2), and the share that they keep.

    1 − r is half the squared distance between standardised patterns, so it is not squared again.
    """
    halves = square(matrix)
    centring = np.eye(len(halves)) - 1 / len(halves)
    strengths, axes = np.linalg.eigh(-centring @ halves @ centring)
    strengths = strengths.clip(0)[::-1]
    places = axes[:, :-3:-1] * np.sqrt(strengths[:2])
    # An axis has no sign of its own, so the first conditions are put low on each.
    places *= np.where(np.arange(len(places)) @ places < 0, -1, 1)
    return places, float(strengths[:2].sum() / strengths.sum())


def _ranks(matrices: np.ndarray) -> np.ndarray:
    return pd.DataFrame(np.atleast_2d(matrices)).rank(axis=1).to_numpy()


def _z(matrices: np.ndarray) -> np.ndarray:
    spread = matrices.std(-1, keepdims=True)
    return (matrices - matrices.mean(-1, keepdims=True)) / np.where(spread > 0, spread, np.nan)
