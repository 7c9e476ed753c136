"""Imported sets on disk: one zip each, holding the original image files and ``set.json``."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.runtime.library import SETS, require_format, storing
from numsense_core.spec import digest
from numsense_core.stimuli.own.columns import likely_target
from numsense_core.stimuli.own.images import common_backing, decode, fit, longest_side

if TYPE_CHECKING:
    from numsense_core.stimuli.own.audit import Audit

FORMAT = 1
UNNAMED = "My stimuli"


@dataclass(frozen=True, eq=False)
class KeptSet:
    path: Path
    title: str
    #: file, labels and measured features. Row i is the zip's member ``images/i``.
    table: pd.DataFrame
    labelled: tuple[str, ...]
    #: A digest of each image's pixels.
    pixels: tuple[str, ...]
    #: The columns that were chosen for it.
    target: str
    confounds: tuple[str, ...]
    fraction: str
    #: The colour behind transparency and the longest side, unless version 0.1.0 kept the set.
    stated_framing: Sequence[Any] | None

    @property
    def id(self) -> str:
        return self.path.stem

    def image(self, row: int, side: int) -> np.ndarray:
        """As a network sees it: on the backing, and at the scale, that the whole set shares."""
        backing, extent = self._framing
        with SETS.reading(self.path), zipfile.ZipFile(self.path) as archive:
            content = archive.read(f"images/{row}")
        return fit(decode(content, backing), side, extent)

    @cached_property
    def _framing(self) -> Sequence[Any]:
        if self.stated_framing:
            return self.stated_framing
        with SETS.reading(self.path), zipfile.ZipFile(self.path) as archive:
            names = [f"images/{row}" for row in range(len(self.table))]
            extent = max(longest_side(archive.read(name)) for name in names)
            return common_backing(map(archive.read, names)), extent


def path_for(checked: "Audit") -> Path:
    """The same images and labels always get the same id."""
    return SETS.path(digest(*_contents(checked).values())[:16])


def keep(
    title: str, checked: "Audit", target: str, confounds: Sequence[str], fraction: str
) -> None:
    """Store the images that have no problem."""
    files = [checked.found.images[name] for name in checked.usable()["file"]]
    with storing(path_for(checked)) as draft, zipfile.ZipFile(draft, "w") as archive:
        extent = 0
        for index, file in enumerate(files):
            archive.writestr(f"images/{index}", content := file.read())
            extent = max(extent, longest_side(content))
        about = _contents(checked) | {
            "format": FORMAT,
            "title": title,
            "labelled": checked.labelled,
            "target": target,
            "confounds": confounds,
            "fraction": fraction,
            "framing": (checked.found.backing, extent),
        }
        archive.writestr("set.json", json.dumps(about))


def _contents(checked: "Audit") -> dict[str, Any]:
    table = checked.usable()
    return {
        "table": {name: table[name].tolist() for name in table},
        "pixels": [checked.found.pixels[name] for name in table["file"]],
    }


def kept_set(set_id: str) -> KeptSet:
    if not (path := SETS.path(set_id)).is_file():
        raise InputError(
            "That stimulus set is not in the library. Import it, restore it from the bin, or open "
            "the file of a study that was saved with it."
        )
    return read_set(path)


def kept_sets() -> list[KeptSet]:
    return sorted(SETS.readable(read_set), key=lambda kept: kept.title)


def read_set(path: Path) -> KeptSet:
    with SETS.reading(path):
        return _read(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=32)
def _read(path: Path, modified: int) -> KeptSet:
    with zipfile.ZipFile(path) as archive:
        about = json.loads(archive.read("set.json"))
    require_format(path, about["format"], FORMAT)
    table, labelled = pd.DataFrame(about["table"]), tuple(about["labelled"])
    return KeptSet(
        path,
        about["title"].strip() or UNNAMED,
        table,
        labelled,
        tuple(about["pixels"]),
        about.get("target") or likely_target(table, labelled),
        tuple(about.get("confounds", ())),
        about.get("fraction", ""),
        about.get("framing"),
    )
