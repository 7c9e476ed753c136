"""Linear readouts whose units are chosen, scaled and weighted on training stimuli alone."""

from dataclasses import dataclass

import numpy as np

from numsense_core.stats.tiles import Responses, Tile, Tiles, map_tiles

FOLDS = 5
MOST_UNITS = 2000
#: Ridge penalties, per unit. The one with the least leave-one-out error in training is used.
PENALTIES = np.logspace(-4, 1, 11)


@dataclass(frozen=True, eq=False)
class Decoder:
    units: np.ndarray
    weights: np.ndarray
    intercept: float

    def __call__(self, responses: np.ndarray) -> np.ndarray:
        """Estimates from the responses of ``units``, shape (..., units)."""
        return responses @ self.weights + self.intercept


def folds(target: np.ndarray, seed: int) -> np.ndarray:
    """Each stimulus's fold. Every fold spans the target's range."""
    order = np.lexsort((np.random.default_rng(seed).random(len(target)), target))
    return np.argsort(order) % FOLDS


def fit_decoders(tiles: Responses, target: np.ndarray, training: np.ndarray) -> list[Decoder]:
    """A decoder for each row of ``training``, a mask of shape (decoders, stimuli)."""
    chosen = _best_units(tiles, target, training)
    everyone = np.unique(np.concatenate(chosen))
    responses = tiles.of_units(everyone)
    return [
        _ridge(units, responses[mask][:, np.searchsorted(everyone, units)], target[mask])
        for units, mask in zip(chosen, training, strict=True)
    ]


def _best_units(tiles: Tiles, target: np.ndarray, training: np.ndarray) -> list[np.ndarray]:
    """For each mask, the units most correlated with the target within it."""
    mask = training.astype(float)
    size = mask.sum(1, keepdims=True)
    centred = mask * (target - mask @ target[:, None] / size)

    def score(tile: Tile) -> tuple[np.ndarray, np.ndarray]:
        # A correlation within the mask does not depend on how the tile was scaled.
        z = tile.z.numpy().astype(float)
        variation = mask @ z**2 - (mask @ z) ** 2 / size
        strength = (centred @ z) ** 2 / np.where(variation > 1e-9, variation, np.inf)
        return _strongest(np.broadcast_to(tile.units, strength.shape), strength)

    units, strength = np.empty((len(mask), 0), int), np.empty((len(mask), 0))
    for more_units, more in map_tiles(score, tiles):
        units, strength = _strongest(np.hstack([units, more_units]), np.hstack([strength, more]))
    return [np.sort(row[scores > 0]) for row, scores in zip(units, strength, strict=True)]


def _strongest(units: np.ndarray, strength: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if strength.shape[1] <= MOST_UNITS:
        return units, strength
    best = np.argpartition(-strength, MOST_UNITS, axis=1)[:, :MOST_UNITS]
    return np.take_along_axis(units, best, 1), np.take_along_axis(strength, best, 1)


def _ridge(units: np.ndarray, responses: np.ndarray, target: np.ndarray) -> Decoder:
    responses = responses.astype(float)
    mean, spread = responses.mean(0), responses.std(0)
    scaled, centred = (responses - mean) / spread, target - target.mean()
    strengths, directions = np.linalg.eigh(scaled @ scaled.T)
    along = directions.T @ centred

    def left_out_error(penalty: float) -> float:
        kept = strengths / (strengths + penalty)
        leverage = directions**2 @ kept + 1 / len(target)
        return float(np.mean(((centred - directions @ (kept * along)) / (1 - leverage)) ** 2))

    penalty = min(PENALTIES * max(1, len(units)), key=left_out_error)
    weights = scaled.T @ (directions @ (along / (strengths + penalty))) / spread
    return Decoder(units, weights, target.mean() - mean @ weights)
