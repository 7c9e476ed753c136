"""From level sums to counts of units above each threshold: the innermost loop of the null."""

import numpy as np
import torch

from numsense_core.stats.compiled import compiled


def tally(
    sums: torch.Tensor, weights: torch.Tensor, floors: torch.Tensor, counts: torch.Tensor
) -> None:
    """Add to ``counts[draw, floor]`` the units whose R² is above that floor.

    R² = Σ weight·sum² over the levels. ``sums`` (draws, levels − 1, units) lacks the last level,
    which is minus the total of the others because responses are centred.
    """
    kernel = tally_fused if sums.device.type == "cpu" else tally_tensors
    kernel(sums, weights, floors, counts)


def tally_tensors(
    sums: torch.Tensor, weights: torch.Tensor, floors: torch.Tensor, counts: torch.Tensor
) -> None:
    r_squared = weights[-1] * sums.sum(1).square() + weights[:-1] @ sums.square()
    for index, floor in enumerate(floors):
        counts[:, index] += (r_squared > floor).sum(1)


def tally_fused(*tensors: torch.Tensor) -> None:
    """``tally_tensors`` in one pass over the sums, which a CPU needs and a GPU does not."""
    _fused(*(tensor.numpy() for tensor in tensors))


@compiled
def _fused(sums: np.ndarray, weights: np.ndarray, floors: np.ndarray, counts: np.ndarray) -> None:
    draws, levels, units = sums.shape
    total, r_squared = np.empty(units, np.float32), np.empty(units, np.float32)
    for draw in range(draws):
        weight = weights[0]
        for unit in range(units):
            value = sums[draw, 0, unit]
            total[unit] = value
            r_squared[unit] = weight * value * value
        for level in range(1, levels):
            weight = weights[level]
            for unit in range(units):
                value = sums[draw, level, unit]
                total[unit] += value
                r_squared[unit] += weight * value * value
        weight = weights[levels]
        for unit in range(units):
            r_squared[unit] += weight * total[unit] * total[unit]
        for index, floor in enumerate(floors):
            above = np.int32(0)
            for unit in range(units):
                above = np.int32(above + np.int32(r_squared[unit] > floor))
            if not above:
                break
            counts[draw, index] += above
