"""Measuring every image of a set, before anything is known of its labels."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.runtime.progress import Progress, silent
from numsense_core.stimuli.design import pixel_digest
from numsense_core.stimuli.measure import DEFINITIONS
from numsense_core.stimuli.own.columns import Problem
from numsense_core.stimuli.own.files import IMAGES, File
from numsense_core.stimuli.own.images import common_backing, decode
from numsense_core.stimuli.own.overlay import overlay
from numsense_core.stimuli.own.parts import Parts
from numsense_core.stimuli.own.segment import find_items

OTHER_IMAGES = (".gif", ".webp", ".heic", ".svg", ".eps", ".ppm", ".pgm", ".avif")
#: If at least so many images all have something at their very centre, it is a fixation mark.
FEWEST_FOR_FIXATION = 4


@dataclass(frozen=True, eq=False)
class Survey:
    #: The images that could be read, by name, and the names of all.
    images: dict[str, File]
    names: list[str]
    #: A row for each that could be read: its file, and features that are empty if it is unmeasured.
    table: pd.DataFrame
    #: A digest of each image's pixels.
    pixels: dict[str, str]
    #: Of files that cannot be used at all, and of images that cannot be measured.
    problems: tuple[Problem, ...]
    unmeasured: tuple[Problem, ...]
    #: The colour behind whatever is transparent.
    backing: str
    #: Whether whatever lies at the very centre was taken for a fixation mark.
    fixation: bool

    def overlay(self, name: str) -> np.ndarray:
        image = decode(self.images[name].read(), self.backing)
        return overlay(image, find_items(image, fixation=self.fixation))


def survey(files: list[File], progress: Progress = silent, *, fixation: bool = False) -> Survey:
    if not (pictures := [file for file in files if file.suffix in IMAGES]):
        raise InputError("There is no image here. Give PNG, JPEG, BMP or TIFF files.")
    problems = [
        Problem(file.name, "is in a format that is not read. Save it as PNG")
        for file in files
        if file.suffix in OTHER_IMAGES
    ]
    names = Counter(file.name for file in pictures)
    problems += [Problem(n, "was given twice. Rename one") for n in names if names[n] > 1]

    backing, parts = common_backing(_readable(pictures)), Parts()
    images, pixels, rows, unmeasured, centred = {}, {}, {}, [], []
    for number, file in enumerate(pictures):
        progress("Measuring the images", number / len(pictures))
        try:
            image = decode(file.read(), backing)
        except (InputError, OSError) as error:
            problems.append(Problem(file.name, str(error).rstrip(".")))
            continue
        found = find_items(image, fixation=fixation)
        images[file.name], pixels[file.name] = file, pixel_digest(image)
        rows[file.name] = {} if found.doubt else found.features
        if found.doubt:
            unmeasured.append(Problem(file.name, found.doubt))
        else:
            parts.add(file.name, found)
            # A lone item at the centre is an item, as on a die.
            centred.append(found.has_centre and len(found.items) != 1)
    if not fixation and len(centred) >= FEWEST_FOR_FIXATION and all(centred):
        return survey(files, progress, fixation=True)

    measured = pd.DataFrame(list(rows.values()), list(rows), [*DEFINITIONS, "size", "spacing"])
    measured = (
        measured.infer_objects().join(parts.table()).round(4).rename_axis("file").reset_index()
    )
    about = tuple(problems), tuple(unmeasured), backing, fixation
    return Survey(images, list(names), measured, pixels, *about)


def _readable(files: list[File]) -> Iterator[bytes]:
    for file in files:
        with suppress(InputError, OSError):  # Measuring names the problem.
            yield file.read()
