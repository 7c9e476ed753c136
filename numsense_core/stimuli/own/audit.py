"""Measuring a set's images and matching them to their labels, naming every problem."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.runtime.progress import Progress, silent
from numsense_core.stimuli.design import pixel_digest
from numsense_core.stimuli.own.columns import (
    Problem,
    feature_problems,
    labelled_empty,
    likely_target,
    misplaced_labels,
)
from numsense_core.stimuli.own.files import IMAGES, TABLES, File, finder
from numsense_core.stimuli.own.images import common_backing, decode
from numsense_core.stimuli.own.segment import find_items
from numsense_core.stimuli.own.table import read_table

BLANK = "is a blank frame. Remove or replace it, or label its number of items as 0"
OTHER_IMAGES = (".gif", ".webp", ".heic", ".svg", ".eps", ".ppm", ".pgm", ".avif")


@dataclass(frozen=True, eq=False)
class Audit:
    #: The images that could be read, by name.
    images: dict[str, File]
    #: A row for each of them: file, any labels, then the measured features.
    table: pd.DataFrame
    #: The columns of the table that came from the user's labels.
    labelled: tuple[str, ...]
    #: A digest of each image's pixels.
    pixels: dict[str, str]
    problems: tuple[Problem, ...]
    #: The colour behind whatever is transparent.
    backing: str

    @property
    def likely_target(self) -> str:
        return likely_target(self.table, self.labelled)

    def image(self, name: str) -> np.ndarray:
        return decode(self.images[name].read(), self.backing)

    def for_features(self, target: str, confounds: Sequence[str]) -> Self:
        """With the further problems that a study of these columns would meet."""
        if (table := self.usable()).empty:
            return self
        pixels = [self.pixels[name] for name in table["file"]]
        further = feature_problems(table, pixels, target, confounds)
        return replace(self, problems=(*self.problems, *further))

    def only(self, rows: pd.Series) -> Self:
        return replace(self, table=self.table[rows].reset_index(drop=True))

    def usable(self) -> pd.DataFrame:
        """The rows of the images that have no problem."""
        faulty = self.table["file"].isin([problem.file for problem in self.problems])
        return self.table[~faulty].reset_index(drop=True)


def find_table(files: list[File]) -> File | None:
    """The table called labels, or the only table there is."""
    tables = [file for file in files if file.suffix in TABLES]
    named = [t for t in tables if posixpath.basename(t.name).lower() == f"labels{t.suffix}"]
    candidates = named or [table for table in tables if table.suffix != ".txt"]
    if len(candidates) > 1:
        names = ", ".join(table.name for table in candidates[:5])
        raise InputError(f"There are several tables ({names}). Keep one, called labels.csv.")
    return candidates[0] if candidates else None


def audit(files: list[File], table: File | None = None, progress: Progress = silent) -> Audit:
    labels = read_table(table) if table else None
    pictures = [file for file in files if file.suffix in IMAGES]
    if not pictures:
        raise InputError("There is no image here. Give PNG, JPEG, BMP or TIFF files.")
    problems = [
        Problem(file.name, "is in a format that is not read. Save it as PNG")
        for file in files
        if file.suffix in OTHER_IMAGES
    ]
    names = Counter(file.name for file in pictures)
    problems += [Problem(n, "was given twice. Rename one") for n in names if names[n] > 1]

    backing = common_backing(_readable(pictures))
    images, pixels, rows = {}, {}, {}
    for number, file in enumerate(pictures):
        progress("Measuring the images", number / len(pictures))
        try:
            image = decode(file.read(), backing)
        except (InputError, OSError) as error:
            problems.append(Problem(file.name, str(error).rstrip(".")))
            continue
        found = find_items(image)
        images[file.name], pixels[file.name] = file, pixel_digest(image)
        rows[file.name] = found.features() if found.plain else {}
        if not found.mask.any():
            problems.append(Problem(file.name, BLANK))
        elif not found.plain and labels is None:
            problems.append(Problem(file.name, "has no plain background to measure items against"))
    measured = pd.DataFrame(list(rows.values())).round(4)
    measured.insert(0, "file", list(rows))

    if labels is None or table is None:
        return Audit(images, measured, (), pixels, tuple(problems), backing)
    labels, unmatched = _match(labels, list(names), table.name)
    given = tuple(labels.columns[1:])
    renamed = measured.rename(columns={name: f"measured_{name}" for name in given})
    joined = labels.merge(renamed.loc[:, ~renamed.columns.isin(given)], on="file", how="right")
    empty = set(joined["file"][labelled_empty(joined[list(given)])])
    problems = [each for each in problems if each.cause != BLANK or each.file not in empty]
    problems += [*unmatched, *misplaced_labels(joined)]
    return Audit(images, joined, given, pixels, tuple(problems), backing)


def _readable(files: list[File]) -> Iterator[bytes]:
    for file in files:
        with suppress(InputError, OSError):  # Measuring names the problem.
            yield file.read()


def _match(
    labels: pd.DataFrame, images: list[str], table: str
) -> tuple[pd.DataFrame, list[Problem]]:
    """The rows that name exactly one image, under that image's name."""
    problems, matches = [], labels["file"].map(finder(images, posixpath.dirname(table)))
    for typed, found in zip(labels["file"], matches, strict=True):
        if not typed:
            problems.append(
                Problem(table, "has a row without a file name. Fill it in or remove it")
            )
        elif not found:
            problems.append(Problem(typed, f"has a row in {table} but no image. Add or remove it"))
        elif len(found) > 1:
            problems.append(Problem(typed, f"could be {' or '.join(found[:3])}. Give its folder"))
    single = matches.map(len) == 1
    labels = labels[single].assign(file=[found[0] for found in matches[single]])
    rows = Counter(labels["file"])
    for image in images:
        if not rows[image]:
            problems.append(Problem(image, f"has no row in {table}. Add one, or remove the image"))
        elif rows[image] > 1:
            problems.append(
                Problem(image, f"has {rows[image]} duplicate rows in {table}. Keep one")
            )
    return labels.drop_duplicates("file"), problems
