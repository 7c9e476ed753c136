"""Edge maps: each object's outer contour, whatever its colour and fill."""

import numpy as np
from scipy import ndimage


def edge_map(image: np.ndarray) -> np.ndarray:
    """White contours, one pixel wide, on black. The top left pixel gives the background."""
    red, green, blue = (image == image[0, 0]).transpose(2, 0, 1)
    regions = ndimage.label(np.pad(red & green & blue, 1, constant_values=True))[0]
    outside = regions == regions[0, 0]
    beside = outside[:-2, 1:-1] | outside[2:, 1:-1] | outside[1:-1, :-2] | outside[1:-1, 2:]
    contour = beside & ~outside[1:-1, 1:-1]
    return np.repeat(contour[..., None] * np.uint8(255), 3, axis=2)
