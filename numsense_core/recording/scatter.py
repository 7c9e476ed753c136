"""The innermost loop of reading a recording, kept apart because numba is slow to import."""

import numpy as np

from numsense_core.stats.compiled import compiled


@compiled
def scatter(row: np.ndarray, column: np.ndarray, changes: np.ndarray) -> None:
    for change in changes:
        row[column[change.place]] = change.value
