"""Plain stacks of convolutions as torch modules."""

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from numsense_core.networks.architecture import Architecture, Layer, Region
from numsense_core.networks.network import Network, normalise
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


class StackNetwork(Network):
    """It skips an image's background, and computes a single unit from its receptive field."""

    @property
    def reentrant(self) -> bool:
        return self.device.type == "cpu"

    def pass_for(self, sample: np.ndarray, layers: Collection[Layer], *, relu: bool) -> Pass:
        from numsense_core.networks.sparse_pass import SparsePass, batch_for

        if self.device.type == "cpu" and (batch := batch_for(sample)):
            return SparsePass(self, layers, relu, batch, self._convolutions)
        return super().pass_for(sample, layers, relu=relu)

    @cached_property
    def _convolutions(self) -> list["Convolution"]:
        from numsense_core.networks.sparse_pass import Convolution

        return [Convolution(part) for part in self.module.children() if isinstance(part, nn.Conv2d)]

    def receptive_field(self, unit: Unit) -> Region:
        return stack_field(unit, self.architecture.side)

    input_region = receptive_field

    def respond(self, unit: Unit, pixels: torch.Tensor, *, relu: bool) -> torch.Tensor:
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
