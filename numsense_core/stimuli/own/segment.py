"""Finding light, dark or coloured items on a plain background."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from numsense_core.stimuli.colours import LEAST_CONTRAST
from numsense_core.stimuli.measure import NEIGHBOURS, measure
from numsense_core.stimuli.own.images import background

#: Shares of the image's strongest contrast. Above the first, a pixel is part of an item. Down to
#: the second it is only if it lies in a solid patch, which JPEG's ripples do not form.
STRONG, FAINT = 0.3, 0.1
#: Ink this close to none or to full is noise.
NOISE = 0.12
#: A plain background has its colour on at least this share of the border.
PLAIN = 0.6


@dataclass(frozen=True, eq=False)
class Found:
    #: Whether each pixel belongs to an item, and its share of ink.
    mask: np.ndarray
    ink: np.ndarray
    #: Whether the background is plain enough for any of this to mean something.
    plain: bool = True

    def features(self) -> dict[str, float]:
        """With DeWind's size and spacing, where the hull stands for the unseen field."""
        found = measure(self.ink, self.mask)
        spacing = found["hull"] ** 2 / max(1, found["count"])
        return found | {"size": found["item_area"] * found["total_area"], "spacing": spacing}


def find_items(image: np.ndarray) -> Found:
    red, green, blue = np.abs(image.astype(np.int16) - background(image).astype(np.int16)).T
    contrast = np.ascontiguousarray(np.maximum(np.maximum(red, green), blue).T, np.float32)
    peak = contrast.max()
    if peak < LEAST_CONTRAST:
        return Found(np.zeros(contrast.shape, bool), np.zeros_like(contrast))

    strong = contrast > max(STRONG * peak, LEAST_CONTRAST - 1)
    faint = (contrast > max(FAINT * peak, LEAST_CONTRAST)) & ~ndimage.maximum_filter(strong, 9)
    mask = strong | ndimage.maximum_filter(ndimage.minimum_filter(faint, 3), 3)
    items, count = ndimage.label(mask, NEIGHBOURS)

    # Each item is measured against its own contrast, so that a grey one is not half an item.
    boxes = enumerate(ndimage.find_objects(items), 1)
    full = [np.percentile(contrast[box][items[box] == item], 80) for item, box in boxes]
    ink = contrast / np.array([np.inf, *full], np.float32)[ndimage.maximum_filter(items, 3)]
    ink = np.where(ink < NOISE, 0, np.where(ink > 1 - NOISE, 1, ink))
    border = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    return Found(mask, ink, plain=1 - border.mean() >= PLAIN and count > 0)


def overlay(image: np.ndarray) -> np.ndarray:
    """The image with a pink ring round each item found."""
    mask, width = find_items(image).mask, max(1, max(image.shape) // 200)
    ring = ndimage.maximum_filter(mask, 2 * width + 1) & ~mask
    return np.where(ring[..., None], np.array([255, 0, 170], np.uint8), image)
