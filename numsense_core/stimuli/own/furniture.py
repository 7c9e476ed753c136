"""What images hold besides items: apertures, frames, dividers and fixation marks."""

import numpy as np

from numsense_core.stimuli.measure import edge_length
from numsense_core.stimuli.own.patches import (
    Box,
    Patches,
    commonest,
    contrast_with,
    filled,
    grown,
    shrunk,
)

#: Something is a frame or an aperture if it spans this share of the image's shorter side both
#: ways, and holds at least so many patches. A lone item, even a large one, spans less.
CONTAINERS = ((0.85, 0), (0.6, 1), (0.4, 2))
#: A flat ground has its colour, within ``TOLERANCE`` levels, on this share of its pixels.
FLAT, TOLERANCE = 0.4, 12
#: A divider runs this share of the way across, and is so many times as long as it is wide.
DIVIDING, SLENDER = 0.6, 12
#: The pixels along an edge that are blends of both sides, or JPEG's ripples.
RIM = 3


class Textured(Exception):
    """A large part of the image is neither a plain ground nor an item."""


def clear(image: np.ndarray, patches: Patches) -> tuple[np.ndarray, bool] | None:
    """The contrast without one round of furniture, and whether that parts left from right.

    It is ``None`` if there is none. Within an aperture, contrast is with the aperture's colour.
    """
    shape, contrast = np.array(patches.labels.shape), patches.contrast.copy()
    cleared, is_parted = [], False
    for patch in np.flatnonzero(patches.sizes.max(1, initial=0) >= 0.4 * shape.min()).tolist():
        box, own = patches.crop(patch)
        stroke = 2 * patches.areas[patch] / edge_length(own.astype(np.float32))
        if divides := _divides(patches, patch, stroke):
            _erase(contrast, box, own, stroke)
            is_parted |= divides == "down"
        elif (
            stroke < 0.04 * shape.min()
            and patches.areas[patch] < 0.35 * (inside := filled(own)).sum()
        ):
            held = len(np.unique(patches.labels[box][inside & ~own])) - 1
            if not _contains(own, held, shape):
                continue
            _erase(contrast, box, own, stroke)
        elif not _look_into(image, contrast, box, own, shape):
            continue
        cleared.append(patch)
    sides = np.sign(patches.middles[cleared, 1] - shape[1] / 2)
    return (contrast, is_parted or sorted(sides) == [-1, 1]) if cleared else None


def fixation_mark(
    patches: Patches, colours: np.ndarray, *, always: bool
) -> tuple[np.ndarray, bool]:
    """Which patch is one, and whether any lies at the very centre.

    That one is a mark if it is unlike the others, or if the set ``always`` has it.
    """
    shape = np.array(patches.labels.shape)
    off = np.abs(patches.middles - shape / 2).max(1, initial=0)
    is_mark = (off <= max(1.5, 0.003 * shape.max())) & (
        patches.sizes.max(1, initial=0) < 0.15 * shape.min()
    )
    if not is_mark.any() or always:
        return is_mark, bool(is_mark.any())
    patch, others = is_mark.argmax(), ~is_mark
    own, cover = patches.crop(patch)[1], patches.areas / patches.sizes.prod(1)
    (height, width), mirrored = own.shape, (own == own[::-1, ::-1]).mean()
    is_cross = (
        cover[patch] < 0.62
        and abs(height - width) <= 1
        and mirrored > 0.85
        and own[height // 2, width // 2]
    )
    if not others.any():
        return is_mark & is_cross, True
    is_unlike = (
        (is_cross and not (np.abs(cover[others] - cover[patch]) < 0.1).any())
        or patches.areas[patch] < 0.5 * patches.areas[others].min()
        or np.abs(colours[others] - colours[patch]).max(1).min() > 64
    )
    return is_mark & is_unlike, True


def _divides(patches: Patches, patch: int, stroke: float) -> str:
    """Whether it is a line "down" or "across" the image: in its middle, or from edge to edge."""
    shape = np.array(patches.labels.shape)
    for axis, way in enumerate(("down", "across")):
        length, own = patches.sizes[patch, axis], patches.crop(patch)[1]
        # Dots that touch the line widen its box, so the line is where it is inked all along.
        line = np.flatnonzero(own.mean(axis) > 0.9) + patches.starts[patch, 1 - axis]
        if len(line) and np.ptp(line) < length / SLENDER and stroke < length / SLENDER:
            is_central = abs(line.mean() + 0.5 - shape[1 - axis] / 2) <= max(
                1.5, shape[1 - axis] / 100
            )
            if length >= shape[axis] - 1 or (
                is_central and length >= DIVIDING * shape[axis] and len(patches) > 1
            ):
                return way
    return ""


def _contains(own: np.ndarray, held: int, shape: np.ndarray) -> bool:
    """A panel that runs from edge to edge is a ground too."""
    span = min(own.shape) / shape.min()
    return any(span >= least and held >= count for least, count in CONTAINERS) or bool(
        (own.shape >= shape).any()
    )


def _erase(contrast: np.ndarray, box: Box, own: np.ndarray, stroke: float) -> None:
    """Lines go, and whatever is thicker stays, since it is an item that touched them."""
    lines, steps = np.zeros(contrast.shape, bool), int(0.75 * stroke + 1)
    lines[box] = own
    thick = grown(shrunk(lines, steps), steps + 1)
    contrast[
        grown(lines & ~thick, RIM) & ~thick & (lines | (contrast < 0.3 * contrast[lines].max()))
    ] = 0


def _look_into(
    image: np.ndarray, contrast: np.ndarray, box: Box, own: np.ndarray, shape: np.ndarray
) -> bool:
    """If the patch is an aperture, make the contrast there that of what lies on it."""
    from skimage.morphology import convex_hull_image

    if min(own.shape) < 0.4 * shape.min() and not (own.shape >= shape).any():
        return False
    within = contrast_with(image[box], commonest(image[box][own]))
    if not (within[shrunk(filled(own), RIM)] > TOLERANCE).any() and not _contains(own, 0, shape):
        return False
    inside = convex_hull_image(own)  # It takes in dots that bite into the rim.
    if filled(own).sum() < 0.9 * inside.sum():
        return False
    if (within[inside] <= TOLERANCE).mean() < FLAT:
        if inside.sum() > 0.25 * shape.prod():
            raise Textured
        return False
    region = np.zeros(contrast.shape, bool)
    region[box] = inside
    within = within * shrunk(region, RIM)[box]
    # JPEG's ripples on a large item are faint beside its own contrast, and thin.
    is_held = within > max(2 * TOLERANCE, int(np.median(contrast[box][own])) // 4)
    if not _contains(own, int((Patches.of(within, is_held).areas >= 6).sum()), shape):
        return False
    contrast[grown(region, RIM)] = 0
    contrast[box] |= within
    return True
