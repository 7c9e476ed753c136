"""Running a network with some units held at zero. The network itself is never changed."""

from collections.abc import Sequence

import numpy as np
import torch

from numsense_core.networks.architecture import Layer
from numsense_core.networks.network import Network
from numsense_core.networks.passes import require_numbers

#: Responses in the silenced layer, over all the conditions that go through together.
BATCH_VALUES = 2**23


class Silencer:
    """A later layer's responses under several conditions, which share the layers before."""

    def __init__(
        self,
        network: Network,
        layer: Layer,
        silenced: Sequence[np.ndarray],
        later: Layer,
        *,
        relu: bool = True,
    ) -> None:
        self.network, self.layer, self.later, self.relu = network, layer, later, relu
        self.silenced = [torch.from_numpy(units).long().to(network.device) for units in silenced]

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """Shape (conditions, units of the later layer)."""
        size = max(1, BATCH_VALUES // self.layer.units)
        starts = range(0, len(self.silenced), size)
        return np.vstack(
            [self._run(image, self.silenced[start : start + size]) for start in starts]
        )

    def _run(self, image: np.ndarray, conditions: list[torch.Tensor]) -> np.ndarray:
        found = []

        def visit(layer: Layer, output: torch.Tensor) -> torch.Tensor:
            if layer == self.layer:
                flat = output.reshape(1, -1).repeat(len(conditions), 1)
                for row, units in zip(flat, conditions, strict=True):
                    row[units] = 0
                output = flat.view(-1, *layer.shape)
            if layer == self.later:
                responses = require_numbers(output.reshape(len(conditions), -1), layer.name)
                found.append(responses.to("cpu", copy=True).numpy())
            return output

        self.network.visit(
            self.network.as_batch(image[None]), {self.layer, self.later}, visit, relu=self.relu
        )
        return found[0]
