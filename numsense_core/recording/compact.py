"""A layer's responses to every stimulus, held exactly and compactly.

Most units answer most images as they answer the first, because they see only background or stay
silent. Keeping only the responses that differ turns 6.8 GB into a fraction of that.
"""

import tempfile
import threading
from typing import IO

import numpy as np

from numsense_core.runtime.folders import explaining_disk_errors, results_folder
from numsense_core.runtime.store import Arrays

#: Bytes of responses held in memory. Any more go to a scratch file.
MEMORY = 1_300_000_000

#: A response that differs from the first image's. Its unit's index is kept modulo 2**16, which
#: tells units apart within a tile.
_CHANGE = np.dtype([("place", "<u2"), ("value", "<f4")])


class Scratch:
    """Room for changes: in memory while it lasts, then in a file that dies with the process."""

    def __init__(self, memory: int = MEMORY) -> None:
        self._room = memory
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def hold(self, changes: np.ndarray) -> np.ndarray | int:
        """The array itself, or its offset in the file."""
        with self._lock, explaining_disk_errors():
            self._room -= changes.nbytes
            if self._room >= 0:
                return changes
            if self._file is None:
                results_folder().mkdir(parents=True, exist_ok=True)
                self._file = tempfile.TemporaryFile(dir=results_folder())  # noqa: SIM115
            offset = self._file.seek(0, 2)
            self._file.write(changes.view(np.uint8).data)
            self._file.flush()
            return offset

    def read(self, held: np.ndarray | int, start: int, stop: int) -> np.ndarray:
        if isinstance(held, np.ndarray):
            return held[start:stop]
        assert self._file
        with self._lock:
            self._file.seek(held + start * _CHANGE.itemsize)
            return np.frombuffer(self._file.read((stop - start) * _CHANGE.itemsize), _CHANGE)


class Recording:
    def __init__(self, first: np.ndarray, images: int, width: int, scratch: Scratch) -> None:
        """Start with the responses to the first image. Tiles are ``width`` units wide."""
        self.first, self.width = first, width
        self.varies = np.zeros(len(first), bool)
        self._scratch = scratch
        self._edges = np.arange(len(self) + 1) * width
        # For each later image: its changes, and where each tile's begin.
        self._changes: list[np.ndarray | int] = [0] * (images - 1)
        self._starts = np.zeros((images - 1, len(self) + 1), int)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        """The number of tiles."""
        return -(-len(self.first) // self.width)

    @property
    def size(self) -> int:
        """The number of units that vary."""
        return int(np.count_nonzero(self.varies))

    @property
    def nbytes(self) -> int:
        changes = int(self._starts[:, -1].sum())
        return changes * _CHANGE.itemsize + self.first.nbytes + self.varies.nbytes

    def add(self, image: int, responses: np.ndarray) -> np.ndarray:
        """Record a later image, in any order and from any thread. Returns the responses kept."""
        differs = responses != self.first
        with self._lock:
            self.varies |= differs
        units = np.flatnonzero(differs)
        changes = np.empty(len(units), _CHANGE)
        changes["place"] = units
        changes["value"] = values = responses[units]
        self._changes[image - 1] = self._scratch.hold(changes)
        self._starts[image - 1] = np.searchsorted(units, self._edges)
        return values

    def tile(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """The tile's units that vary, and their responses, shape (stimuli, units)."""
        from numsense_core.recording.scatter import scatter

        start = number * self.width
        units = start + np.flatnonzero(self.varies[start : start + self.width])
        column = np.empty(2**16, np.uint16)
        column[units % 2**16] = np.arange(len(units))
        responses = np.empty((len(self._changes) + 1, len(units)), np.float32)
        responses[:] = self.first[units]
        for row, held, starts in zip(responses[1:], self._changes, self._starts, strict=True):
            scatter(row, column, self._scratch.read(held, starts[number], starts[number + 1]))
        return units, responses

    def of_units(self, units: np.ndarray) -> np.ndarray:
        """The responses of any units, shape (stimuli, units)."""
        responses = np.tile(self.first[units], (len(self._changes) + 1, 1))
        tiles = np.where(self.varies[units], units // self.width, -1)
        for number in np.unique(tiles[tiles >= 0]):
            varying, values = self.tile(number)
            here = np.flatnonzero(tiles == number)
            responses[:, here] = values[:, np.searchsorted(varying, units[here])]
        return responses

    def to_arrays(self) -> Arrays:
        images = zip(self._changes, self._starts, strict=True)
        return {
            "first": self.first,
            "width": np.array(self.width),
            "varies": self.varies,
            "starts": self._starts,
            "changes": np.concatenate([self._scratch.read(h, 0, s[-1]) for h, s in images]),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Recording":
        recording = cls(arrays["first"], len(arrays["starts"]) + 1, int(arrays["width"]), Scratch())
        recording.varies, recording._starts = arrays["varies"], arrays["starts"]
        ends = np.cumsum(arrays["starts"][:, -1])
        recording._changes = list(np.split(arrays["changes"], ends[:-1]))
        return recording
