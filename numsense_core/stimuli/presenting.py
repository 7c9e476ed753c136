"""A stimulus set as files for an experiment: any size, PNG or SVG, with labels and coordinates."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from numsense_core.errors import InputError
from numsense_core.runtime import stamped
from numsense_core.spec import Choices, Listed, Named, Spec
from numsense_core.stimuli.collage import Collage
from numsense_core.stimuli.design import SIDE, Design, StimulusSet
from numsense_core.stimuli.drawn import DrawnSet
from numsense_core.stimuli.export import picture_names, png
from numsense_core.stimuli.own.files import File, from_path
from numsense_core.stimuli.pairs import conditions
from numsense_core.stimuli.vector import as_svg
from numsense_core.text import as_csv

SIDES = range(32, 4097)
ITEM_COLUMNS = ["file", "group", "x", "y", "radius", "width", "height", "shape", "colour"]

Contents = tuple[dict[str, bytes], stamped.Files]


class Presentation(Spec):
    """How large the files are, and of what kind."""

    pixels: Annotated[
        int, Field(ge=0, description="The images' width in pixels; with 0, the network's")
    ] = 0
    degrees: Annotated[
        float,
        Field(ge=0, le=180, description="Their width in degrees of visual angle, on a screen"),
    ] = 0.0
    screen: Annotated[
        tuple[Annotated[float, Field(gt=0)], ...],
        Listed,
        Field(
            description="The screen's width in pixels, its width in cm and its distance in cm, "
            "such as 1920,53,57; or one number, its pixels per degree"
        ),
    ] = ()
    format: Annotated[
        Literal["png", "svg"],
        BeforeValidator(str.lower),
        Choices(("png", "svg")),
        Named("image_format"),
        Field(description="png or svg"),
    ] = "png"

    @property
    def per_degree(self) -> float:
        """Pixels, at the screen's centre."""
        if len(self.screen) == 1:
            return self.screen[0]
        pixels, width, distance = self.screen
        return pixels / width * distance * math.radians(1)

    @property
    def side(self) -> int:
        """0 unless one was asked for."""
        return round(self.degrees * self.per_degree) if self.degrees else self.pixels

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.pixels and self.degrees:
            raise ValueError("Give the width in pixels or in degrees, not both")
        if len(self.screen) not in (1, 3) and (self.screen or self.degrees):
            raise ValueError(
                "Degrees need the screen: its width in pixels, its width in cm and its distance "
                "in cm, such as 1920,53,57; or its pixels per degree"
            )
        if (self.pixels or self.degrees) and self.side not in SIDES:
            raise ValueError(f"The width must be {SIDES[0]} to {SIDES[-1]} px, not {self.side:,}")
        return self


def contents(
    design: Design,
    how: Presentation | None = None,
    side: int = SIDE,
    pictures: Sequence[File] = (),
    backgrounds: Sequence[File] = (),
) -> Contents:
    """The tables and the pictures. A larger image has the layout of one of this ``side``."""
    how = how or Presentation()
    wanted = how.side or side
    if isinstance(stimuli := design.draw(min(side, wanted)), DrawnSet):
        stimuli = replace(stimuli, scenes=tuple(scene.at(wanted) for scene in stimuli.scenes))
    elif how.format == "svg" or pictures or backgrounds:
        raise InputError("An imported set has pixels alone, so write it as PNG, without pictures.")
    else:
        stimuli = design.draw(wanted)
    collage = Collage.of(pictures, backgrounds, design.seed) if pictures or backgrounds else None
    return contents_of(stimuli, how, collage)


def contents_of(
    stimuli: StimulusSet, how: Presentation, collage: Collage | None = None
) -> Contents:
    names = [name[:-3] + how.format for name in picture_names(stimuli.labels["file"])]
    scenes = stimuli.scenes if isinstance(stimuli, DrawnSet) else ()
    labels = (collage.measured(stimuli) if collage else stimuli.measured).assign(file=names)
    tables = {"labels.csv": labels}
    if scenes:
        tables["items.csv"] = _items(stimuli, names, how, collage)
    if "larger" in labels and scenes:
        tables["conditions.csv"] = conditions(labels)

    def picture(index: int) -> bytes:
        if how.format == "png":
            return png(collage.render(scenes[index], index) if collage else stimuli[index])
        return (collage.as_svg(scenes[index], index) if collage else as_svg(scenes[index])).encode()

    encoded = {name: as_csv(table).encode() for name, table in tables.items()}
    return encoded, ((name, picture(index)) for index, name in enumerate(names))


def write_folder(stimuli: StimulusSet, folder: Path, *, overwrite: bool = False) -> None:
    """As it is drawn. Another set that numsense wrote there is replaced only on request."""
    stamped.write_files(folder, *contents_of(stimuli, Presentation()), overwrite=overwrite)


def as_zip(stimuli: StimulusSet) -> bytes:
    return stamped.as_zip(*contents_of(stimuli, Presentation()))


def write_stimuli(
    design: Design,
    folder: str | Path,
    *,
    pictures: str | Path | None = None,
    backgrounds: str | Path | None = None,
    overwrite: bool = False,
    **presentation: Any,
) -> None:
    """Write a set's images, ``labels.csv`` and ``items.csv``, and for ``Pairs`` PsychoPy's
    ``conditions.csv``.

    Give the width as ``pixels``, or as ``degrees`` with a ``screen``, and the ``format`` as
    ``"png"`` or ``"svg"``. ``pictures`` and ``backgrounds`` are each an image or a folder of them,
    to stand for the items and to lie behind them.
    """
    given = [from_path(Path(each)) if each else [] for each in (pictures, backgrounds)]
    found = contents(design, Presentation(**presentation), SIDE, *given)
    stamped.write_files(Path(folder), *found, overwrite=overwrite)


def _items(
    stimuli: Any, names: list[str], how: Presentation, collage: Collage | None
) -> pd.DataFrame:
    """A row for each item. Pixels count from the top left corner, and degrees from the centre."""
    rows = []
    for index, (name, scene) in enumerate(zip(names, stimuli.scenes, strict=True)):
        looks = collage and collage.items and collage.names(scene, index)
        places = ((n, g, i) for n, g in enumerate(scene.groups, 1) for i in range(len(g.radii)))
        for item, (number, group, i) in enumerate(places):
            corners, radius = group.shapes[i], group.radii[i]
            shape = "circle" if corners is None else f"{len(corners)} corners"
            box = radius * (np.full(2, 2) if corners is None else np.ptp(corners, axis=0))
            look = looks[item] if looks else shape
            rows.append((name, number, *group.centres[i], radius, *box, look, group.colour))
    table = pd.DataFrame(rows, columns=ITEM_COLUMNS)
    if how.screen:
        half = stimuli.scenes[0].side / 2
        lengths = np.array([table["x"] - half, half - table["y"], table["radius"]]).T
        table[["x_deg", "y_deg", "radius_deg"]] = lengths / how.per_degree
    return table.round(4)
