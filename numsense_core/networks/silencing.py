"""Running a network with some units held at zero. The network itself is never changed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from numsense_core.networks.architecture import Layer
from numsense_core.networks.passes import Maps, Pass, require_numbers

#: Responses in the silenced layer, over all the conditions that go through together.
BATCH_VALUES = 2**23


class Silencer:
    """The deepest layer's responses under several conditions, which share the layers before."""

    def __init__(self, showing: Pass, layer: Layer, silenced: Sequence[np.ndarray]) -> None:
        """``showing`` has the layer to silence units in, and the one to read."""
        self.showing, self.layer = replace(showing, batch=1), layer
        self.later = max(showing.layers, key=showing.network.architecture.layers.index)
        device, channels = showing.network.device, layer.shape[2]
        # For each condition: the positions it touches, then each unit's position and channel.
        self.conditions = [
            [torch.from_numpy(part).long().to(device) for part in (*places, units % channels)]
            for units in silenced
            for places in [np.unique(units // channels, return_inverse=True)]
        ]

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """Shape (conditions, units of the deepest layer)."""
        size = max(1, BATCH_VALUES // self.layer.units)
        starts = range(0, len(self.conditions), size)
        return np.vstack([self._run(image, self.conditions[at : at + size]) for at in starts])

    def _run(self, image: np.ndarray, conditions: list[list[torch.Tensor]]) -> np.ndarray:
        found = []

        def see(layer: Layer, maps: Maps) -> Maps | None:
            silenced = _silenced(maps, conditions) if layer == self.layer else None
            if layer == self.later:
                found.append(require_numbers((silenced or maps).dense(), layer.name).cpu().numpy())
            return silenced

        self.showing.run(image[None], see)
        return found[0]


def _silenced(maps: Maps, conditions: list[list[torch.Tensor]]) -> Maps:
    """One image's maps under each condition. Only the positions that it touches get new rows."""
    tables, index = [maps.table], maps.index.repeat(len(conditions), 1)
    for rows, (positions, among, channels) in zip(index, conditions, strict=True):
        (table := maps.table[rows[positions]])[among, channels] = 0
        rows[positions] = torch.arange(len(table)).to(rows) + sum(map(len, tables))
        tables.append(table)
    return Maps(torch.cat(tables), index)
