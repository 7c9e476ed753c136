"""Responses in pieces: a few thousand units at a time, on every core."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
import pandas as pd
import torch

from numsense_core.errors import InputError

#: Responses per tile: 4 MB of float32.
TILE_VALUES = 2**20
CPU = torch.device("cpu")

T = TypeVar("T")


def tile_width(stimuli: int) -> int:
    return max(1024, min(2**16, TILE_VALUES // stimuli))


class Tiles(Protocol):
    """Responses, however they are held."""

    def __len__(self) -> int: ...

    def tile(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the tile's units that vary, and their responses, (stimuli, units)."""


class Recorded(Tiles, Protocol):
    @property
    def size(self) -> int:
        """The number of units that take time to analyse."""

    def of_units(self, units: np.ndarray) -> np.ndarray:
        """The responses of any units as they were recorded, shape (stimuli, units)."""


class ArrayTiles:
    """The tiles of a (stimuli, units) array."""

    def __init__(self, responses: Any, stimuli: int, width: int | None = None) -> None:
        self.responses = as_array(responses)
        if self.responses.ndim != 2 or len(self.responses) != stimuli or not self.responses.size:
            raise InputError(
                f"Responses need the shape (stimuli, units), with a row for each of the {stimuli} "
                f"labels. They have the shape {self.responses.shape}."
            )
        if self.responses.dtype.kind not in "biuf":
            raise InputError(f"Responses must be numbers, not {self.responses.dtype}.")
        self.units = self.size = self.responses.shape[1]
        self.width = width or tile_width(stimuli)

    def __len__(self) -> int:
        return -(-self.units // self.width)

    def of_units(self, units: np.ndarray) -> np.ndarray:
        return self.responses[:, units]

    def tile(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        start = number * self.width
        values = self.responses[:, start : start + self.width].astype(np.float64)
        if not (finite := np.isfinite(values)).all():
            bad = np.argwhere(~finite)
            raise InputError(
                f"The response of unit {start + bad[0, 1]} to stimulus {bad[0, 0]} is "
                f"{values[tuple(bad[0])]}. Fill in or remove missing responses."
            )
        values -= values[0].copy()
        spread = np.abs(values).max(axis=0)
        varying = np.flatnonzero(spread)
        # Shifted in float64, and scaled if extreme, any unit survives the step to float32.
        scale = np.where(np.abs(np.log10(spread[varying])) > 9, spread[varying], 1)
        return start + varying, (values[:, varying] / scale).astype(np.float32)


def as_array(responses: Any) -> np.ndarray:
    try:
        if isinstance(responses, torch.Tensor):
            responses = responses.detach().cpu().to_dense()
            responses = responses.float() if responses.dtype == torch.bfloat16 else responses
        elif isinstance(responses, pd.DataFrame):
            responses = responses.to_numpy(float, na_value=np.nan)
        array = np.ma.asarray(responses)
    except (TypeError, ValueError) as error:
        raise InputError(f"Responses must be a rectangular array of numbers: {error}.") from None
    if np.ma.is_masked(array):
        stimulus, *_ = np.argwhere(np.ma.getmaskarray(array))[0]
        raise InputError(
            f"A response to stimulus {stimulus} is masked. Every unit needs a response to every "
            "stimulus, so fill those in, or remove their stimuli or units."
        )
    return np.asarray(array)


@dataclass(frozen=True, eq=False)
class Tile:
    """Units that vary, ready for regression."""

    units: np.ndarray
    #: Centred responses of unit length, shape (stimuli, units).
    z: torch.Tensor
    #: Each unit's usual response, on the scale of ``z``. A sparse unit seldom leaves it.
    baseline: torch.Tensor

    @classmethod
    def of(cls, units: np.ndarray, responses: np.ndarray, device: torch.device = CPU) -> "Tile":
        """Standardise float32 responses, in place where the device allows."""
        z = torch.from_numpy(responses).to(device)
        first, middle, last = z[0], z[len(z) // 2], z[-1]
        # Taking out one of its own values first keeps a large offset from swamping a unit.
        z -= torch.maximum(first.minimum(middle), first.maximum(middle).minimum(last))
        mean = z.mean(0)
        z -= mean
        length = (z * z).sum(0).sqrt()
        # The squares of very faint or very loud responses leave the range of float32.
        if (extreme := ((length < 1e-15) | length.isinf()).nonzero()[:, 0]).numel():
            peak = z[:, extreme].abs().amax(0).clamp(min=1e-37)
            length[extreme] = ((z[:, extreme] / peak).norm(dim=0) * peak).clamp(min=1e-37)
        z /= length
        return cls(units, z, -mean / length)


def map_tiles(work: Callable[[Tile], T], tiles: Tiles, device: torch.device = CPU) -> Iterator[T]:
    """``work`` on each tile, in order. A core takes whole tiles, which then stay in its cache."""
    workers = torch.get_num_threads() if device.type == "cpu" else 1
    return map_on_cores(lambda n: work(Tile.of(*tiles.tile(n), device)), range(len(tiles)), workers)


def map_on_cores(work: Callable[[int], T], numbers: range, workers: int) -> Iterator[T]:
    """In order, from up to this many threads, which divide torch's cores between them."""
    cores = torch.get_num_threads()
    workers = min(workers, cores)
    pool = ThreadPoolExecutor(
        workers, initializer=torch.set_num_threads, initargs=(cores // workers,)
    )
    try:
        yield from pool.map(work, numbers)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)
