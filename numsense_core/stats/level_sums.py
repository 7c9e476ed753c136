"""Each level's summed response under every shuffle, by look-up instead of multiplication.

A few neighbouring stimuli can join a level in only so many patterns: three cells of five, in 125.
A table holds each pattern's sum, and a level's sum is one row from each run of stimuli. For the
paper's design that is 9 additions where a matrix product makes 125 multiplications.
"""

import numpy as np
import torch
from torch.nn.functional import embedding_bag

#: Per run of stimuli. With more, the table outgrows the processor's cache.
MOST_PATTERNS = 128


class LevelSums:
    def __init__(self, shuffled: np.ndarray, cells: np.ndarray, device: torch.device) -> None:
        """``shuffled`` holds each stimulus's level in each draw, shape (draws, stimuli)."""
        self.draws = len(shuffled)
        levels = np.arange(shuffled.max())  # The last level's sum follows from the others.
        patterns: list[list[int]] = []
        lookups = []
        run: list[list[int]] = [[]]
        row = np.zeros(self.draws * len(levels), np.int32)

        for stimulus in np.argsort(cells, kind="stable"):
            member = (shuffled[:, stimulus, None] == levels).ravel()
            longer, longer_row = _extend(run, row, stimulus, member)
            if len(longer) > MOST_PATTERNS:
                lookups.append(row + len(patterns))
                patterns += run
                longer, longer_row = _extend([[]], np.zeros_like(row), stimulus, member)
            run, row = longer, longer_row
        lookups.append(row + len(patterns))
        patterns += run

        def indices(values: object) -> torch.Tensor:
            return torch.from_numpy(np.asarray(values, np.int32)).to(device)

        self._members = indices([stimulus for pattern in patterns for stimulus in pattern])
        self._starts = indices(np.cumsum([0, *map(len, patterns[:-1])]))
        self._lookups = indices(np.column_stack(lookups).ravel())
        self._sums = indices(np.arange(len(row)) * len(lookups))

    def __call__(self, z: torch.Tensor) -> torch.Tensor:
        """Shape (draws, levels − 1, units), for responses of shape (stimuli, units)."""
        table = embedding_bag(self._members, z, self._starts, mode="sum")
        sums = embedding_bag(self._lookups, table, self._sums, mode="sum")
        return sums.view(self.draws, -1, z.shape[1])


def _extend(
    run: list[list[int]], row: np.ndarray, stimulus: int, member: np.ndarray
) -> tuple[list[list[int]], np.ndarray]:
    """The patterns that occur once the stimulus joins the run, and each sum's row among them."""
    codes = 2 * row + member
    occurs = np.bincount(codes) > 0
    patterns = [run[code // 2] + [stimulus] * (code % 2) for code in np.flatnonzero(occurs)]
    return patterns, (np.cumsum(occurs, dtype=np.int32) - 1)[codes]
