"""How many units are selective under each shuffle, at every pair of thresholds."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch

from numsense_core.stats.grid import Grid
from numsense_core.stats.refitting import Refit
from numsense_core.stats.regression import Regression
from numsense_core.stats.sensitivity import RSquared, on_device
from numsense_core.stats.tally import tally
from numsense_core.stats.tiles import CPU, Tile

#: Values per intermediate result on a GPU.
BLOCK_VALUES = 2**27

#: Gives a tile's counts, shape (target thresholds, confound thresholds, draws).
Counter = Callable[[Tile], np.ndarray]


def null_counter(
    regression: Regression, grid: Grid, orders: np.ndarray, device: torch.device = CPU
) -> Counter:
    """``orders`` says whose target each stimulus takes, shape (draws, stimuli)."""
    counter = _BalancedCounter if regression.balanced else _RefittingCounter
    return counter(regression, grid, orders, device)


class _BalancedCounter:
    """Shuffles the target. The confounds' R² does not change, so each unit is counted under the
    strictest ceiling that it passes, and those counts are summed up the ceilings."""

    def __init__(
        self, regression: Regression, grid: Grid, orders: np.ndarray, device: torch.device
    ) -> None:
        self.grid, self.draws = grid, len(orders)
        self.r_squared = RSquared.of(regression, device=device)
        self.ceilings = on_device(grid.ceilings, device)
        self.sizes = np.bincount(regression.levels).astype(np.float32)
        shuffled = regression.levels.astype(np.int16)[orders.T, None]
        self.member = np.ascontiguousarray(shuffled == np.arange(len(self.sizes) - 1))
        self.rivals = _rivals(self.member, regression.cells)
        self.count = self._by_look_up
        if device != CPU:
            self.count, self.floors = self._by_product, on_device(grid.floors, device)
            shuffled_bases = regression.target[orders].transpose(2, 0, 1)
            self.bases = on_device(shuffled_bases, device)

    def __call__(self, tile: Tile) -> np.ndarray:
        strictest = torch.bucketize(_worst(self.r_squared(tile.z)), self.ceilings, right=True)
        counts = self.count(tile, strictest)
        for stricter, looser in pairwise(counts):  # Many times as fast as cumsum on this axis.
            looser += stricter
        return counts.swapaxes(0, 1)

    def _by_look_up(self, tile: Tile, strictest: torch.Tensor) -> np.ndarray:
        """Shape (ceilings, floors, draws)."""
        counts = np.zeros((*self.grid.shape[::-1], self.draws), np.int32)
        units = tile.z.numpy(), tile.baseline.numpy(), strictest.numpy()
        member = self.member.reshape(len(self.member), -1)
        tally(*units, member, self.rivals, self.sizes, self.grid.floors, counts)
        return counts

    def _by_product(self, tile: Tile, strictest: torch.Tensor) -> np.ndarray:
        """The same from matrix products, without waiting for the device until the end."""
        targets, confounds = self.grid.shape
        counts = tile.z.new_zeros(targets * self.draws, confounds)
        width = max(1, BLOCK_VALUES // self.draws // max(targets, len(self.bases)))
        under = (strictest[:, None] == torch.arange(confounds, device=counts.device)).float()
        for z, ceilings in zip(tile.z.split(width, 1), under.split(width), strict=True):
            r_squared = (self.bases @ z).square_().sum(0)
            passing = z.new_empty(targets, *r_squared.shape)
            torch.gt(r_squared, self.floors[:, None, None], out=passing)
            counts.addmm_(passing.flatten(0, 1), ceilings)  # Exact up to 2**24 units a tile.
        return counts.T.reshape(confounds, targets, -1).int().cpu().numpy()


class _RefittingCounter:
    """Shuffles the target, and refits every partial R².

    The confounds' are refitted too, since a filter fixed by the true labels would favour them.
    """

    def __init__(
        self, regression: Regression, grid: Grid, orders: np.ndarray, device: torch.device
    ) -> None:
        self.grid, self.refit = grid, Refit(regression, orders, device)
        self.floors, self.ceilings = (
            on_device(grid.floors, device),
            on_device(grid.ceilings, device),
        )

    def __call__(self, tile: Tile) -> np.ndarray:
        """A histogram over (floors passed, ceilings failed, draw), summed into counts."""
        targets, confounds = self.grid.shape
        shape = (targets + 1, confounds + 1, self.refit.draws)
        counts = torch.zeros(int(np.prod(shape)), dtype=torch.int64, device=tile.z.device)
        for first_draw, target, confound in self.refit(tile.z):
            candidate = (target > self.floors[0]).logical_and_(confound < self.ceilings[-1])
            (place,) = candidate.view(-1).nonzero(as_tuple=True)
            passed = torch.bucketize(target.take(place), self.floors)
            failed = torch.bucketize(confound.take(place), self.ceilings, right=True)
            cell = (passed * shape[1] + failed) * shape[2] + first_draw + place // target.shape[1]
            counts.index_add_(0, cell, torch.ones_like(cell))
        # A unit counts at every floor that it passes, and at every ceiling that it does not fail.
        passing = counts.view(shape).flip(0).cumsum(0).flip(0)[1:]
        return passing.cumsum(1)[:, :-1].cpu().numpy()


def _rivals(member: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """A number for each stimulus: its cell's, if no draw puts two of those in one level."""
    apart = [member[cells == cell].sum(0).max() <= 1 for cell in range(cells.max() + 1)]
    return np.where(np.array(apart)[cells], cells, len(apart) + np.arange(len(cells)))


def _worst(r_squared: torch.Tensor) -> torch.Tensor:
    """The largest confound R², from the rows after the target's; 0 without confounds."""
    return r_squared[1:].amax(0) if len(r_squared) > 1 else torch.zeros_like(r_squared[0])
