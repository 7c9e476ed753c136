"""Compiling an inner loop with numba. It is slow to import, so loops have modules of their own."""

from collections.abc import Callable
from typing import Any

import numba

#: Arithmetic may be reordered, but NaN and infinity keep their meaning.
_LIBERTIES = {"reassoc", "contract", "nsz", "arcp"}


def compiled(loop: Callable[..., Any]) -> Callable[..., Any]:
    """The machine code is kept for later runs, if any folder can hold it."""
    try:
        return numba.njit(loop, nogil=True, fastmath=_LIBERTIES, cache=True)
    except RuntimeError:
        return numba.njit(loop, nogil=True, fastmath=_LIBERTIES)
