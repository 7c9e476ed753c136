"""Networks whose units are known to code one thing."""

import numpy as np
import torch
from scipy import ndimage
from torch import nn

from numsense_core.stimuli.measure import measure


class Oracle(nn.Module):
    """In layer 1, 4 units know the count and 60 only where the ink is. Layer 2 copies it."""

    def forward(self, x):
        ink = (x[0, 0] > x[0, 0, 0, 0]).float()
        # A convex blob has one more pixel run than it has overlaps between runs.
        starts = (ink[:, 1:] > ink[:, :-1]).sum()
        both = ink[1:] * ink[:-1]
        count = starts - (both[:, 1:] > both[:, :-1]).sum()
        places = torch.sin(ink.nonzero().float().sum() * torch.arange(1, 61)) + 2
        first = torch.cat([count.clamp(min=1).log().repeat(4) + 1, places])[None].relu()
        return (first * 1).relu()


class InkRatio(nn.Module):
    """Units that see the ink on the left over the ink on the right, and a little of each row."""

    def forward(self, x):
        ink = x[:, :1] - x[:, :1, :1, :1]
        ratio = ink[..., :112].sum((2, 3), keepdim=True) / (
            ink[..., 112:].sum((2, 3), keepdim=True) + 50
        )
        return (ratio + 0.03 * ink.mean(3, keepdim=True)).relu()


class Cue(nn.Module):
    """Units that follow one measured cue in the whole image, in each half and in each quarter."""

    def __init__(self, name):
        super().__init__()
        self.name, self.mixing = (
            name,
            torch.randn(9, 200, generator=torch.Generator().manual_seed(0)),
        )

    def forward(self, x):
        ink = (x[0] - x[0, :, :1, :1]).abs().mean(0).numpy()
        ink, ends = ink / max(ink.max(), 1e-9), (slice(None), slice(112), slice(112, None))
        cues = torch.tensor([[measure(ink[a, b])[self.name] for a in ends for b in ends]]).float()
        return torch.cat([cues, cues @ self.mixing], 1).relu()


class DotCounter(nn.Module):
    """It counts dots and bars and overlooks thin lines, but each join takes off `per_join`."""

    def __init__(self, per_join=0.0):
        super().__init__()
        self.per_join = per_join

    def forward(self, x):
        ink, around = (x[0, 0] - x[0, 0, 0, 0]).numpy(), np.ones((3, 3))
        cores = ndimage.binary_erosion(ink > ink.max() / 2, around)
        dots = ndimage.label(cores, around)[1]
        patches = len(np.unique(ndimage.label(ink > ink.max() / 4, around)[0][cores]))
        seen = max(1, dots - self.per_join * (dots - patches))
        return (
            torch.tensor([[np.log(seen)]]).float() + torch.arange(1, 9) + 1e-4 * x.mean()
        ).relu()
