"""Sharing pieces of work between the processor's cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

#: Each thread holds a piece in memory, so any further cores help within the pieces.
MOST_THREADS = 8

Piece = TypeVar("Piece")
T = TypeVar("T")


@contextmanager
def on_one_core() -> Iterator[None]:
    cores = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(cores)


def map_on_cores(
    work: Callable[[Piece], T], pieces: Sequence[Piece], threads: int = MOST_THREADS
) -> Iterator[T]:
    """In order, from up to this many threads, which divide torch's cores between them."""
    cores = torch.get_num_threads()
    if (threads := min(threads, cores)) == 1:
        yield from map(work, pieces)
        return
    pool = ThreadPoolExecutor(
        threads, initializer=torch.set_num_threads, initargs=(cores // threads,)
    )
    try:
        yield from pool.map(work, pieces)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)
