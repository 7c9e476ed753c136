"""Sets that are made in Python: an array of images, or a function that draws them."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from numsense_core.errors import InputError
from numsense_core.runtime.progress import Progress, silent
from numsense_core.stimuli.colours import as_hex
from numsense_core.stimuli.design import MOST_STIMULI, SIDE
from numsense_core.stimuli.own.files import File
from numsense_core.stimuli.own.imported import Imported
from numsense_core.stimuli.own.importing import import_files
from numsense_core.stimuli.render import render
from numsense_core.stimuli.scene import Group, Scene


def make_stimuli(
    images: Any | Callable[[dict[str, Any], np.random.Generator], Any],
    labels: Any,
    target: str | None = None,
    confounds: str | Sequence[str] = (),
    *,
    title: str = "Stimuli from Python",
    seed: int = 0,
    warn: Callable[[str], object] = warnings.warn,
    progress: Progress = silent,
) -> Imported:
    """Make a set of your own images, as ``import_stimuli`` does of a folder.

    ``labels`` is a table, or columns by name, with a row for each image. ``images`` holds an image
    for each row, or is a function ``draw(row, rng)`` that makes one. An image is a Pillow image, or
    an array of shape (rows, columns), (rows, columns, 3) or (rows, columns, 4): bytes, or numbers
    from 0 to 1.
    """
    try:
        table = pd.DataFrame(labels).rename(columns=str).reset_index(drop=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"Give the labels as a table, or as columns by name: {error}.") from None
    if not 0 < len(table) <= MOST_STIMULI:
        raise InputError(f"A set holds 1 to {MOST_STIMULI:,} images, and not {len(table):,}.")
    if callable(images):
        rows = enumerate(table.to_dict("records"))
        images = [images(row, np.random.default_rng([seed, index])) for index, row in rows]
    if len(images) != len(table):
        raise InputError(
            f"There are {len(images):,} images and {len(table):,} rows. Give a row each."
        )
    files = [
        File.holding(f"{index:04d}.png", _as_png(images[index], index)) for index in table.index
    ]
    listed = table.assign(file=[file.name for file in files]).to_csv(index=False).encode()
    table_file = File.holding("labels.csv", listed)
    return import_files(title, files, table_file, target, confounds, warn=warn, progress=progress)


def draw_dots(
    centres: Any, radii: Any, side: int = SIDE, colour: str = "white", background: str = "black"
) -> np.ndarray:
    """An image of smooth dots, for ``make_stimuli``. ``centres`` are (x, y), in pixels from the top
    left corner, and ``radii`` is one for all or one for each."""
    try:
        places = np.asarray(centres, float).reshape(-1, 2)
        sizes, colours = (
            np.broadcast_to(radii, len(places)).astype(float),
            (as_hex(colour), as_hex(background)),
        )
    except ValueError as error:
        raise InputError(f"The dots cannot be drawn: {error}.") from None
    # Each is a group of its own, so that they may overlap.
    groups = (Group(places[[n]], sizes[[n]], [None], colours[0]) for n in range(len(places)))
    return render(Scene(side, tuple(groups), colours[1]))


def _as_png(image: Any, index: int) -> bytes:
    if not isinstance(image, Image.Image):
        pixels = np.asarray(image)
        pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
        top = 255 if pixels.dtype.kind in "iu" else 1
        if pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,), (4,)) or not pixels.size:
            raise InputError(f"Image {index} has the shape {pixels.shape}. Put any channels last.")
        if pixels.dtype.kind not in "biuf" or not 0 <= pixels.min() <= pixels.max() <= top:
            raise InputError(
                f"Image {index} must hold whole numbers to 255, or decimals from 0 to 1."
            )
        image = Image.fromarray(np.rint(pixels * (255 / top)).astype(np.uint8))
    image.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()
