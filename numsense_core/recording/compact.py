"""A layer's responses to every stimulus, held exactly and compactly.

Most units answer most images as they answer a baseline image, because they see only background or
stay silent. Keeping only the responses that differ turns 6.8 GB into a fraction of that.
"""

from typing import TYPE_CHECKING

import numpy as np

from numsense_core.recording.scratch import CHANGE, Scratch
from numsense_core.runtime.store import Arrays

if TYPE_CHECKING:
    from numsense_core.networks.passes import Maps


class Recording:
    def __init__(self, baseline: np.ndarray, images: int, width: int, scratch: Scratch) -> None:
        """Start with the responses to the baseline image. Tiles are ``width`` units wide."""
        self.baseline, self.width = baseline, width
        #: Whether any image changes each unit's response.
        self.changed = np.zeros(len(baseline), bool)
        self._scratch = scratch
        self._edges = np.minimum(np.arange(len(self) + 1) * width, len(baseline)).astype(np.uint32)
        # For each image: where in the scratch each tile's changes begin, and the last one's end.
        self._starts = np.zeros((images, len(self) + 1), int)

    def __len__(self) -> int:
        """The number of tiles."""
        return -(-len(self.baseline) // self.width)

    @property
    def size(self) -> int:
        """The number of units that may vary."""
        return int(np.count_nonzero(self.changed))

    @property
    def nbytes(self) -> int:
        changes = int((self._starts[:, -1] - self._starts[:, 0]).sum())
        return changes * CHANGE.itemsize + self.baseline.nbytes + self.changed.nbytes

    def add(self, images: range, maps: "Maps", baseline: "Maps") -> None:
        """Record some images, in any order and from any thread."""
        from numsense_core.recording.loops import find_changes, mark

        table, usual = maps.table.cpu().numpy(), (baseline.table.numpy(), baseline.index[0].numpy())
        units, changes = (np.empty(len(self.baseline), kind) for kind in (np.uint32, CHANGE))
        for image, index in zip(images, maps.index.cpu().numpy(), strict=True):
            count = find_changes(table, index, *usual, units, changes)
            mark(self.changed, units[:count])
            start = self._scratch.hold(changes[:count])
            self._starts[image] = start + np.searchsorted(units[:count], self._edges)

    def tile(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """The tile's units that vary, and their responses, shape (stimuli, units)."""
        start = number * self.width
        units = start + np.flatnonzero(self.changed[start : start + self.width])
        responses = self._of_tile(number, units)
        # A unit is constant, too, if every image changes it alike.
        first = responses[0]
        suspects = np.flatnonzero((first != self.baseline[units]) & (first == responses[-1]))
        if len(constant := suspects[(responses[:, suspects] == first[suspects]).all(0)]):
            return np.delete(units, constant), np.delete(responses, constant, 1).copy()
        return units, responses

    def of_units(self, units: np.ndarray) -> np.ndarray:
        """The responses of any units, shape (stimuli, units)."""
        distinct, order = np.unique(units, return_inverse=True)
        responses = np.empty((len(self._starts), len(distinct)), np.float32)
        edges = np.searchsorted(distinct, self._edges)
        for number in np.flatnonzero(np.diff(edges)).tolist():
            here = slice(edges[number], edges[number + 1])
            responses[:, here] = self._of_tile(number, distinct[here], with_spare=True)[:, :-1]
        return responses if np.array_equal(distinct, units) else responses[:, order]

    def _of_tile(self, number: int, units: np.ndarray, *, with_spare: bool = False) -> np.ndarray:
        """A spare last column takes the changes of the units that are not listed."""
        from numsense_core.recording.loops import scatter

        column = np.full(2**16, len(units), np.uint32)
        column[units % 2**16] = np.arange(len(units))
        responses = np.empty((len(self._starts), len(units) + with_spare), np.float32)
        responses[:, : len(units)] = self.baseline[units]
        scatter(responses, column, *self._scratch.gather(self._starts[:, [number, number + 1]]))
        return responses

    def to_arrays(self) -> Arrays:
        return {
            "baseline": self.baseline,
            "width": np.array(self.width),
            "changed": self.changed,
            "starts": self._starts - self._starts[:, :1],
            "changes": self._scratch.packed(self._starts[:, [0, -1]])[0],
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Recording":
        starts, scratch = arrays["starts"], Scratch(memory=0)
        recording = cls(arrays["baseline"], len(starts), int(arrays["width"]), scratch)
        scratch.memory, recording.changed = arrays["changes"], arrays["changed"]
        recording._starts = starts + np.cumsum(starts[:, -1])[:, None] - starts[:, -1:]
        return recording
