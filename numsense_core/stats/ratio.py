"""The kernel of the ratio test: which units code a fraction's value, and not just its numerator?

The null hypothesis is that, among stimuli with the same numerator, the denominator makes no
difference to any unit.
"""

import numpy as np
import torch

from numsense_core.stats.labels import basis, dummies
from numsense_core.stats.sensitivity import on_device
from numsense_core.stats.tiles import CPU


class RatioStatistics:
    """The ratio test's three statistics, with the rows of labels in each of several orders."""

    def __init__(
        self,
        numerator: np.ndarray,
        denominator: np.ndarray,
        orders: np.ndarray,
        device: torch.device = CPU,
    ) -> None:
        """``orders``, shape (draws, stimuli), must move labels only within numerators."""
        values, numerators = dummies(np.round(numerator / denominator, 12)), dummies(numerator)
        blocks = [basis(values), basis(np.log(denominator)[:, None]), basis(values, [numerators])]
        rows = np.column_stack(blocks)
        # A shuffle moves only the part of a response that differs within numerators: in the
        # paper's design, 50 of 125 dimensions.
        within = basis(np.eye(len(rows)), [numerators])
        moved = rows.astype(np.float32)[orders].transpose(2, 0, 1) @ within.astype(np.float32)

        self.widths = [block.shape[1] for block in blocks]
        self.within = on_device(within.T, device)
        self.fixed = on_device(rows.T - rows.T @ within @ within.T, device)
        self.moved = on_device(moved, device)

    def __call__(self, z: torch.Tensor) -> dict[str, torch.Tensor]:
        """Each of shape (draws, units), for centred responses of unit length."""
        within = self.within @ z
        squares = (self.moved @ within).add_((self.fixed @ z)[:, None]).square_()
        value, trend, beyond = (block.sum(0) for block in squares.split(self.widths))
        left = within.square().sum(0).clamp(min=1e-6)
        return {"r2_value": value, "r2_trend": trend, "partial_r2_value": beyond.div_(left)}
