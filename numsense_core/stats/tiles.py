"""Responses in pieces: a few thousand units at a time, on every core."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
import pandas as pd
import torch

from numsense_core.cores import MOST_THREADS, map_on_cores
from numsense_core.errors import InputError

#: Responses per tile: 8 MB of float32.
TILE_VALUES = 2**21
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
    #: One of each unit's values in ``z``. On a CPU it is the one that a sparse unit seldom leaves.
    baseline: torch.Tensor

    @classmethod
    def of(cls, units: np.ndarray, responses: Any, device: torch.device = CPU) -> "Tile":
        """Standardise float32 responses, in place where the device allows."""
        if device == CPU:
            from numsense_core.stats.standardising import standardise

            baseline = torch.from_numpy(standardise(responses))
            return cls(units, torch.from_numpy(responses), baseline)
        z = torch.as_tensor(responses).to(device)
        z = z - z[0]  # So that a large offset does not swamp a unit.
        z /= z.abs().amax(0)  # So that the squares stay within the range of float32.
        z -= z.mean(0)
        return cls(units, z.div_(torch.linalg.vector_norm(z, dim=0)), z[0])


def map_tiles(work: Callable[[Tile], T], tiles: Tiles, device: torch.device = CPU) -> Iterator[T]:
    """``work`` on each tile, in order. A core takes whole tiles, which then stay in its cache."""
    read: Callable[[int], tuple[np.ndarray, Any]] = getattr(tiles, "tile_on_device", tiles.tile)
    threads = MOST_THREADS if device == CPU else 1
    return map_on_cores(lambda n: work(Tile.of(*read(n), device)), range(len(tiles)), threads)
