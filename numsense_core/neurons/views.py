"""Pictures of what a unit sees and wants."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

from numsense_core.networks.architecture import Region
from numsense_core.networks.unit import Unit
from numsense_core.recording.steps import Advance, Recordings, Step
from numsense_core.runtime.store import Arrays
from numsense_core.studies.study import Study
from numsense_core.studies.work import AnyStudy, Work

FIELD_COLOUR = "#E69F00"
RISE, FALL = np.array([230, 97, 1]), np.array([53, 151, 255])


@lru_cache(maxsize=64)
def receptive_field(study: Study, unit: Unit) -> tuple[range, range]:
    return study.model.known_field(unit) or study.load().receptive_field(unit)


def frame_of(study: Study, unit: Unit) -> tuple[Region, str]:
    """What to draw round in the unit's images, and a sentence for it."""
    row, column = unit.layer.on_grid(unit.row, unit.column)
    if unit.layer.layout == "tokens" and row >= 0:
        size = study.model.architecture.side / unit.layer.grid[0]
        down, across = (range(round(at * size), round((at + 1) * size)) for at in (row, column))
        where = f"The frame is the unit's own patch, in row {row} and column {column}."
        return (down, across), f"{where} It also hears from the others."
    if unit.layer.layout == "tokens":
        return (
            study.model.architecture.whole_image,
            "A class token has no patch, and hears from all.",
        )
    field = receptive_field(study, unit)
    extent = f"{len(field[1])} × {len(field[0])} px"
    return field, f"The frame is the receptive field, all that the unit can see: {extent}."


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
    if layer.layout == "array":  # Its units have no places.
        grid = grid[unit.row, unit.column]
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


@dataclass(frozen=True)
class Synthesis(Step):
    """An ``image`` that drives the unit hard."""

    source: Study
    unit: str

    @property
    def stage(self) -> str:
        return "Synthesising the preferred image"

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        from numsense_core.networks.synthesis import preferred_image

        unit = Unit.at(self.unit, self.source.model.architecture)
        return {"image": preferred_image(self.source.load(), unit, advance)}


class PreferredImage(Work):
    study: AnyStudy
    unit: str

    @property
    def title(self) -> str:
        return f"Preferred image of {self.unit}"

    def steps(self) -> Sequence[Step]:
        return [Synthesis(self.study, self.unit)]


def _tinted(image: np.ndarray, values: np.ndarray) -> np.ndarray:
    strength = 0.9 * np.abs(values)[..., None] / max(np.abs(values).max(), 1e-20)
    tint = np.where(values[..., None] > 0, RISE, FALL)
    return np.rint((1 - strength) * 0.6 * image + strength * tint).astype(np.uint8)
