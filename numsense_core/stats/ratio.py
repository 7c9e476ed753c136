"""The ratio test: which units code a fraction's value, and not just its numerator?

The null hypothesis is that, among stimuli with the same numerator, the denominator makes no
difference to any unit.
"""

import numpy as np
import torch

from numsense_core.stats.labels import basis, dummies, level_codes
from numsense_core.stats.sensitivity import on_device
from numsense_core.stats.shuffles import shuffles
from numsense_core.stats.thresholds import TIE, RatioThresholds
from numsense_core.stats.tiles import CPU, Tile


class RatioCounter:
    """Finds ratio units under the true labels, and counts them with whole label rows shuffled."""

    def __init__(
        self,
        numerator: np.ndarray,
        denominator: np.ndarray,
        thresholds: RatioThresholds,
        permutations: int,
        seed: int,
        device: torch.device = CPU,
    ) -> None:
        values, numerators = dummies(np.round(numerator / denominator, 12)), dummies(numerator)
        blocks = [basis(values), basis(np.log(denominator)[:, None]), basis(values, [numerators])]
        rows = np.column_stack(blocks)
        orders = shuffles(level_codes(numerator), denominator, permutations, seed)
        orders = np.vstack([np.arange(len(rows)), orders])
        # A shuffle moves only the part of a response that differs within numerators: in the
        # paper's design, 50 of 125 dimensions.
        within = basis(np.eye(len(rows)), [numerators])
        moved = rows.astype(np.float32)[orders].transpose(2, 0, 1) @ within.astype(np.float32)

        self.thresholds, self.widths = thresholds, [block.shape[1] for block in blocks]
        self.within = on_device(within.T, device)
        self.fixed = on_device(rows.T - rows.T @ within @ within.T, device)
        self.moved = on_device(moved, device)
        self.block = 64 if device.type == "cpu" else 2048

    def __call__(self, tile: Tile) -> tuple[np.ndarray, np.ndarray]:
        """The tile's ratio units, and their number in each shuffle."""
        counts = torch.zeros(self.moved.shape[1], dtype=torch.int64, device=tile.z.device)
        observed = []
        for z in tile.z.split(self.block, 1):
            passes = self._passes(z)
            counts += passes.sum(1)
            observed.append(passes[0].cpu().numpy().copy())
        return tile.units[np.concatenate(observed)], counts[1:].cpu().numpy()

    def _passes(self, z: torch.Tensor) -> torch.Tensor:
        """Shape (1 + shuffles, units)."""
        within, limits = self.within @ z, self.thresholds
        squares = (self.moved @ within).add_((self.fixed @ z)[:, None]).square_()
        value, trend, beyond = (block.sum(0) for block in squares.split(self.widths))
        left = within.square().sum(0).clamp(min=1e-6)
        return (
            (value > limits.value + TIE)
            & (trend < limits.trend - TIE)
            & (beyond > (limits.partial + TIE) * left)
        )
