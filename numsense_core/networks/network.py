"""A loaded network, and its responses to an image."""

import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress

import numpy as np
import torch
from torch import nn

from numsense_core.errors import InputError, WeightsError
from numsense_core.networks.architecture import Architecture, Region
from numsense_core.networks.device import best_device, full_precision
from numsense_core.networks.layer import Layer
from numsense_core.networks.passes import Pass, pool, steady_batch
from numsense_core.networks.taps import run_tapped
from numsense_core.networks.unit import Unit

#: Sees a layer's output, shape (images, rows, columns, channels), before the network goes on.
#: It may return a replacement for later layers to receive.
Visitor = Callable[[Layer, torch.Tensor], torch.Tensor | None]
#: The shares of red, green and blue in grey, as in Pillow and torchvision.
LUMA = (0.299, 0.587, 0.114)


class _DeepEnough(Exception):
    """Ends a forward pass after the last layer of interest."""


def normalise(images: torch.Tensor, architecture: Architecture) -> torch.Tensor:
    """RGB from 0 to 255, shape (images, side, side, 3), as the network's input. Nothing is cut."""
    mean, std = torch.tensor([architecture.mean, architecture.std]).to(images.device)
    if len(mean) == 1:
        images = (images * mean.new_tensor(LUMA)).sum(3, keepdim=True)
    return ((images / 255 - mean) / std).permute(0, 3, 1, 2)


class Network:
    """A module, which it freezes and moves to the best device."""

    def __init__(
        self,
        architecture: Architecture,
        module: nn.Module,
        *,
        reentrant: bool = False,
        on_cpu: bool = False,
    ) -> None:
        self.architecture = architecture
        self.device = torch.device("cpu") if on_cpu else best_device()
        #: Whether threads may run it at once.
        self.reentrant = reentrant and self.device.type == "cpu"
        #: Why some of its weights are NaN, if some are.
        self.missing = ""
        self.module = module.eval().requires_grad_(False).float().to(self.device)
        for convolution in self.module.modules():
            if isinstance(convolution, nn.Conv2d):
                convolution.to(memory_format=torch.channels_last)
        self._busy = threading.Lock()
        self._batches: dict[frozenset[Layer], int] = {}

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in self.module.parameters())

    def pass_for(self, sample: np.ndarray, layers: Collection[Layer], *, relu: bool) -> Pass:
        """The quickest way to these layers' responses, for images like those of the sample."""
        if (sources := frozenset(layer.source for layer in layers)) not in self._batches:
            self._batches[sources] = steady_batch(self, sources)
        return Pass(self, layers, relu, self._batches[sources])

    def responses(
        self, image: np.ndarray, layers: Collection[Layer], *, relu: bool = True
    ) -> dict[str, np.ndarray]:
        """Each layer's response to one image, shape (units,)."""
        found = {}

        def keep(source: Layer, output: torch.Tensor) -> None:
            for layer in (each for each in layers if each.source == source):
                found[layer.name] = pool(layer, output).to("cpu", copy=True).reshape(-1).numpy()

        self.visit(self.as_batch(image[None]), {each.source for each in layers}, keep, relu=relu)
        return found

    def input_region(self, unit: Unit) -> Region:
        """The part of an image that ``respond`` takes."""
        return self.architecture.whole_image

    def respond(self, unit: Unit, pixels: torch.Tensor, *, relu: bool) -> torch.Tensor:
        """One unit's responses to RGB images cropped to its ``input_region``. Differentiable."""
        found = []

        def keep(_: Layer, output: torch.Tensor) -> None:
            found.append(pool(unit.layer, output)[:, unit.row, unit.column, unit.channel].clone())

        self.visit(pixels, [unit.layer.source], keep, relu=relu)
        return found[0]

    def receptive_field(self, unit: Unit) -> Region:
        """The pixels of a noise image from which a gradient reaches the unit's place."""
        side = self.architecture.side
        noise = 255 * torch.rand(4, side, side, 3, generator=torch.Generator().manual_seed(0))
        noise = noise.to(self.device).requires_grad_()

        def descend(_: Layer, output: torch.Tensor) -> None:
            output[:, unit.row, unit.column].sum().backward()

        if not unit.layer.sees_everything:
            self.visit(noise, [unit.layer], descend, relu=False)
        if noise.grad is None or not noise.grad.any():
            return self.architecture.whole_image
        rows, columns = np.nonzero(noise.grad.abs().sum((0, 3)).cpu().numpy())
        return range(rows.min(), rows.max() + 1), range(columns.min(), columns.max() + 1)

    def as_batch(self, images: np.ndarray) -> torch.Tensor:
        side = self.architecture.side
        if (shape := images.shape[1:]) != (side, side, 3):
            raise InputError(f"The network takes {side} × {side} RGB images, not {shape}.")
        return torch.tensor(images).to(self.device)

    def visit(
        self,
        images: torch.Tensor,
        layers: Collection[Layer],
        visitor: Visitor,
        *,
        relu: bool = True,
    ) -> None:
        """Run the images as deep as the layers go, and show the visitor each on the way."""
        waiting: dict[tuple[str, int], list[Layer]] = {}
        for layer in sorted(layers, key=self.architecture.depth):  # One output may have two names.
            waiting.setdefault((layer.module, layer.call), []).append(layer)
        calls: Counter[str] = Counter()

        def tap(module: str, output: torch.Tensor) -> torch.Tensor:
            calls[module] += 1
            for layer in waiting.pop((module, calls[module] - 1), []):
                output = self._shown(layer, output, visitor)
            if not waiting:
                raise _DeepEnough
            return output

        modules = {layer.module for layer in layers}
        with self.running(), suppress(_DeepEnough):
            run_tapped(self.module, normalise(images, self.architecture), modules, tap, relu=relu)

    def _shown(self, layer: Layer, output: torch.Tensor, visitor: Visitor) -> torch.Tensor:
        """The output, or the visitor's replacement in the same layout."""
        if self.missing and output.isnan().any():
            raise WeightsError(
                f"{layer.name} cannot be read, since {self.missing}. Choose an earlier layer, or "
                "build the network with your head and give it as package.module:factory."
            )
        axes = layer.axes or ((0, 2, 3, 1) if output.ndim == 4 else range(output.ndim))
        in_order = output.permute(*axes)
        if (changed := visitor(layer, in_order.reshape(-1, *layer.shape))) is None:
            return output
        return changed.reshape(-1, *in_order.shape[1:]).permute(*np.argsort(axes).tolist())

    @contextmanager
    def running(self) -> Iterator[None]:
        """Without cuDNN, whose rounding leaks between neighbours and makes constant units vary."""
        turn = nullcontext() if self.reentrant else self._busy
        with turn, full_precision(self.device, cudnn=False):
            yield
