"""The innermost loop of reading a recording, kept apart because numba is slow to import."""

import numba
import numpy as np


@numba.njit(nogil=True, cache=True)
def scatter(row: np.ndarray, column: np.ndarray, changes: np.ndarray) -> None:
    for change in changes:
        row[column[change.place]] = change.value
