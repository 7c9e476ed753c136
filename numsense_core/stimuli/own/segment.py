"""Finding light, dark or coloured items on a plain ground, or saying why that fails."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numsense_core.stimuli.colours import LEAST_CONTRAST
from numsense_core.stimuli.measure import measure
from numsense_core.stimuli.own import furniture, touching
from numsense_core.stimuli.own.patches import Patches, commonest, contrast_with, grown

#: Ink this close to none or to full is noise.
NOISE = 0.12
#: A plain ground differs from its colour on less than this share of its pixels.
SPOTTED = 0.1
#: A speck has under this share of the usual item's area, and under the second of its contrast.
SPECK = 0.25, 0.4
#: An aperture may lie in a frame, and that in another.
DEEPEST = 4

TEXTURE = "has no plain background to measure items against"
HEAP = "has items that overlap too much to be counted"


@dataclass(frozen=True, eq=False)
class Found:
    items: Patches
    #: Each item's, shape (items, 3).
    colours: np.ndarray
    #: Why none of this means anything, if it does not.
    doubt: str = ""
    #: Whether a divider or two apertures part left from right.
    is_parted: bool = False
    #: Whether something lies at the very centre, be it an item or not.
    has_centre: bool = False

    @cached_property
    def ink(self) -> np.ndarray:
        """Each pixel's share. An item is measured against its own contrast, so that a grey one is
        not half an item."""
        scales = np.append(np.float32(0), 1 / self.items.strengths)
        ink = self.items.contrast * scales.take(self.surroundings)
        ink[ink < NOISE], ink[ink > 1 - NOISE] = 0, 1
        return ink

    @cached_property
    def surroundings(self) -> np.ndarray:
        """The items' labels, with their smoothed edges."""
        return grown(self.items.labels)

    @cached_property
    def features(self) -> dict[str, float]:
        """With DeWind's size and spacing, where the hull stands for the unseen field."""
        found = measure(self.ink, self.items.labels > 0, len(self.items))
        spacing = found["hull"] ** 2 / max(1, found["count"])
        return found | {"size": found["item_area"] * found["total_area"], "spacing": spacing}


def find_items(image: np.ndarray, *, fixation: bool = False) -> Found:
    """With ``fixation``, whatever lies at the very centre is no item."""
    ground = commonest(np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]]))
    patches, is_parted = Patches.of(contrast_with(image, ground)), False
    try:
        for _ in range(DEEPEST):
            if not (is_plain := _is_plain(patches)):  # It may only be a faint aperture.
                patches = Patches.of(patches.contrast, patches.contrast > LEAST_CONTRAST)
            if not (cleared := furniture.clear(image, patches)):
                break
            patches, is_parted = Patches.of(cleared[0]), is_parted or cleared[1]
    except furniture.Textured:
        is_plain = False
    pixels = image.reshape(-1, 3)
    if not (is_plain and len(patches)):
        return Found(patches, pixels[patches.typical], TEXTURE * (not is_plain))

    bundles = touching.join_stripes(patches, image, ground)
    patches = touching.join_nested(_without_specks(bundles or patches))
    marks, has_centre = furniture.fixation_mark(
        patches, pixels[patches.typical].astype(int), always=fixation
    )
    patches, doubt = patches.without(marks), ""
    if _is_ragged(patches):
        doubt = TEXTURE
    elif not bundles:
        patches, is_heap = touching.split_discs(patches)
        doubt = HEAP * is_heap
    colours = np.zeros((len(patches), 3)) if bundles else pixels[patches.typical]
    return Found(patches, colours.astype(int), doubt, is_parted, has_centre)


def _is_plain(patches: Patches) -> bool:
    limit = max(furniture.TOLERANCE, int(0.08 * patches.contrast.max()))
    away = ~grown(patches.labels > 0, furniture.RIM)
    spotted = np.count_nonzero(away & (patches.contrast > limit))
    return bool(spotted <= SPOTTED * np.count_nonzero(away))


def _without_specks(patches: Patches) -> Patches:
    areas, strengths = patches.areas, patches.strengths
    shares = areas / patches.usual(areas), strengths / patches.usual(strengths)
    is_dust = (shares[0] < 0.03) & ((areas <= 4) | (shares[1] < 0.6))
    return patches.without(((shares[0] < SPECK[0]) & (shares[1] < SPECK[1])) | is_dust)


def _is_ragged(patches: Patches) -> bool:
    """A texture's patches come in all sizes, and the large ones sprawl."""
    return (
        len(patches) >= 10
        and patches.usual(patches.areas) > 3 * np.median(patches.areas)
        and patches.usual(patches.sprawl) > 1.5
    )
