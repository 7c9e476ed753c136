"""A loaded network, and its responses to an image."""

import copy
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from numsense_core.errors import InputError
from numsense_core.networks.architecture import Architecture, Layer, Region
from numsense_core.networks.device import best_device, full_precision
from numsense_core.networks.passes import Pass, steady_batch
from numsense_core.networks.unit import Unit

#: Sees a layer's output, shape (images, rows, columns, channels), before the network goes on.
#: It may return a replacement for later layers to receive.
Visitor = Callable[[Layer, torch.Tensor], torch.Tensor | None]
#: The same for any output, in the network's own layout, named by its module.
Tap = Callable[[str, torch.Tensor], torch.Tensor]

#: Stands for a module's path in layers that are a call to an activation function.
ACTIVATION = ""
ACTIVATIONS = {"relu", "relu6", "leaky_relu", "prelu", "elu", "selu", "gelu", "silu", "mish"}
ACTIVATIONS |= {"tanh", "hardtanh", "hardswish", "softplus"}


class _DeepEnough(Exception):
    """Ends a forward pass after the last layer of interest."""


def normalise(images: torch.Tensor, architecture: Architecture) -> torch.Tensor:
    """RGB from 0 to 255, shape (images, side, side, 3), as the network's input. Nothing is cut."""
    mean, std = torch.tensor([architecture.mean, architecture.std]).to(images.device)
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
                convolution.to(memory_format=torch.channels_last)
        self._busy = threading.Lock()

    @property
    def reentrant(self) -> bool:
        """Whether threads may run it at once. A module may keep state, and hooks are shared."""
        return False

    def pass_for(self, sample: np.ndarray, layers: Collection[Layer], *, relu: bool) -> Pass:
        """The quickest way to these layers' responses, for images like those of the sample."""
        return Pass(self, layers, relu, steady_batch(self, layers))

    def responses(
        self, image: np.ndarray, layers: Collection[Layer], *, relu: bool = True
    ) -> dict[str, np.ndarray]:
        """Each layer's response to one image, shape (units,)."""
        found = {}

        def keep(layer: Layer, output: torch.Tensor) -> None:
            found[layer.name] = output.to("cpu", copy=True).reshape(-1).numpy()

        self.visit(self.as_batch(image[None]), layers, keep, relu=relu)
        return found

    def input_region(self, unit: Unit) -> Region:
        """The part of an image that ``respond`` takes."""
        return self.architecture.whole_image

    def respond(self, unit: Unit, pixels: torch.Tensor, *, relu: bool) -> torch.Tensor:
        """One unit's responses to RGB images cropped to its ``input_region``. Differentiable."""
        found = []

        def keep(_: Layer, output: torch.Tensor) -> None:
            found.append(output[:, unit.row, unit.column, unit.channel].clone())

        self.visit(pixels, [unit.layer], keep, relu=relu)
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
        waiting = {(layer.module, layer.call): layer for layer in layers}
        calls: Counter[str] = Counter()

        def tap(module: str, output: torch.Tensor) -> torch.Tensor:
            calls[module] += 1
            if (layer := waiting.pop((module, calls[module] - 1), None)) is None:
                return output
            changed = visitor(layer, as_grid(output))
            if not waiting:
                raise _DeepEnough
            if changed is None:
                return output
            return (
                changed.permute(0, 3, 1, 2)
                if output.ndim == 4
                else changed.view(-1, *output.shape[1:])
            )

        modules = {layer.module for layer in layers}
        with self.running(), suppress(_DeepEnough):
            run_tapped(self.module, normalise(images, self.architecture), modules, tap, relu=relu)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Without cuDNN, whose rounding leaks between neighbours and makes constant units vary."""
        turn = nullcontext() if self.reentrant else self._busy
        with turn, full_precision(self.device, cudnn=False):
            yield


def run_tapped(
    module: nn.Module, inputs: torch.Tensor, paths: Collection[str], tap: Tap, *, relu: bool = True
) -> None:
    """Run the module, passing the named submodules' outputs, or activations, through ``tap``."""

    def hook(path: str, _module: nn.Module, _inputs: Any, output: Any) -> Any:
        return tap(path, output) if isinstance(output, torch.Tensor) else output

    with ExitStack() as taps:
        for path in paths:
            if path == ACTIVATION:
                taps.enter_context(_ActivationTap(tap, after=relu))
            else:
                submodule = module.get_submodule(path)
                taps.enter_context(submodule.register_forward_hook(partial(hook, path)))
        module(inputs)


class _ActivationTap(TorchFunctionMode):
    """Finds activations whether a network calls them as modules, as functions or in place."""

    def __init__(self, tap: Tap, *, after: bool) -> None:
        super().__init__()
        self.tap, self.after = tap, after

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "").removesuffix("_") not in ACTIVATIONS or not args:
            return func(*args, **kwargs or {})
        if self.after:
            return self.tap(ACTIVATION, func(*args, **kwargs or {}))
        return func(self.tap(ACTIVATION, args[0]), *args[1:], **kwargs or {})
