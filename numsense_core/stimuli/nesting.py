"""Places for polygons that are too crowded for each to have a circle to itself."""

import numpy as np

from numsense_core.stimuli.placement import GAP, Box, PackingError
from numsense_core.stimuli.shapes import Corners

SPOTS, ATTEMPTS = 400, 200
_ANGLES = np.linspace(0, 2 * np.pi, 72, endpoint=False)
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])


def nest(
    radii: np.ndarray, shapes: list[Corners], box: Box, rng: np.random.Generator
) -> np.ndarray:
    """Centres, shape (items, 2). Two items are apart if a gap parts them along some direction."""
    # How far each item reaches in each direction, shape (items, directions).
    reaches = radii[:, None] * [
        np.ones(len(_ANGLES)) if corners is None else (corners @ _DIRECTIONS).max(0)
        for corners in shapes
    ]
    behind, quarter = np.roll(reaches, len(_ANGLES) // 2, axis=1), len(_ANGLES) // 4
    for _ in range(ATTEMPTS):
        centres: dict[int, np.ndarray] = {}
        for item in np.argsort(-radii):
            right, down, left, up = reaches[item, ::quarter]
            room = Box(box.left + left, box.top + up, box.right - right, box.bottom - down)
            if room.left > room.right or room.top > room.bottom:
                raise PackingError("An item does not fit its field")
            spots = room.sample(SPOTS, rng)
            for other, centre in centres.items():
                gaps = (spots - centre) @ _DIRECTIONS - reaches[other] - behind[item]
                spots = spots[gaps.max(1, initial=0) >= GAP]
            if not len(spots):
                break
            centres[item] = spots[0]
        else:
            return np.array([centres[item] for item in range(len(radii))])
    raise PackingError(f"{len(radii)} items do not fit their field without touching")
