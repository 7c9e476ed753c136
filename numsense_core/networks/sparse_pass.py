"""A pass through a plain stack of convolutions that does no multiplication twice, and none by zero.

Drawn images are mostly background, so most windows of a layer hold the same values as some other.
A layer is therefore held as ``Maps``: a table of response vectors, and each position's row in it.
The distinct windows of row numbers are the rows of the next layer's table.

A convolution's output is the sum, over the taps t of its kernel, of x(t) · W[t], where x(t) is the
vector under the tap. So each row is multiplied once by every tap's weights, and each window then
adds up its taps' products. Both are weighted sums of a matrix's rows, which ``embedding_bag``
computes from the non-zero entries alone. It adds them in a fixed order, so equal windows get
exactly equal responses, in any batch and on any number of cores.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn.functional import embedding_bag

from numsense_core.cores import MOST_THREADS
from numsense_core.networks.layer import Step
from numsense_core.networks.network import normalise
from numsense_core.networks.passes import Maps, Onlooker, Pass
from numsense_core.networks.sparse_loops import distinct_windows, non_zeros

#: Output channels per product. The weights of all their taps then stay in a core's cache.
CHANNELS = 16
#: The images of a batch share their background's rows. With more distinct windows than this in
#: its first layer, its products would outgrow the processor's cache.
BATCH_WINDOWS, BATCH_PIXELS = 25_000, 2**19
#: With a larger share of distinct windows, as in photographs, the module itself is faster.
MOST_DISTINCT = 0.4


def batch_for(images: np.ndarray) -> int:
    """How many images like these to take at once; 0 if they repeat themselves too little."""
    windows, index = _windows(_colour_codes(images), Step(None, kernel=3))
    if len(windows) > MOST_DISTINCT * index.size:
        return 0
    return max(1, min(BATCH_WINDOWS * len(images) // len(windows), BATCH_PIXELS // index[0].size))


class Convolution:
    """A ``Conv2d`` laid out for tables."""

    def __init__(self, module: nn.Conv2d) -> None:
        assert module.bias is not None
        by_tap = module.weight.flatten(2).permute(1, 2, 0)
        #: Each of shape (input channels, taps × some output channels).
        self.blocks = [block.flatten(1).contiguous() for block in by_tap.split(CHANNELS, 2)]
        self.biases = module.bias.split(CHANNELS)

    def __call__(self, table: torch.Tensor, windows: torch.Tensor) -> torch.Tensor:
        """Shape (windows, output channels). A window holds each tap's row, or −1 for padding."""
        starts, channels, values = map(torch.from_numpy, non_zeros(table.numpy()))
        count, taps = windows.shape
        # The last start opens an empty bag, whose products of zero stand for the padding.
        rows = windows.where(windows >= 0, len(table))
        terms = (rows * taps + torch.arange(taps, dtype=torch.int32)).ravel()
        firsts = torch.arange(0, len(terms), taps, dtype=torch.int32)
        output = torch.empty(count, sum(map(len, self.biases)))
        parts = output.split(CHANNELS, 1)
        for weights, bias, part in zip(self.blocks, self.biases, parts, strict=True):
            products = embedding_bag(
                channels, weights, starts, mode="sum", per_sample_weights=values
            )
            sums = embedding_bag(terms, products.view(-1, len(bias)), firsts, mode="sum")
            torch.add(sums, bias, out=part)
        return output


@dataclass(frozen=True, eq=False)
class SparsePass(Pass):
    #: One for each step that has channels.
    convolutions: Sequence[Convolution]

    @property
    def threads(self) -> int:
        return MOST_THREADS

    def run(self, images: np.ndarray, see: Onlooker) -> None:
        architecture = self.network.architecture
        colours, index = _windows(_colour_codes(images), Step(None, kernel=1))
        table = colours >> torch.tensor([16, 8, 0]) & 255
        table = normalise(table[None, None], architecture)[0, :, 0].T.contiguous()

        weighted = zip(architecture.layers, self.convolutions, strict=True)
        for step in max((layer.steps for layer in self.sources), key=len):
            windows, index = _windows(index, step)
            if not step.channels:
                table = _largest(table, windows)
                continue
            layer, convolve = next(weighted)
            table = convolve(table, windows)
            if layer in self.sources:
                shown = table.relu_() if self.relu else table
                if others := see(layer, Maps(shown, torch.from_numpy(index).flatten(1))):
                    table, index = others.table, others.index.numpy().reshape(-1, *layer.grid)
            table.relu_()


def _colour_codes(images: np.ndarray) -> np.ndarray:
    red, green, blue = np.moveaxis(images, -1, 0).astype(np.int32)
    return red << 16 | green << 8 | blue


def _windows(index: np.ndarray, step: Step) -> tuple[torch.Tensor, np.ndarray]:
    padded = np.pad(index, [(0, 0), *2 * [(step.padding, step.padding)]], constant_values=-1)
    windows, index = distinct_windows(padded, step.kernel, step.stride)
    return torch.from_numpy(windows), index


def _largest(table: torch.Tensor, windows: torch.Tensor) -> torch.Tensor:
    """Max pooling. Padding must not win, so another tap of the window takes its place."""
    first, *others = windows.where(windows >= 0, windows.amax(1, keepdim=True)).T.contiguous()
    largest = table.index_select(0, first)
    for rows in others:
        torch.maximum(largest, table.index_select(0, rows), out=largest)
    return largest
