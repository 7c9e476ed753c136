"""The shuffles of a permutation test."""

import numpy as np

from numsense_core.errors import InputError

MOST_PERMUTATIONS = 100_000


def shuffles(cells: np.ndarray, levels: np.ndarray, count: int, seed: int) -> np.ndarray:
    """For each draw, whose labels each stimulus takes, from within its cell: (count, stimuli).

    Draws are dealt in the order of cells and levels, so the order of the stimuli does not matter,
    and more draws extend fewer.
    """
    require_count(count)
    order = np.lexsort((levels, cells))
    keys = generator(seed).random((count, len(cells))) + cells[order]
    drawn = np.empty(keys.shape, np.int32)
    drawn[:, order] = order[keys.argsort(axis=1)]
    return drawn


def require_count(count: int) -> None:
    if not (isinstance(count, int | np.integer) and 1 <= count <= MOST_PERMUTATIONS):
        raise InputError(f"Use 1 to {MOST_PERMUTATIONS:,} permutations, not {count!r}.")


def generator(seed: int) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f"The seed must be a whole number from 0 up, not {seed!r}.") from None
