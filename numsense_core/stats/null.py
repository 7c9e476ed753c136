"""How many units are selective under each shuffle, at every pair of thresholds."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from numsense_core.stats.grid import Grid
from numsense_core.stats.level_sums import LevelSums
from numsense_core.stats.refitting import Refit
from numsense_core.stats.regression import Regression
from numsense_core.stats.sensitivity import RSquared, on_device
from numsense_core.stats.tally import tally
from numsense_core.stats.tiles import CPU, Tile

#: Units per look-up: on a CPU, as many as keep the table in a core's cache.
CPU_BLOCK = 64
#: Values per intermediate result elsewhere.
BLOCK_VALUES = 2**26

#: Gives a tile's counts, shape (target thresholds, confound thresholds, draws).
Counter = Callable[[Tile], np.ndarray]


def null_counter(
    regression: Regression, grid: Grid, permutations: int, seed: int, device: torch.device = CPU
) -> Counter:
    if grid.free_shuffle:
        regression = replace(regression, cells=np.zeros_like(regression.cells), chain=None)
    counter = _BalancedCounter if regression.balanced else _RefittingCounter
    return counter(regression, grid, regression.shuffles(permutations, seed), device)


class _BalancedCounter:
    """Shuffles the target. The confounds' R² does not change, so it sorts units once."""

    def __init__(
        self, regression: Regression, grid: Grid, orders: np.ndarray, device: torch.device
    ) -> None:
        self.grid = grid
        self.r_squared = RSquared.of(regression, device=device)
        shuffled = regression.levels.astype(np.int16)[orders]
        self.level_sums = LevelSums(shuffled, regression.cells, device)
        self.weights = on_device(1 / np.bincount(regression.levels), device)
        self.floors, self.ceilings = (
            on_device(grid.floors, device),
            on_device(grid.ceilings, device),
        )
        sums_per_unit = len(orders) * len(self.weights)
        self.block = CPU_BLOCK if device.type == "cpu" else max(64, BLOCK_VALUES // sums_per_unit)

    def __call__(self, tile: Tile) -> np.ndarray:
        targets, confounds = self.grid.shape
        shape = (confounds, self.level_sums.draws, targets)
        counts = torch.zeros(shape, dtype=torch.int32, device=tile.z.device)
        strictest = torch.bucketize(_worst(self.r_squared(tile.z)), self.ceilings, right=True)
        candidates = self._best_possible(tile) > self.floors[0] - 1e-4
        by_unit = tile.z.T.contiguous()
        for ceiling in range(confounds):
            for block in by_unit[candidates & (strictest == ceiling)].split(self.block):
                if len(block):
                    sums = self.level_sums(block.T.contiguous())
                    tally(sums, self.weights, self.floors, counts[ceiling])
        return counts.cumsum(0).permute(2, 0, 1).cpu().numpy()

    def _best_possible(self, tile: Tile) -> torch.Tensor:
        """No shuffle beats putting all of a unit's rises in one level and its falls in another."""
        stimuli = len(tile.z)
        net, gross = -stimuli * tile.baseline, (tile.z - tile.baseline).abs_().sum(0)
        return (gross**2 + net**2) / 2 * self.weights.max() - net**2 / stimuli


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


def _worst(r_squared: torch.Tensor) -> torch.Tensor:
    """The largest confound R², from the rows after the target's; 0 without confounds."""
    return r_squared[1:].amax(0) if len(r_squared) > 1 else torch.zeros_like(r_squared[0])
