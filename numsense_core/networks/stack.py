"""Plain stacks of convolutions as torch modules.

Building only the convolutions spares VGG16's dense head: 500 MB that no study reads.
"""

from torch import nn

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
