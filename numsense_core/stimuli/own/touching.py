"""Patches that are several items, and items that are several patches."""

import numpy as np
from scipy import ndimage

from numsense_core.stimuli.own.patches import Patches, filled, grown, shrunk

#: A patch that sprawls more than this may be no single disc.
ROUND = 1.06
#: An ellipse's roundness is 1 and a rectangle's 0.95. That of a chain of three discs is less.
SMOOTH = 0.92
#: Discs must make up a patch this well, as their overlap with it over their union with it.
FIT = 0.86
#: Once so many of the largest patches prove not to be discs, the items are taken to be no discs.
PATIENCE = 3


def split_discs(patches: Patches) -> tuple[Patches, bool]:
    """With round items that touch told apart, and whether a heap of them could not be."""
    suspects = np.flatnonzero((patches.sprawl > ROUND) & (patches.areas >= 24))
    labels, count, refused = patches.labels.copy(), len(patches), []
    for patch in suspects[np.argsort(-patches.areas[suspects])]:
        box, own = patches.crop(patch)
        ink = patches.contrast[box] / patches.strengths[patch]
        if _has_necks(own, patches.roundness[patch]) and (parts := _discs(own, ink)) is not None:
            labels[box][parts > 1] = count + parts[parts > 1] - 1
            count += parts.max() - 1
            continue
        refused.append(patch)
        if len(refused) >= PATIENCE and count == len(patches):
            break
    discs = patches.areas[patches.sprawl <= 1.02]
    are_discs = len(discs) + count - len(patches) >= 0.6 * count
    is_heap = are_discs and len(discs) and (patches.areas[refused] > 1.4 * discs.max()).any()
    return Patches(labels, patches.contrast) if count > len(patches) else patches, bool(is_heap)


def _discs(own: np.ndarray, ink: np.ndarray) -> np.ndarray | None:
    """The patch numbered by disc, if it is two or more discs with necks between them."""
    from skimage.morphology import local_maxima, reconstruction

    # A small patch is enlarged, since its depth is otherwise as rough as its pixels.
    zoom = int(np.clip(120 // max(own.shape), 1, 3))
    smooth = np.pad(np.minimum(ink, 1) * grown(own), 1)
    mask = (
        ndimage.zoom(smooth, zoom, order=1, grid_mode=True, mode="nearest") > 0.5
        if zoom > 1
        else np.pad(own, 1)
    )
    if not mask.any():
        return None
    depth = ndimage.distance_transform_edt(mask)
    # Peaks with no deeper neck than this between them are levelled into one.
    levelled = reconstruction(depth - max(0.4 * zoom, 0.07 * depth.max(), 1), depth)
    peaks, count = ndimage.label(local_maxima(levelled) & mask, np.ones((3, 3)))
    if count < 2:
        return None
    centres = ndimage.maximum_position(depth, peaks, range(1, count + 1))
    radii = ndimage.maximum(depth, peaks, range(1, count + 1))
    nearest, owner = np.full(mask.shape, np.inf), np.zeros(mask.shape, np.int32)
    rows, columns = np.ogrid[: mask.shape[0], : mask.shape[1]]
    for number, ((row, column), radius) in enumerate(zip(centres, radii, strict=True), 1):
        outside = np.hypot(rows - row, columns - column) - radius
        owner[outside < nearest], nearest = number, np.minimum(nearest, outside)
    discs = nearest <= 0.25
    if (discs & mask).sum() < FIT * (discs | mask).sum():
        return None
    parts = owner[zoom // 2 :: zoom, zoom // 2 :: zoom][1:-1, 1:-1] * own
    return parts if len(np.unique(parts[own])) == count else None


def _has_necks(own: np.ndarray, roundness: float) -> bool:
    """A quick look, which most shapes fail: its deepest places are several, and not one ridge."""
    if not shrunk(own := np.pad(own, 1)).any():
        return False
    depth = ndimage.distance_transform_edt(own)
    middle = depth[len(depth) // 2, depth.shape[1] // 2]
    if roundness > SMOOTH and middle > depth.max() - 1:  # Such as a bar, or an ellipse.
        return False
    rows, columns = np.nonzero((depth == grown(depth, 2)) & (depth >= max(1.5, depth.max() / 4)))
    return bool(len(rows)) and np.hypot(np.ptp(rows), np.ptp(columns)) > depth.max()


def join_nested(patches: Patches) -> Patches:
    """What lies in a hole of an item, such as an eye's pupil, is part of it."""
    groups = np.arange(len(patches))
    starts, stops = patches.starts, patches.stops
    for patch in np.flatnonzero(patches.sprawl > 1.02)[:500]:
        if ((starts > starts[patch]) & (stops < stops[patch])).all(1).any():
            box, own = patches.crop(patch)
            inside = np.unique(patches.labels[box][filled(own)])
            groups[inside[inside > 0] - 1] = groups[patch]
    return patches if len(np.unique(groups)) == len(patches) else patches.renumbered(groups)


def join_stripes(patches: Patches, image: np.ndarray, ground: np.ndarray) -> Patches | None:
    """If most patches are light and dark stripes side by side, as in Gabor patches, each bundle."""
    if patches.usual(patches.sprawl) < 1.1:
        return None
    light, dark = patches.labels > 0, patches.labels > 0
    light[dark] = image[dark].sum(1) > ground.sum()
    dark &= ~light
    if min(light.sum(), dark.sum()) < 0.1 * patches.areas.sum():
        return None
    steps = int(np.clip(np.sqrt(patches.usual(patches.areas)) / 4, 2, 6))
    beside = (light & grown(dark, steps)) | (dark & grown(light, steps))
    if patches.areas[np.unique(patches.labels[beside]) - 1].sum() < 0.8 * patches.areas.sum():
        return None
    return Patches.of(patches.contrast, shrunk(grown(light | dark, steps), steps))
