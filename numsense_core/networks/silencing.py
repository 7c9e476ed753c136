"""Running a network with some units held at zero. The network itself is never changed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from numsense_core.networks.layer import Layer, Pooled
from numsense_core.networks.passes import Maps, Pass, require_numbers

#: Responses in the silenced layer, over all the conditions that go through together.
BATCH_VALUES = 2**23


class Silencer:
    """The deepest layer's responses under several conditions, which share the layers before."""

    def __init__(self, showing: Pass, layer: Layer, silenced: Sequence[np.ndarray]) -> None:
        """``showing`` has the layer to silence units in, and the one to read."""
        self.showing, self.layer = replace(showing, batch=1), layer.source
        self.later = max(showing.layers, key=showing.network.architecture.depth)
        device, channels = showing.network.device, layer.shape[2]
        if isinstance(layer, Pooled):  # Such a unit is silent once all that it averages are.
            firsts = channels * np.array(layer.positions)[:, None]
            silenced = [(firsts + units).ravel() for units in silenced]
        # For each condition: the positions it touches, then each unit's position and channel.
        self.conditions = [
            [torch.from_numpy(part).long().to(device) for part in (*places, units % channels)]
            for units in silenced
            for places in [np.unique(units // channels, return_inverse=True)]
        ]
        can_branch = type(showing) is not Pass or self._can_branch()
        self.together = max(1, BATCH_VALUES // self.layer.units) if can_branch else 1

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """Shape (conditions, units of the deepest layer)."""
        size, starts = self.together, range(0, len(self.conditions), self.together)
        return np.vstack([self._run(image, self.conditions[at : at + size]) for at in starts])

    def _can_branch(self) -> bool:
        """Whether the later layers accept more images than the earlier ones saw. They do not if
        they join the silenced layer to an earlier one, as DenseNet's do."""
        side, pair = self.showing.network.architecture.side, self.conditions[:2]
        noise = np.random.default_rng(0).integers(256, size=(side, side, 3), dtype=np.uint8)
        apart = np.vstack([self._run(noise, [each]) for each in pair])
        try:
            together = self._run(noise, pair)
        except (RuntimeError, ValueError, AssertionError):
            return False
        close = 1e-3 * np.abs(apart).max()
        return together.shape == apart.shape and np.allclose(together, apart, atol=close)

    def _run(self, image: np.ndarray, conditions: list[list[torch.Tensor]]) -> np.ndarray:
        found = []

        def see(layer: Layer, maps: Maps) -> Maps | None:
            silenced = _silenced(maps, conditions) if layer == self.layer else None
            if layer == self.later.source:
                responses = (silenced or maps).pooled(self.later).dense()
                found.append(require_numbers(responses, layer.name).cpu().numpy())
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
