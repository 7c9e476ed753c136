"""What drives a unit, by gradients. Both work from the value before ReLU, which is never flat."""

from collections.abc import Callable

import numpy as np
import torch
from torch.nn import functional

from numsense_core.networks.network import Network
from numsense_core.networks.unit import Unit
from numsense_core.networks.window import crop

STEPS = 48


def pixel_influence(network: Network, unit: Unit, image: np.ndarray) -> np.ndarray:
    """How much the response rises as each pixel brightens, shape (side, side)."""
    region = network.input_region(unit)
    pixels = torch.tensor(crop(image, region)[None], device=network.device).float().requires_grad_()
    (gradient,) = torch.autograd.grad(network.respond(unit, pixels, relu=False).sum(), pixels)
    influence = np.zeros(image.shape[:2], np.float32)
    crop(influence, region)[:] = gradient[0].sum(2).cpu().numpy()
    return influence


def preferred_image(
    network: Network, unit: Unit, advance: Callable[[float], None] = lambda done: None
) -> np.ndarray:
    """The receptive field, as RGB bytes, after gradient ascent from grey.

    Gradients are blurred, widely at first, to favour shapes over noise that only a network sees.
    """
    region = network.input_region(unit)
    noise = torch.randn(1, *map(len, region), 3, generator=torch.Generator().manual_seed(0))
    pixels = (128 + 2 * noise).to(network.device)
    for step in range(STEPS):
        advance(step / STEPS)
        pixels.requires_grad_()
        (gradient,) = torch.autograd.grad(network.respond(unit, pixels, relu=False).sum(), pixels)
        for _ in range(round(min(6, len(region[0]) / 12) * (1 - step / STEPS) + 0.3)):
            gradient = functional.avg_pool2d(gradient.permute(0, 3, 1, 2), 3, 1, 1).permute(
                0, 2, 3, 1
            )
        pixels = (pixels.detach() + 20 * gradient / (gradient.abs().max() + 1e-20)).clamp(0, 255)
    image = np.zeros((network.architecture.side,) * 2 + (3,), np.uint8)
    crop(image, region)[:] = pixels[0].round().byte().cpu().numpy()
    return crop(image, network.receptive_field(unit))
