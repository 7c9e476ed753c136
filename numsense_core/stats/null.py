"""How many units are selective under each shuffle, at every pair of thresholds."""

from collections.abc import Callable

import numpy as np
import torch

from numsense_core.stats.level_sums import LevelSums
from numsense_core.stats.regression import Regression
from numsense_core.stats.sensitivity import RSquared, on_device, partial_r_squared
from numsense_core.stats.shuffles import shuffles
from numsense_core.stats.tally import tally
from numsense_core.stats.thresholds import Grid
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
    cells = np.zeros_like(regression.cells) if grid.free_shuffle else regression.cells
    donors = shuffles(cells, regression.levels, permutations, seed)
    if regression.balanced:
        return _BalancedCounter(regression, grid, donors, cells, device)
    return _FreedmanLaneCounter(regression, grid, donors, device)


class _BalancedCounter:
    """Shuffles the target. The confounds' R² does not change, so it sorts units once."""

    def __init__(
        self,
        regression: Regression,
        grid: Grid,
        donors: np.ndarray,
        cells: np.ndarray,
        device: torch.device,
    ) -> None:
        self.grid = grid
        self.r_squared = RSquared.of(regression, device=device)
        self.level_sums = LevelSums(regression.levels.astype(np.int16)[donors], cells, device)
        self.weights = on_device(1 / np.bincount(regression.levels), device)
        self.floors, self.ceilings = (
            on_device(grid.floors, device),
            on_device(grid.ceilings, device),
        )
        sums_per_unit = len(donors) * len(self.weights)
        self.block = CPU_BLOCK if device.type == "cpu" else max(64, BLOCK_VALUES // sums_per_unit)

    def __call__(self, tile: Tile) -> np.ndarray:
        targets, confounds = self.grid.shape
        shape = (confounds, self.level_sums.draws, targets)
        counts = torch.zeros(shape, dtype=torch.int32, device=tile.z.device)
        strictest = torch.bucketize(_worst(self.r_squared(tile.z)), self.ceilings, right=True)
        hopeful = self._best_possible(tile) > self.floors[0] - 1e-4
        by_unit = tile.z.T.contiguous()
        for ceiling in range(confounds):
            for block in by_unit[hopeful & (strictest == ceiling)].split(self.block):
                if len(block):
                    sums = self.level_sums(block.T.contiguous())
                    tally(sums, self.weights, self.floors, counts[ceiling])
        return counts.cumsum(0).permute(2, 0, 1).cpu().numpy()

    def _best_possible(self, tile: Tile) -> torch.Tensor:
        """No shuffle beats putting all of a unit's rises in one level and its falls in another."""
        stimuli = len(tile.z)
        net, gross = -stimuli * tile.baseline, (tile.z - tile.baseline).abs_().sum(0)
        return (gross**2 + net**2) / 2 * self.weights.max() - net**2 / stimuli


class _FreedmanLaneCounter:
    """Shuffles what the confounds leave unexplained, and refits every partial R².

    The confounds are refitted too, since a filter fixed by the true labels would favour them. A
    shuffled residual is cleared of the confounds again and restored to its length. Otherwise it
    would add to their R², fewer shuffled units would pass the filter, and noise would look real.
    """

    def __init__(
        self, regression: Regression, grid: Grid, donors: np.ndarray, device: torch.device
    ) -> None:
        assert regression.nuisance is not None
        features = [regression.target, *regression.confounds]
        model = np.column_stack([regression.target, regression.nuisance]).astype(np.float32)
        self.grid, self.draws = grid, len(donors)
        self.widths = [feature.shape[1] for feature in features]
        self.nuisance = on_device(regression.nuisance, device)
        self.features = on_device(np.column_stack(features).T, device)
        self.rotation = on_device(np.column_stack(features).T @ regression.target, device)
        self.shuffled = on_device(model[donors].transpose(2, 0, 1), device)
        self.floors, self.ceilings = (
            on_device(grid.floors, device),
            on_device(grid.ceilings, device),
        )

    def __call__(self, tile: Tile) -> np.ndarray:
        targets, confounds = self.grid.shape
        shape = (targets + 1, confounds + 1, self.draws)
        counts = torch.zeros(int(np.prod(shape)), dtype=torch.int64, device=tile.z.device)
        fitted = self.nuisance @ (self.nuisance.T @ tile.z)
        values = BLOCK_VALUES // (32 if tile.z.device.type == "cpu" else 1)
        width = max(32, values // (self.draws * len(self.shuffled)))
        for fit, rest in zip(
            fitted.split(width, 1), (tile.z - fitted).split(width, 1), strict=True
        ):
            r_squared = self._refit(fit, rest)
            draw, unit = (r_squared[0] > self.floors[0]).nonzero(as_tuple=True)
            hopeful = r_squared[:, draw, unit]
            passed = torch.bucketize(hopeful[0], self.floors)
            strictest = torch.bucketize(_worst(hopeful), self.ceilings, right=True)
            cell = (passed * shape[1] + strictest) * self.draws + draw
            counts.index_add_(0, cell, torch.ones_like(cell))
        return counts.view(shape).flip(0).cumsum(0).flip(0).cumsum(1)[1:, :-1].cpu().numpy()

    def _refit(self, fit: torch.Tensor, rest: torch.Tensor) -> torch.Tensor:
        """Partial R², shape (features, draws, units), of the fit plus the shuffled rest."""
        left, freedom = rest.square().sum(0), self.widths[0]
        coordinates = self.shuffled @ rest
        cleared = (left - coordinates[freedom:].square_().sum(0)).clamp_(min=1e-12)
        target = coordinates[:freedom].mul_((left / cleared).sqrt_())
        unique = (self.rotation @ target.flatten(1)).view(-1, *target.shape[1:])
        squares = unique.add_((self.features @ fit)[:, None]).square_()
        explained = torch.stack([block.sum(0) for block in squares.split(self.widths)])
        return partial_r_squared(explained, left - explained[0])


def _worst(r_squared: torch.Tensor) -> torch.Tensor:
    """The largest confound R², from the rows after the target's; 0 without confounds."""
    return r_squared[1:].amax(0) if len(r_squared) > 1 else torch.zeros_like(r_squared[0])
