"""The images that a table of trials names, as a stimulus set."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.people.attached import Attached
from numsense_core.people.trials import Trials
from numsense_core.stimuli.design import MOST_STIMULI
from numsense_core.stimuli.export import png
from numsense_core.stimuli.own.audit import Audit, audit
from numsense_core.stimuli.own.files import IMAGES, File, finder
from numsense_core.stimuli.own.images import decode
from numsense_core.stimuli.own.imported import Imported
from numsense_core.stimuli.own.importing import keep_usable
from numsense_core.stimuli.pairs import SIDES
from numsense_core.text import first_few, problem_lines


@dataclass(frozen=True, eq=False)
class TrialImages:
    checked: Audit
    #: Each trial's left and right image, as rows of the set, shape (trials, 2).
    rows: np.ndarray

    def measured(self, feature: str) -> np.ndarray:
        """Shape (trials, 2). It is NaN where an image could not be measured."""
        return self.checked.table.reindex(columns=[feature])[feature].to_numpy(float)[self.rows]

    @cached_property
    def design(self) -> Imported:
        """The images join the library, where the process that runs the network finds them."""
        return keep_usable(
            "Images of trials", self.checked, Imported(), Imported.draw, remember=False
        )


@lru_cache(maxsize=4)
def find_images(trials: Trials, beside: Attached, given: Attached) -> TrialImages | None:
    """From the files ``given``, or else from ``beside`` the table; ``None`` if none is there."""
    table = trials.table
    columns = [f"{side}_image" for side in SIDES]
    if is_joint := not set(columns) <= set(table):
        columns = ["image", "image"]
    typed = table.reindex(columns=columns[:1] if is_joint else columns).stack().dropna().unique()
    found = dict(
        _files([name for name in typed if name.lower().endswith(IMAGES) or given], given or beside)
    )
    if not (found or given):
        return None
    if not found or table[columns].isna().to_numpy().any():
        raise InputError(
            "The images cannot be matched to the trials. Every trial must name them under "
            "left_image and right_image, or under image if one picture holds both sides."
        )
    if missing := [name for name in typed if name not in found]:
        raise InputError(
            f"These images were not found: {first_few(missing)}. Give them with --images."
        )

    sides, files = [], dict[str, File]()
    for place, (side, column) in enumerate(zip(SIDES, columns, strict=True)):
        own = {n: _half(found[n], place) if is_joint else found[n] for n in table[column].unique()}
        files |= {file.name: file for file in own.values()}
        names = table[column].map({name: file.name for name, file in own.items()})
        sides.append(pd.DataFrame({"file": names, "numerosity": table[f"{side}_count"]}))
    labels = pd.concat(sides).drop_duplicates()
    if len(files) > MOST_STIMULI:
        raise InputError(f"The trials name over {MOST_STIMULI:,} images. Add --people-only.")
    checked = audit(
        list(files.values()), File.holding("trials.csv", labels.to_csv(index=False).encode())
    )
    if checked.labels.unsettled:
        clashing = first_few(checked.labels.unsettled["numerosity"])
        raise InputError(
            f"The trials give these images more than one count: {clashing}. Correct them."
        )
    if checked.problems:
        raise InputError("\n".join(problem_lines(checked.problems, 5)))
    # Copies of one picture are one stimulus, so that a readout is never tested on what it learnt.
    pixels = checked.table["file"].map(checked.found.pixels)
    row_of = dict(zip(checked.table["file"], pd.factorize(pixels)[0], strict=True))
    distinct = checked.only(~pixels.duplicated())
    return TrialImages(distinct, np.column_stack([side["file"].map(row_of) for side in sides]))


def _files(names: list[str], attached: Attached) -> Iterator[tuple[str, File]]:
    """PsychoPy saves its results in a folder below the one from which it names its images."""
    images = {file.name: file for file in attached.files if file.suffix in IMAGES}
    named = finder(list(images))
    folders = [each for folder in attached.folders for each in (folder, folder.absolute().parent)]
    for name in names:
        paths = (folder / name for folder in folders if ".." not in name.split("/"))
        if len(matches := named(name)) == 1:
            yield name, images[matches[0]]
        elif path := next((path for path in paths if path.is_file()), None):
            yield name, File.at(path, name)


def _half(file: File, place: int) -> File:
    def read(whole: File) -> bytes:
        return png(np.array_split(decode(whole.read()), 2, axis=1)[place])

    return File(
        f"{posixpath.splitext(file.name)[0]} {SIDES[place]}.png", file.size, partial(read, file)
    )
