"""Compiling an inner loop with numba."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(loop: Callable[..., Any]) -> Callable[..., Any]:
    """The machine code is kept for later runs, if any folder can hold it."""
    try:
        return numba.njit(loop, nogil=True, fastmath=True, cache=True)
    except RuntimeError:
        return numba.njit(loop, nogil=True, fastmath=True)
