"""The reference models' arithmetic.

Each takes contrast, shape (images, 1, 224, 224): how far each pixel is from the background's
colour, from 0 to 1.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn
from torch.nn import functional

BANDS, ANGLES = 12, 8
SUMS = 1024


class _OfContrast(nn.Module):
    def __init__(self, respond: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.respond = respond

    def forward(self, images: Tensor) -> Tensor:
        background = images[..., :1, :1].detach()
        return self.respond((images - background).abs().mean(1, keepdim=True))


def of_contrast(respond: Callable[[Tensor], Tensor]) -> nn.Module:
    return nn.Sequential(_OfContrast(respond))


def blur(contrast: Tensor) -> Tensor:
    return _pooled(contrast, 64, step=8)


def edges(contrast: Tensor) -> Tensor:
    padded = functional.pad(contrast, (0, 1, 0, 1))
    steps = torch.complex(padded[..., 1:, :-1] - contrast, padded[..., :-1, 1:] - contrast)
    return _pooled(steps.abs(), 96, step=8)


def fourier(contrast: Tensor) -> Tensor:
    """The summed power, and the summed amplitude, in each band of frequencies at each angle."""
    amplitude = torch.fft.rfft2(contrast[:, 0], norm="ortho").abs().flatten(1)
    sums = amplitude.new_zeros(len(contrast), BANDS * ANGLES)
    sectors = _sectors(contrast.shape[-1]).to(contrast.device)
    return torch.cat([sums.index_add(1, sectors, each) for each in (amplitude**2, amplitude)], 1)


def centre_surround(contrast: Tensor) -> Tensor:
    """Rectified differences of Gaussians at four scales, each divided by the activity of all
    scales nearby, and then pooled. Park & Huber (2022) proposed a model of this kind."""
    half = functional.avg_pool2d(contrast, 2)
    smooth = torch.cat([_gaussian(half, width) for width in (1, 2, 4, 8, 16)], 1)
    energy = (smooth[:, :-1] - smooth[:, 1:]).relu().square()
    nearby = _gaussian(energy.sum(1, keepdim=True), 4)
    return _pooled(energy / (nearby + 1e-4), 48, step=8)


def subtractor(contrast: Tensor) -> Tensor:
    """Random sums of the photocells, and the same sums rectified."""
    sums = _photocells(contrast) @ _mixing().to(contrast.device)
    return torch.cat([sums, sums.relu()], 1)


def divider(contrast: Tensor) -> Tensor:
    """The same sums, with each photocell divided by the total of all."""
    cells = _photocells(contrast)
    return cells / cells.sum(1, keepdim=True).clamp(min=1e-9) @ _mixing().to(contrast.device)


def counter(contrast: Tensor) -> Tensor:
    """Units that rise, fall and peak at 32 places on a log axis of the number of items."""
    inked = (contrast > 0.25 * contrast.amax((2, 3), keepdim=True))[:, 0].cpu().numpy()
    counts = contrast.new_tensor([ndimage.label(each, np.ones((3, 3)))[1] for each in inked])
    past = counts.log1p()[:, None] - torch.linspace(0, 4, 32, device=contrast.device)
    units = torch.cat([past.sigmoid(), (-past).sigmoid(), 1 / (1 + (3 * past) ** 2)], 1)
    return units + 0 * contrast.mean((1, 2, 3))[:, None]  # So that it has a gradient, of zero.


MODELS = {
    each.__name__.replace("_", "-"): each
    for each in (blur, edges, fourier, centre_surround, subtractor, divider, counter)
}


def _pooled(maps: Tensor, window: int, step: int) -> Tensor:
    """The mean over a square window, at every ``step`` pixels."""
    cells = window // step
    return functional.avg_pool2d(functional.avg_pool2d(maps, step), cells, 1, cells // 2)


def _gaussian(maps: Tensor, width: float) -> Tensor:
    places = torch.arange(maps.shape[-1], device=maps.device)
    kernel = (-0.5 * ((places[:, None] - places) / width).clamp(-8, 8) ** 2).exp()
    return kernel @ maps @ kernel / (2 * torch.pi * width**2)


def _photocells(contrast: Tensor) -> Tensor:
    """The ink of bright items and of dim ones in each quarter of the image, shape (images, 8).

    A pixel goes by the brightest near it, so that an item's smoothed edge stays with the item.
    """
    nearby = functional.max_pool2d(contrast.detach(), 3, 1, 1)
    is_bright = nearby > 0.75 * contrast.detach().amax((2, 3), keepdim=True)
    shades = torch.cat([contrast * is_bright, contrast * ~is_bright], 1)
    return 100 * functional.adaptive_avg_pool2d(shades, 2).flatten(1)


@cache
def _mixing() -> Tensor:
    return torch.from_numpy(np.random.default_rng(0).normal(size=(8, SUMS)).astype(np.float32))


@cache
def _sectors(side: int) -> Tensor:
    """Each frequency's band and angle as one number. The bands are even on a log scale."""
    down, across = np.meshgrid(np.fft.fftfreq(side), np.fft.rfftfreq(side), indexing="ij")
    band = np.digitize(np.hypot(down, across), np.geomspace(4 / side, 0.5, BANDS - 1))
    angle = np.rint(np.arctan2(down, across) / np.pi * ANGLES).astype(int) % ANGLES
    return torch.from_numpy((band * ANGLES + angle).ravel())
