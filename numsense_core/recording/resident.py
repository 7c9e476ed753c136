"""A layer's responses to every stimulus, held whole on the GPU that will analyse them."""

import numpy as np
import torch

from numsense_core.networks.passes import Maps
from numsense_core.recording.compact import Recording
from numsense_core.recording.scratch import CHANGE, Scratch
from numsense_core.runtime.store import Arrays

#: Responses per tile: a GPU wants few and large ones.
TILE_VALUES = 2**25


class ResidentRecording:
    """It stands in for a ``Recording``, and becomes one to enter the cache."""

    def __init__(self, baseline: Maps, images: int, width: int) -> None:
        """``width`` is that of the cached recording's tiles."""
        self._baseline, self._cached_width = baseline.dense()[0], width
        self._responses = self._baseline.new_empty(images, len(self._baseline))
        self._tiles = self._responses.split(max(1, TILE_VALUES // images), 1)

    def __len__(self) -> int:
        return len(self._tiles)

    @property
    def size(self) -> int:
        return len(self._baseline)

    @property
    def nbytes(self) -> int:
        """What it would take in the cache."""
        rows = (torch.count_nonzero(row != self._baseline) for row in self._responses)
        return int(sum(rows)) * CHANGE.itemsize + 5 * self.size

    def add(self, images: range, maps: Maps, baseline: Maps) -> None:
        self._responses[images.start : images.stop] = maps.dense()

    def tile_on_device(self, number: int) -> tuple[np.ndarray, torch.Tensor]:
        responses = self._tiles[number]
        (varying,) = (responses != responses[0]).any(0).nonzero(as_tuple=True)
        return number * self._tiles[0].shape[1] + varying.cpu().numpy(), responses[:, varying]

    def tile(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        units, responses = self.tile_on_device(number)
        return units, responses.cpu().numpy()

    def of_units(self, units: np.ndarray) -> np.ndarray:
        chosen = torch.from_numpy(units.astype(int)).to(self._responses.device)
        return self._responses[:, chosen].cpu().numpy()

    def to_arrays(self) -> Arrays:
        baseline, scratch = self._baseline.cpu(), Scratch(self.nbytes)
        recording = Recording(baseline.numpy(), len(self._responses), self._cached_width, scratch)
        for image, row in enumerate(self._responses):
            recording.add(range(image, image + 1), Maps.of(row[None]), Maps.of(baseline[None]))
        return recording.to_arrays()
