"""One unit's response, computed from its receptive field alone where the network allows."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from numsense_core.networks.architecture import Layer
from numsense_core.networks.network import Network, normalise, require_numbers
from numsense_core.networks.unit import Unit, spans, stack_field
from numsense_core.runtime.progress import Progress, silent

#: Pixels of receptive field per batch.
BATCH_PIXELS = 2**15

#: Rows and columns of pixels.
Region = tuple[range, range]


def unit_responses(
    network: Network,
    unit: Unit,
    images: Iterable[np.ndarray],
    *,
    relu: bool = True,
    progress: Progress = silent,
) -> np.ndarray:
    """Shape (images,). Images that look the same to the unit get exactly the same response."""
    region = whole_image(network) if not unit.layer.steps else receptive_field(network, unit)
    seen: dict[bytes, int] = {}
    order = [seen.setdefault(crop(image, region).tobytes(), len(seen)) for image in images]
    shape = (len(region[0]), len(region[1]), 3)
    views = (np.frombuffer(view, np.uint8).reshape(shape) for view in seen)
    responses: list[np.ndarray] = []
    while batch := list(islice(views, max(1, BATCH_PIXELS // (shape[0] * shape[1])))):
        progress("Showing the unit its images", sum(map(len, responses)) / len(seen))
        pixels = torch.from_numpy(np.stack(batch)).to(network.device)
        responses.append(respond(network, unit, pixels, relu=relu).cpu().numpy())
    return require_numbers(np.concatenate(responses), unit.layer.name)[order]


def respond(network: Network, unit: Unit, pixels: torch.Tensor, *, relu: bool) -> torch.Tensor:
    """Differentiable. ``pixels`` are RGB crops to a stack's receptive field, or whole images."""
    if not unit.layer.steps:
        found = []

        def keep(_: Layer, output: torch.Tensor) -> None:
            found.append(output[:, unit.row, unit.column, unit.channel].clone())

        network.visit(pixels, [unit.layer], keep, relu=relu)
        return found[0]

    side, signal = network.architecture.side, normalise(pixels, network.architecture)
    modules = [module for module in network.module.children() if not isinstance(module, nn.ReLU)]
    windows = zip(
        spans(unit.layer, unit.row, side), spans(unit.layer, unit.column, side), strict=True
    )
    last = modules[len(unit.layer.steps) - 1]
    with network.running():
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


def receptive_field(network: Network, unit: Unit) -> Region:
    """Exact in a plain stack; elsewhere, the pixels that reach the unit's place through noise."""
    side = network.architecture.side
    if unit.layer.steps:
        return stack_field(unit, side)
    if unit.layer.name.startswith("block"):
        return whole_image(network)

    noise = 255 * torch.rand(4, side, side, 3, generator=torch.Generator().manual_seed(0))
    noise = noise.to(network.device).requires_grad_()

    def descend(_: Layer, output: torch.Tensor) -> None:
        output[:, unit.row, unit.column].sum().backward()

    network.visit(noise, [unit.layer], descend, relu=False)
    assert noise.grad is not None
    rows, columns = np.nonzero(noise.grad.abs().sum((0, 3)).cpu().numpy())
    if not len(rows):
        return whole_image(network)
    return range(rows.min(), rows.max() + 1), range(columns.min(), columns.max() + 1)


def whole_image(network: Network) -> Region:
    return range(network.architecture.side), range(network.architecture.side)


def crop(image: np.ndarray, region: Region) -> np.ndarray:
    down, across = region
    return image[down.start : down.stop, across.start : across.stop]
