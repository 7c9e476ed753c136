"""Linear readouts whose units are chosen, scaled and weighted on training stimuli alone."""

from dataclasses import dataclass

import numpy as np
import torch

from numsense_core.cores import MOST_THREADS, map_on_cores
from numsense_core.stats.labels import FOLDS
from numsense_core.stats.tiles import Recorded, Tiles

#: A decoder reads the units that vary most. Picking them by their correlation with the target
#: would pick units that fired once, by luck, and put shallow layers below chance.
MOST_UNITS = 20_000
#: Units × stimuli, which bounds the memory that fitting takes.
MOST_VALUES = 2 * 10**7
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


def fit_decoders(tiles: Recorded, target: np.ndarray, training: np.ndarray) -> list[Decoder]:
    """A decoder for each row of ``training``, a mask of shape (decoders, stimuli)."""
    chosen = _most_variable(tiles, training)
    everyone = np.unique(np.concatenate(chosen))
    responses = tiles.of_units(everyone)
    return [
        _ridge(units, responses[mask][:, np.searchsorted(everyone, units)], target[mask])
        for units, mask in zip(chosen, training, strict=True)
    ]


def _most_variable(tiles: Tiles, training: np.ndarray) -> list[np.ndarray]:
    """For each mask, the units that vary most within it."""
    weights = torch.from_numpy(training / training.sum(1, keepdims=True))

    def measure(number: int) -> tuple[np.ndarray, np.ndarray]:
        units, responses = tiles.tile(number)
        shifted = torch.from_numpy(responses - responses[0]).double()
        means, squares = weights @ shifted, weights @ shifted.square_()
        variance = squares - means**2
        return units, variance.where(variance > 1e-12 * squares, 0).sqrt_().float().numpy()

    threads = 1 if hasattr(tiles, "tile_on_device") else MOST_THREADS  # A GPU has one caller.
    measured = map_on_cores(measure, range(len(tiles)), threads)
    units, spreads = map(np.hstack, zip(*measured, strict=True))
    most = min(MOST_UNITS, MOST_VALUES // training.shape[1], len(units))
    tops = (torch.from_numpy(spread).topk(most) for spread in spreads)
    return [np.sort(units[top.indices[top.values > 0].numpy()]) for top in tops]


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
