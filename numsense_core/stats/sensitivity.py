"""Sensitivity: the share of a unit's variance that a feature explains."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.functional import embedding_bag

from numsense_core.errors import InputError
from numsense_core.stats.labels import (
    Labels,
    basis,
    level_codes,
    read_labels,
    regressors,
    require_fittable,
)
from numsense_core.stats.regression import Regression
from numsense_core.stats.tiles import CPU, ArrayTiles, map_tiles


def sensitivity(responses: Any, labels: Labels) -> np.ndarray:
    """The R² of a one-way, dummy-coded regression of each unit on the labels.

    ``responses`` has the shape (stimuli, units) and the result (units,). A unit that never varies
    has an R² of 0. Continuous labels are fitted by a spline, since dummies would explain anything.

    >>> sensitivity([[0, 5], [0, 5], [1, 5], [1, 5]], ["few", "few", "many", "many"]).round(5)
    array([1., 0.])
    """
    levels = read_labels(labels)
    tiles = ArrayTiles(responses, len(levels))
    require_fittable([levels])
    fitted = basis(regressors(levels))
    if 2 * fitted.shape[1] >= len(levels):
        raise InputError(
            f"These labels have {fitted.shape[1]} degrees of freedom for {len(levels)} stimuli, so "
            "they would explain most of any noise. Add stimuli at each level."
        )
    r_squared = RSquared([fitted])
    result = np.zeros(tiles.units)
    for units, values in map_tiles(lambda tile: (tile.units, r_squared(tile.z)[0]), tiles):
        result[units] = values.numpy()
    return result


class RSquared:
    """Several features' R² from one matrix product; partial R² if the ``full`` model is given."""

    def __init__(
        self,
        bases: Sequence[np.ndarray],
        full: np.ndarray | None = None,
        device: torch.device = CPU,
    ) -> None:
        self.partial = full is not None
        blocks = [*bases] if full is None else [*bases, full]
        self.widths = [block.shape[1] for block in blocks]
        self.rows = on_device(np.column_stack(blocks).T, device)

    @classmethod
    def of(cls, regression: Regression, device: torch.device = CPU) -> "RSquared":
        """For the target, then the confounds."""
        return cls([regression.target, *regression.confounds], regression.full, device)

    def __call__(self, z: torch.Tensor) -> torch.Tensor:
        """Shape (features, units), for centred responses of unit length."""
        squares = (self.rows @ z).square_()
        explained = torch.stack([block.sum(0) for block in squares.split(self.widths)])
        if self.partial:
            return partial_r_squared(explained[:-1], 1 - explained[-1])
        return explained.clamp_(max=1)


class ByLevel:
    """A feature's level means and plain R², by adding. With many levels, that beats a product."""

    def __init__(self, labels: np.ndarray, device: torch.device = CPU) -> None:
        sizes = np.bincount(codes := level_codes(labels))
        self.members = torch.from_numpy(np.argsort(codes, kind="stable")).to(device)
        self.starts = torch.from_numpy(sizes.cumsum() - sizes).to(device)
        self.shares = on_device(1 / sizes, device)

    def means(self, z: torch.Tensor) -> torch.Tensor:
        """Shape (levels, units)."""
        return self._sums(z).mul_(self.shares[:, None])

    def r_squared(self, z: torch.Tensor) -> torch.Tensor:
        return (self.shares @ self._sums(z).square_()).clamp_(max=1)

    def _sums(self, z: torch.Tensor) -> torch.Tensor:
        if not z.numel():
            return z.new_zeros(len(self.starts), 0)
        return embedding_bag(self.members, z, self.starts, mode="sum")


def partial_r_squared(explained: torch.Tensor, residual: torch.Tensor) -> torch.Tensor:
    """The share of what the other features leave. Where they leave only rounding, it is 0."""
    return explained / (explained + residual.clamp(min=1e-5))


def on_device(array: np.ndarray, device: torch.device) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(array, np.float32)).to(device)
