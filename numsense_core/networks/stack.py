"""Plain stacks of convolutions as torch modules.

Building only the convolutions spares VGG16's dense head: 500 MB that no study reads.
"""

from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import nn

from numsense_core.errors import WeightsError
from numsense_core.networks.architecture import Architecture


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


def read_features(features: nn.Module, path: Path) -> None:
    """Load the ``features.`` tensors of a safetensors file."""
    try:
        with safe_open(path, "pt") as file:
            names = features.state_dict()
            features.load_state_dict({name: file.get_tensor(f"features.{name}") for name in names})
    except (SafetensorError, RuntimeError) as error:
        raise WeightsError(
            f"The weights in {path.resolve()} are damaged ({error}). Delete that file and retry."
        ) from error


def initialise(module: nn.Module, seed: int) -> None:
    """Give every convolution and dense layer He-normal weights and zero biases."""
    generator = torch.Generator().manual_seed(seed)
    for part in module.modules():
        if isinstance(part, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(part.weight, nonlinearity="relu", generator=generator)
            if part.bias is not None:
                nn.init.zeros_(part.bias)
