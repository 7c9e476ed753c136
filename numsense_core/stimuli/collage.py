"""Scenes with a user's pictures as their items, or behind them."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from numsense_core.errors import InputError
from numsense_core.stimuli import vector
from numsense_core.stimuli.export import data_url
from numsense_core.stimuli.own.files import IMAGES, File
from numsense_core.stimuli.own.images import decode_with_alpha
from numsense_core.stimuli.render import ink
from numsense_core.stimuli.scene import Scene

MOST_PICTURES = 200
#: A picture is kept at no more than this many pixels a side, and a background at eight times that.
LARGEST = 400


@dataclass(frozen=True, eq=False)
class Cutout:
    name: str
    image: Image.Image
    #: The centre of the circle that holds it, that circle's radius, and its own area, in pixels.
    centre: np.ndarray
    reach: float
    area: float

    @classmethod
    def of(cls, file: File) -> Self:
        """Its outline is from its transparency, or else a plain background, or else its edges."""
        from numsense_core.stimuli.own.patches import filled
        from numsense_core.stimuli.own.segment import find_items

        pixels = np.array(_opened(file, LARGEST))
        if pixels[..., 3].min() == 255:
            found = find_items(pixels[..., :3])
            if not found.doubt and (solid := filled(found.items.labels > 0)).any():
                pixels[..., 3] = 255 * solid
        if not len(places := np.argwhere(pixels[..., 3] > 16)[:, ::-1] + 0.5):
            raise InputError(f"{file.name} is wholly transparent. Remove it.")
        centre = (places.min(0) + places.max(0)) / 2
        reach = np.hypot(*(places - centre).T).max() + 0.5
        return cls(file.name, Image.fromarray(pixels), centre, reach, pixels[..., 3].sum() / 255)


@dataclass(frozen=True, eq=False)
class Collage:
    """Each item takes a picture at random, and each image a background.

    Every picture gets the same share of its item's area: the most that lets each fit the item's
    circle. So areas keep their ratios, and nothing overlaps.
    """

    items: Sequence[Cutout]
    backgrounds: Sequence[Image.Image]
    seed: int

    @classmethod
    def of(cls, pictures: Sequence[File], backgrounds: Sequence[File], seed: int) -> Self:
        items, behind = (
            [file for file in each if file.suffix in IMAGES] for each in (pictures, backgrounds)
        )
        if (pictures and not items) or (backgrounds and not behind):
            raise InputError("There is no picture here. Give PNG, JPEG, BMP or TIFF files.")
        if len(items) + len(behind) > MOST_PICTURES:
            raise InputError(f"Give at most {MOST_PICTURES} pictures and backgrounds together.")
        return cls(
            list(map(Cutout.of, items)), [_opened(file, 8 * LARGEST) for file in behind], seed
        )

    def names(self, scene: Scene, index: int) -> list[str]:
        return [cutout.name for cutout, *_ in self._placed(scene, index)]

    def render(self, scene: Scene, index: int) -> np.ndarray:
        image = self._ground(scene, index)
        image.alpha_composite(self._items(scene, index))
        return np.asarray(image.convert("RGB"))

    def as_svg(self, scene: Scene, index: int) -> str:
        behind = [_element(self._ground(scene, index))] if self.backgrounds else []
        if not self.items:
            return vector.document(scene, [*behind, *vector.shapes(scene)])
        placed = list(self._placed(scene, index))
        used = {cutout: number for number, (cutout, *_) in enumerate(placed)}
        defined = [
            f'<defs><g id="p{n}">{_element(each.image)}</g></defs>' for each, n in used.items()
        ]
        uses = [
            f'<use xlink:href="#p{used[each]}" '
            f'transform="translate({x:.3f} {y:.3f}) scale({scale:.6f})"/>'
            for each, (x, y), scale in placed
        ]
        return vector.document(scene, [*behind, *defined, *uses])

    def measured(self, stimuli: Any) -> pd.DataFrame:
        """The labels, and what the pictures' own outlines measure."""
        from numsense_core.stimuli.measure import measure

        if not self.items:
            return stimuli.measured
        rows = []
        for index, scene in enumerate(stimuli.scenes):
            alpha = np.asarray(self._items(scene, index).getchannel("A"), np.float32) / 255
            rows.append(measure(alpha, count=sum(len(group.radii) for group in scene.groups)))
        return stimuli.labels.join(pd.DataFrame(rows).round(4))

    def _placed(self, scene: Scene, index: int) -> Iterator[tuple[Cutout, np.ndarray, float]]:
        """Each item's picture, where its top left corner lies, and its scale."""
        rng = np.random.default_rng([self.seed, index, 5])
        share = min(each.area / each.reach**2 for each in self.items)
        for group in scene.groups:
            for centre, radius in zip(group.centres, group.radii, strict=True):
                cutout = self.items[int(rng.integers(len(self.items)))]
                scale = radius * np.sqrt(share / cutout.area)
                yield cutout, centre - scale * cutout.centre, scale

    def _ground(self, scene: Scene, index: int) -> Image.Image:
        ground = Image.new("RGBA", (scene.side, scene.side), scene.background)
        if self.backgrounds:
            chosen = np.random.default_rng([self.seed, index, 6]).integers(len(self.backgrounds))
            ground.alpha_composite(ImageOps.fit(self.backgrounds[int(chosen)], ground.size))
        return ground

    def _items(self, scene: Scene, index: int) -> Image.Image:
        layer = Image.new("RGBA", (scene.side, scene.side))
        for group in () if self.items else scene.groups:
            coloured = Image.new("RGBA", layer.size, group.colour)
            coloured.putalpha(
                Image.fromarray(np.rint(255 * ink(group, scene.side)).astype(np.uint8))
            )
            layer.alpha_composite(coloured)
        for cutout, corner, scale in self._placed(scene, index) if self.items else ():
            # Whole pixels of the scene, and the part of the picture that they show.
            start = np.floor(corner)
            size = np.ceil(corner + scale * np.array(cutout.image.size)) - start
            margin = int(2 / scale) + 2
            box = np.array([start - corner, start + size - corner]).ravel() / scale + margin
            padded = ImageOps.expand(cutout.image, margin)
            width, height = map(int, size)
            small = padded.resize((width, height), Image.Resampling.BILINEAR, tuple(box), 2)
            x, y = map(int, start)
            layer.alpha_composite(small, (max(x, 0), max(y, 0)), (max(-x, 0), max(-y, 0)))
        return layer


def _opened(file: File, most: int) -> Image.Image:
    try:
        image = decode_with_alpha(file.read())
    except InputError as error:
        raise InputError(f"{file.name} {error}.") from None
    image.thumbnail((most, most))
    return image


def _element(image: Image.Image) -> str:
    image.save(buffer := io.BytesIO(), "PNG")
    size = f'width="{image.width}" height="{image.height}"'
    return f'<image {size} xlink:href="{data_url(buffer.getvalue())}"/>'
