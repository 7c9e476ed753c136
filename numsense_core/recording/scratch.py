"""Room for the responses that differ from a baseline's."""

import tempfile
import threading
from typing import IO

import numpy as np

from numsense_core.runtime.folders import explaining_disk_errors, results_folder

#: Bytes in memory, for responses and the network's weights. Any more responses go to a file.
MEMORY = 1_150_000_000

#: A response that differs from the baseline's. Its unit's index is kept modulo 2**16, which tells
#: units apart within a tile.
CHANGE = np.dtype([("place", "<u2"), ("value", "<f4")])


class Scratch:
    """A long list of changes. It starts in memory, and goes on in a file that dies with the
    process. The system lends the memory only as it is filled."""

    def __init__(self, memory: int = MEMORY) -> None:
        self.memory = np.empty(memory // CHANGE.itemsize, CHANGE)
        self._used, self._folder = 0, results_folder()  # Other threads may have another cache.
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def hold(self, changes: np.ndarray) -> int:
        """Returns their place in the list. They lie wholly in memory, or wholly in the file."""
        with self._lock, explaining_disk_errors():
            if (start := self._used) + len(changes) > len(self.memory):
                if self._file is None:
                    self._folder.mkdir(parents=True, exist_ok=True)
                    self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
                start = len(self.memory) + self._file.seek(0, 2) // CHANGE.itemsize
                self._file.write(changes.view(np.uint8).data)
                self._file.flush()
                return start
            self._used += len(changes)
        self.memory[start : start + len(changes)].view(np.uint8)[:] = changes.view(np.uint8)
        return start

    def gather(self, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An array that holds these (start, stop) spans of the list, and their spans within it."""
        if spans.max() <= len(self.memory):
            return self.memory, spans
        return self.packed(spans)

    def packed(self, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As ``gather``, with nothing else in the array."""
        stops = np.cumsum(lengths := spans[:, 1] - spans[:, 0])
        changes = np.empty(stops[-1], CHANGE)
        size, memory, raw = CHANGE.itemsize, self.memory.view(np.uint8), changes.view(np.uint8)
        for (start, stop), end in zip((spans * size).tolist(), stops * size, strict=True):
            part = raw[end - (stop - start) : end]
            if stop <= len(memory):
                part[:] = memory[start:stop]
            elif self._file:
                with self._lock:
                    self._file.seek(start - len(memory))
                    self._file.readinto(part)  # type: ignore[attr-defined]
        return changes, np.column_stack([stops - lengths, stops])
