"""A loaded network, and its responses to an image."""

import copy
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import numpy as np
import torch
from torch import nn

from numsense_core.errors import InputError
from numsense_core.networks.architecture import Architecture, Layer
from numsense_core.networks.device import best_device

#: Sees a layer's output, shape (images, rows, columns, channels), before the network goes on.
#: What it changes in place, later layers receive.
Visitor = Callable[[Layer, torch.Tensor], None]


class _DeepEnough(Exception):
    """Ends a forward pass after the last layer of interest."""


def normalise(images: torch.Tensor, architecture: Architecture) -> torch.Tensor:
    """RGB from 0 to 255, shape (images, side, side, 3), as the network's input. Nothing is cut."""
    mean, std = torch.tensor([architecture.mean, architecture.std], device=images.device)
    return ((images / 255 - mean) / std).permute(0, 3, 1, 2)


def as_grid(output: torch.Tensor) -> torch.Tensor:
    """A view of maps, tokens or a vector with the shape (images, rows, columns, channels)."""
    if output.ndim == 4:
        return output.permute(0, 2, 3, 1)
    return output[:, :, None] if output.ndim == 3 else output[:, None, None]


class Network:
    """A frozen copy of a module, on the best device."""

    def __init__(self, architecture: Architecture, module: nn.Module) -> None:
        self.architecture = architecture
        self.device = best_device()
        self.module = copy.deepcopy(module).eval().requires_grad_(False).float().to(self.device)
        for convolution in self.module.modules():
            if isinstance(convolution, nn.Conv2d):
                convolution.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._hooks = threading.Lock()

    def responses(
        self, image: np.ndarray, layers: Collection[Layer], *, relu: bool = True
    ) -> dict[str, np.ndarray]:
        """Each layer's response to one image, shape (units,).

        Images go through one at a time. On a CPU that is as fast as a batch, and rounding then
        never depends on which images came together.
        """
        found = {}

        def keep(layer: Layer, output: torch.Tensor) -> None:
            found[layer.name] = output.to("cpu", copy=True).reshape(-1).numpy()

        self.visit(self.as_batch(image), layers, keep, relu=relu)
        return found

    def as_batch(self, image: np.ndarray) -> torch.Tensor:
        side = self.architecture.side
        if image.shape != (side, side, 3):
            raise InputError(f"The network takes {side} × {side} RGB images, not {image.shape}.")
        return torch.tensor(image[None], device=self.device)

    def visit(
        self,
        images: torch.Tensor,
        layers: Collection[Layer],
        visitor: Visitor,
        *,
        relu: bool = True,
    ) -> None:
        """Run the images as deep as the layers go, and show the visitor each on the way."""
        waiting = {(layer.module, layer.call): layer for layer in layers}
        calls: Counter[str] = Counter()

        def hook(
            path: str, _: nn.Module, inputs: tuple, output: torch.Tensor | None = None
        ) -> None:
            calls[path] += 1
            if layer := waiting.pop((path, calls[path] - 1), None):
                visitor(layer, as_grid(inputs[0] if output is None else output))
                if not waiting:
                    raise _DeepEnough

        with self._hooks, ExitStack() as hooks, without_cudnn(), suppress(_DeepEnough):
            for path, activation in {layer.module: layer.activation for layer in layers}.items():
                module = self.module.get_submodule(path)
                before = activation and not relu
                add = module.register_forward_pre_hook if before else module.register_forward_hook
                hooks.enter_context(add(partial(hook, path)))
            self.module(normalise(images, self.architecture))


@contextmanager
def without_cudnn() -> Iterator[None]:
    """cuDNN's transforms leak rounding between neighbouring units, so constant ones would vary."""
    enabled, torch.backends.cudnn.enabled = torch.backends.cudnn.enabled, False
    try:
        yield
    finally:
        torch.backends.cudnn.enabled = enabled
