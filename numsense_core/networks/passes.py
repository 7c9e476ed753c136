"""Showing a network many images, a batch at a time."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np
import torch

from numsense_core.cores import map_on_cores
from numsense_core.errors import InputError
from numsense_core.networks.layer import Layer, Pooled

if TYPE_CHECKING:
    from numsense_core.networks.network import Network

LARGEST_RESPONSE = 1e30
#: The most images in a batch, and the most responses of one layer to them.
CPU_BATCH, GPU_BATCH = (3, 2**21), (32, 2**26)


class Images(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> np.ndarray:
        """RGB bytes, shape (side, side, 3)."""


@dataclass(frozen=True, eq=False)
class Maps:
    """A layer's responses to some images. Positions that respond alike may share a row."""

    #: Shape (rows, channels).
    table: torch.Tensor
    #: Each position's row, shape (images, positions).
    index: torch.Tensor

    @classmethod
    def of(cls, grid: torch.Tensor) -> "Maps":
        """From a layer's output, shape (images, rows, columns, channels)."""
        table = grid.reshape(-1, grid.shape[-1]).contiguous()
        rows = torch.arange(len(table), dtype=torch.int32, device=grid.device)
        return cls(table, rows.view(len(grid), -1))

    def dense(self) -> torch.Tensor:
        """A copy, shape (images, units)."""
        return self.table[self.index].flatten(1)

    def pooled(self, layer: Layer) -> "Maps":
        """This layer's maps, given its source's."""
        if layer.source is layer:
            return self
        return Maps.of(pool(layer, self.dense().view(-1, *layer.source.shape)))

    def of_units(self, units: torch.Tensor) -> torch.Tensor:
        """Shape (images, units)."""
        channels = self.table.shape[1]
        return self.table[self.index[:, units // channels], units % channels]


#: Is shown a layer's maps before the network goes on, and must not keep or change them. It may
#: return others, of any number of images, for the later layers to receive.
Onlooker = Callable[[Layer, Maps], Maps | None]


def pool(layer: Layer, grid: torch.Tensor) -> torch.Tensor:
    """A layer's responses from its source's, both of shape (images, rows, columns, channels)."""
    if not isinstance(layer, Pooled):
        return grid
    chosen = grid.flatten(1, 2)[:, layer.positions.start : layer.positions.stop]
    # Taken an image at a time, a mean is rounded alike in a batch of any size.
    return torch.stack([image.mean(0) for image in chosen])[:, None, None]


def require_numbers(responses: torch.Tensor, layer: str) -> torch.Tensor:
    """The responses, unless some are NaN, infinite or too large to add up."""
    low, high = responses.aminmax()
    if not (peak := torch.maximum(-low, high).item()) <= LARGEST_RESPONSE:
        raise InputError(
            f"The network responds with {peak:.3g} in {layer}, which cannot be analysed. Check its "
            "weights, and the mean and std that normalise its input."
        )
    return responses


def sample_of(images: Images) -> np.ndarray:
    """Five of them, evenly spaced."""
    return np.stack([images[index] for index in np.linspace(0, len(images) - 1, 5, dtype=int)])


@dataclass(frozen=True, eq=False)
class Pass:
    """Runs the network's own module. A response never depends on which images came together, so a
    unit that sees the same in every image is exactly constant."""

    network: "Network"
    layers: Collection[Layer]
    relu: bool
    batch: int

    @cached_property
    def sources(self) -> dict[Layer, list[Layer]]:
        """The layers to read from the network, each with those that are made from it."""
        return {a.source: [b for b in self.layers if b.source == a.source] for a in self.layers}

    def run(self, images: np.ndarray, see: Onlooker) -> None:
        """Show the ``sources`` for up to ``batch`` images, shape (images, side, side, 3)."""

        def visit(layer: Layer, output: torch.Tensor) -> torch.Tensor | None:
            others = see(layer, Maps.of(output[: len(images) - self.batch or None]))
            return None if others is None else others.dense().view(-1, *layer.shape)

        # A shorter batch could be rounded differently, so its last image is repeated.
        filled = images[np.arange(self.batch).clip(max=len(images) - 1)]
        self.network.visit(self.network.as_batch(filled), self.sources, visit, relu=self.relu)

    def over(self, images: Images, see: Callable[[range, Layer, Maps], None]) -> Iterator[float]:
        """Yields the share that is done. ``see`` is told which images, and runs in any thread."""

        def show(numbers: range) -> float:
            def look(source: Layer, maps: Maps) -> None:
                require_numbers(maps.table, source.name)
                for layer in self.sources[source]:
                    see(numbers, layer, maps.pooled(layer))

            self.run(np.stack([images[number] for number in numbers]), look)
            return numbers.stop / len(images)

        every = range(len(images))
        batches = [every[start : start + self.batch] for start in every[:: self.batch]]
        return map_on_cores(show, batches, self.threads)

    @property
    def threads(self) -> int:
        """With two, the network is busy with one image while the other is being recorded."""
        return 1 + self.network.reentrant


def steady_batch(network: "Network", layers: Collection[Layer]) -> int:
    """The most images that the module takes at once and treats alike, wherever they stand and
    whatever stands beside them. A CPU gains little, so there only libraries' networks are tried."""
    architecture, on_cpu = network.architecture, network.device.type == "cpu"
    most_images, most_responses = CPU_BATCH if on_cpu else GPU_BATCH
    size = min(most_images, most_responses // max(each.units for each in architecture.layers))
    if size <= 1 or (on_cpu and not network.reentrant):
        return 1
    side, firsts, alike = architecture.side, {}, []
    noise = np.random.default_rng(0).integers(256, size=(1, side, side, 3), dtype=np.uint8)

    def compare(layer: Layer, output: torch.Tensor) -> None:
        if layer in firsts:
            output = output[:1]
        else:
            firsts[layer] = output[0].clone()
            alike.append(len(output) == size)
        alike.append(bool((output == firsts[layer]).all()))

    network.visit(network.as_batch(images := noise.repeat(size, 0)), layers, compare)
    if not network.reentrant:  # A user's module might take statistics over its whole batch.
        images[1:] = 0
        network.visit(network.as_batch(images), layers, compare)
    return size if all(alike) else 1
