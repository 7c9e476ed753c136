"""The connected patches of an image that differ from their ground, and what each is like."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from numsense_core.stimuli.colours import LEAST_CONTRAST
from numsense_core.stimuli.measure import NEIGHBOURS

#: Shares of the image's strongest contrast. Above the first, a pixel is part of a patch. Down to
#: the second it is only if it lies in a solid one, which JPEG's ripples do not form.
STRONG, FAINT = 0.3, 0.1
#: A patch's own contrast and colour are those of its pixel at this quantile of contrast.
TYPICAL = 0.8

Box = tuple[slice, slice]


def contrast_with(image: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """The largest difference in any channel, as bytes."""
    tables = np.abs(np.arange(256) - colour.astype(int)[:, None]).astype(np.uint8)
    red, green, blue = (table.take(image[..., n]) for n, table in enumerate(tables))
    return np.maximum(np.maximum(red, green), blue)


def commonest(pixels: np.ndarray) -> np.ndarray:
    """The usual colour among these, of shape (pixels, 3). Unlike a median, it is one of theirs."""
    pixels = pixels[:: 1 + len(pixels) // 20_000]
    codes = (pixels >> 4).astype(int) @ [256, 16, 1]
    return np.median(pixels[codes == np.bincount(codes).argmax()], axis=0)


def grown(values: np.ndarray, steps: int = 1) -> np.ndarray:
    """The largest value within so many pixels. For a few, this is ten times SciPy's speed."""
    for _ in range(2 * steps):  # Each round spreads down the rows, and turns the array.
        spread = values.copy(order="K")
        np.maximum(spread[1:], values[:-1], out=spread[1:])
        np.maximum(spread[:-1], values[1:], out=spread[:-1])
        values = spread.T
    return values


def shrunk(mask: np.ndarray, steps: int = 1) -> np.ndarray:
    return ~grown(~mask, steps)


def filled(mask: np.ndarray) -> np.ndarray:
    """With its holes."""
    gaps = ndimage.label(np.pad(~mask, 1, constant_values=True))[0]
    return gaps[1:-1, 1:-1] != gaps[0, 0]


def standing_out(contrast: np.ndarray) -> np.ndarray:
    peak = int(contrast.max())
    strong = contrast > max(int(STRONG * peak), LEAST_CONTRAST - 1)
    faint = contrast > max(int(FAINT * peak), LEAST_CONTRAST)
    if not shrunk(faint & ~strong).any():
        return strong
    return strong | grown(shrunk(faint & ~grown(strong, 4)))


@dataclass(frozen=True, eq=False)
class Patches:
    """Each array has a value for each patch. Patch n is numbered n + 1 in ``labels``."""

    labels: np.ndarray
    contrast: np.ndarray

    @classmethod
    def of(cls, contrast: np.ndarray, mask: np.ndarray | None = None) -> "Patches":
        mask = standing_out(contrast) if mask is None else mask
        return cls(ndimage.label(mask, NEIGHBOURS)[0], contrast)

    def __len__(self) -> int:
        return len(self.areas)

    def renumbered(self, groups: np.ndarray) -> "Patches":
        """Patches of one group become one, and those of the group −1 are dropped."""
        kept = np.unique(groups[groups >= 0])
        numbers = np.where(groups >= 0, np.searchsorted(kept, groups) + 1, 0)
        return Patches(np.append(0, numbers).astype(np.int32).take(self.labels), self.contrast)

    def without(self, dropped: np.ndarray) -> "Patches":
        return (
            self.renumbered(np.where(dropped, -1, np.arange(len(self)))) if dropped.any() else self
        )

    def crop(self, patch: int) -> tuple[Box, np.ndarray]:
        """Its box, and which of that box's pixels are its own."""
        (top, left), (bottom, right) = self.starts[patch], self.stops[patch]
        box = slice(top, bottom), slice(left, right)
        return box, self.labels[box] == patch + 1

    @cached_property
    def _pixels(self) -> np.ndarray:
        """Flat indices by patch, and within each by contrast."""
        inked = np.flatnonzero(self.labels.ravel() > 0)
        keys = self.labels.ravel()[inked].astype(np.int64) * 256 + self.contrast.ravel()[inked]
        return inked[np.argsort(keys)]

    @cached_property
    def _places(self) -> np.ndarray:
        return np.column_stack(np.divmod(self._pixels, self.labels.shape[1]))

    def _each(self, operation: np.ufunc, values: np.ndarray) -> np.ndarray:
        return operation.reduceat(values, np.cumsum(self.areas) - self.areas, axis=0)

    @cached_property
    def areas(self) -> np.ndarray:
        return np.bincount(self.labels.ravel()[self._pixels])[1:]

    @cached_property
    def starts(self) -> np.ndarray:
        """Its box's first row and column, shape (patches, 2)."""
        return self._each(np.minimum, self._places)

    @cached_property
    def stops(self) -> np.ndarray:
        return self._each(np.maximum, self._places) + 1

    @property
    def sizes(self) -> np.ndarray:
        return self.stops - self.starts

    @property
    def middles(self) -> np.ndarray:
        return (self.starts + self.stops) / 2

    @cached_property
    def typical(self) -> np.ndarray:
        """The flat index of a pixel that has its own colour, and not an edge's."""
        places = np.cumsum(self.areas) - self.areas + np.ceil(TYPICAL * (self.areas - 1))
        return self._pixels[places.astype(int)]

    @property
    def strengths(self) -> np.ndarray:
        return self.contrast.ravel()[self.typical].astype(np.float32)

    @cached_property
    def _moments(self) -> np.ndarray:
        """The variances of its rows and of its columns, and their covariance."""
        rows, columns = self._places.T
        terms = np.column_stack([rows, columns, rows**2, columns**2, rows * columns])
        y, x, yy, xx, xy = self._each(np.add, terms).T / self.areas
        return np.array([yy - y * y + 1 / 12, xx - x * x + 1 / 12, xy - x * y])

    @cached_property
    def sprawl(self) -> np.ndarray:
        """Its moment of inertia over that of a disc of its area: 1.05 for a square, 1.2 for a
        triangle, and 1.5 for two discs that touch."""
        return 2 * np.pi * self._moments[:2].sum(0) / self.areas

    @cached_property
    def roundness(self) -> np.ndarray:
        """Its area over that of the ellipse with its moments."""
        down, across, both = self._moments
        return self.areas / (4 * np.pi * np.sqrt(down * across - both**2))

    def usual(self, values: np.ndarray) -> float:
        """The median over all their pixels, on which specks have no say."""
        order = np.argsort(values)
        return values[order[np.searchsorted(np.cumsum(self.areas[order]), self.areas.sum() / 2)]]
