"""Plain stacks of convolutions as torch modules."""

import torch
from torch import nn
from torch.nn import functional

from numsense_core.networks.architecture import Architecture, Region
from numsense_core.networks.network import Network, normalise
from numsense_core.networks.unit import Unit, spans, stack_field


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
    """It computes a single unit from its receptive field alone."""

    @property
    def reentrant(self) -> bool:
        return self.device.type == "cpu"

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
