"""Pictures of what a unit sees and wants."""

import math
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

from numsense_core.networks.unit import Unit
from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import Progress
from numsense_core.studies.entries import Entries
from numsense_core.studies.study import Study

FIELD_COLOUR = "#E69F00"
RISE, FALL = np.array([230, 97, 1]), np.array([53, 151, 255])


@lru_cache(maxsize=64)
def receptive_field(study: Study, unit: Unit) -> tuple[range, range]:
    return study.model.known_field(unit) or study.load().receptive_field(unit)


def framed(image: np.ndarray, field: tuple[range, range]) -> np.ndarray:
    """The image with the receptive field drawn round."""
    picture, (rows, columns) = Image.fromarray(image), field
    last = len(image) - 1
    box = [columns.start - 2, rows.start - 2, columns.stop + 1, rows.stop + 1]
    ImageDraw.Draw(picture).rectangle(
        np.clip(box, 0, last).tolist(), outline=FIELD_COLOUR, width=max(1, len(image) // 112)
    )
    return np.asarray(picture)


@lru_cache(maxsize=32)
def channel_map(study: Study, unit: Unit, stimulus: int) -> np.ndarray:
    """The responses of the unit's whole channel, laid over the stimulus."""
    image, layer = study.draw()[stimulus], unit.layer
    responses = study.load().responses(image, [layer], relu=study.relu)[layer.name]
    grid = responses.reshape(layer.shape)[:, :, unit.channel]
    grid = grid.ravel()[-math.prod(layer.grid) :].reshape(layer.grid)  # Without class tokens.
    stretched = Image.fromarray(grid).resize(image.shape[:2], Image.Resampling.NEAREST)
    return _tinted(image, np.asarray(stretched))


@lru_cache(maxsize=32)
def influence_map(study: Study, unit: Unit, stimulus: int) -> np.ndarray:
    """The receptive field, orange where brightening would raise the response, and blue lower."""
    from numsense_core.networks.synthesis import pixel_influence
    from numsense_core.networks.window import crop

    image, field = study.draw()[stimulus], receptive_field(study, unit)
    influence = crop(pixel_influence(study.load(), unit, image), field)
    # Gradients have a few extreme pixels, which would leave the rest invisible.
    ceiling = np.quantile(np.abs(influence), 0.98) or np.inf
    return _tinted(crop(image, field), influence.clip(-ceiling, ceiling))


class PreferredImage(Job):
    study: Study
    unit: str

    @property
    def title(self) -> str:
        return f"Preferred image of {self.unit}"

    def image(self) -> np.ndarray | None:
        entry = Entries(self.study).remembered(f"preferred/{self.unit}")
        return entry["image"] if entry else None

    def is_done(self) -> bool:
        return self.image() is not None

    def work(self, progress: Progress) -> None:
        from numsense_core.networks.synthesis import preferred_image

        unit = Unit.at(self.unit, self.study.model.architecture)
        image = preferred_image(self.study.load(progress), unit, progress)
        Entries(self.study).put(f"preferred/{self.unit}", {"image": image})


def _tinted(image: np.ndarray, values: np.ndarray) -> np.ndarray:
    strength = 0.9 * np.abs(values)[..., None] / max(np.abs(values).max(), 1e-20)
    tint = np.where(values[..., None] > 0, RISE, FALL)
    return np.rint((1 - strength) * 0.6 * image + strength * tint).astype(np.uint8)
