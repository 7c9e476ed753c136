"""Plain stacks of convolutions as torch modules."""

from collections import OrderedDict
from collections.abc import Callable, Collection
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from numsense_core.networks.architecture import Architecture, Region
from numsense_core.networks.layer import Layer
from numsense_core.networks.network import Network, Visitor, normalise
from numsense_core.networks.passes import Pass
from numsense_core.networks.unit import Unit, spans, stack_field

if TYPE_CHECKING:
    from numsense_core.networks.sparse_pass import Convolution


def build_features(architecture: Architecture) -> nn.Sequential:
    """The stack, numbered as torchvision numbers a model's ``features``."""
    modules: list[nn.Module] = []
    channels = 3
    for step in architecture.steps:
        if step.channels:
            convolution = nn.Conv2d(channels, step.channels, step.kernel, step.stride, step.padding)
            modules += [convolution, nn.ReLU(inplace=True)]
            channels = step.channels
        else:
            modules.append(nn.MaxPool2d(step.kernel, step.stride, step.padding))
    return nn.Sequential(*modules)


def build_head(architecture: Architecture, dropout: float = 0) -> nn.Sequential:
    """The dense layers, numbered as torchvision numbers a model's ``classifier``."""
    assert architecture.head
    modules: list[nn.Module] = []
    width = architecture.layers[-1].shape[2] * architecture.head.side**2
    for part in architecture.head.parts:
        if isinstance(part, int):
            modules.append(nn.Linear(width, width := part))
        else:
            modules.append(nn.ReLU(inplace=True) if part == "relu" else nn.Dropout(dropout))
    return nn.Sequential(*modules)


def build_whole(architecture: Architecture) -> nn.Sequential:
    parts = OrderedDict[str, nn.Module](features=build_features(architecture))
    if architecture.head:
        parts["avgpool"] = nn.AdaptiveAvgPool2d(architecture.head.side)
        parts |= {"flatten": nn.Flatten(), "classifier": build_head(architecture)}
    return nn.Sequential(parts)


class StackNetwork(Network):
    """It skips an image's background, and computes a single unit from its receptive field.

    It does so for the ReLUs of its convolutions, and leaves other layers to the ``whole`` network.
    """

    def __init__(
        self, architecture: Architecture, features: nn.Module, whole: Callable[[], Network]
    ) -> None:
        super().__init__(architecture, features, reentrant=True)
        self._whole = whole

    def visit(
        self,
        images: torch.Tensor,
        layers: Collection[Layer],
        visitor: Visitor,
        *,
        relu: bool = True,
    ) -> None:
        visit = super().visit if _are_plain(layers) else self._whole().visit
        visit(images, layers, visitor, relu=relu)

    def pass_for(self, sample: np.ndarray, layers: Collection[Layer], *, relu: bool) -> Pass:
        from numsense_core.networks.sparse_pass import SparsePass, batch_for

        if not _are_plain(layers):
            return self._whole().pass_for(sample, layers, relu=relu)
        if self.device.type == "cpu" and (batch := batch_for(sample)):
            return SparsePass(self, layers, relu, batch, self._convolutions)
        return super().pass_for(sample, layers, relu=relu)

    @cached_property
    def _convolutions(self) -> list["Convolution"]:
        from numsense_core.networks.sparse_pass import Convolution

        return [Convolution(part) for part in self.module.children() if isinstance(part, nn.Conv2d)]

    def receptive_field(self, unit: Unit) -> Region:
        return self.input_region(unit) if unit.layer.steps else super().receptive_field(unit)

    def input_region(self, unit: Unit) -> Region:
        side = self.architecture.side
        return stack_field(unit, side) if unit.layer.steps else super().input_region(unit)

    def respond(self, unit: Unit, pixels: torch.Tensor, *, relu: bool) -> torch.Tensor:
        if not unit.layer.steps:
            return super().respond(unit, pixels, relu=relu)
        side, signal = self.architecture.side, normalise(pixels, self.architecture)
        modules = [module for module in self.module.children() if not isinstance(module, nn.ReLU)]
        windows = zip(
            spans(unit.layer, unit.row, side), spans(unit.layer, unit.column, side), strict=True
        )
        last = modules[len(unit.layer.steps) - 1]
        with self.running():
            for module, (down, across) in zip(modules, windows, strict=False):
                if any(padding := (across.before, across.after, down.before, down.after)):
                    signal = functional.pad(signal, padding)
                if not isinstance(module, nn.Conv2d):
                    signal = module(signal)
                elif module is not last:
                    signal = functional.conv2d(
                        signal, module.weight, module.bias, module.stride
                    ).relu_()
                else:
                    assert module.bias is not None
                    signal = (signal * module.weight[unit.channel]).sum((1, 2, 3))
                    signal = signal + module.bias[unit.channel]
        return signal.relu() if relu else signal


def _are_plain(layers: Collection[Layer]) -> bool:
    return all(layer.source.steps for layer in layers)
