"""Imported sets on disk: one zip each, holding the original image files and ``set.json``."""

import json
import re
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pandas as pd

from numsense_core.errors import InputError
from numsense_core.runtime.folders import kept_folder, writing
from numsense_core.spec import digest
from numsense_core.stimuli.own.files import File

FORMAT = 1


@dataclass(frozen=True, eq=False)
class KeptSet:
    path: Path
    title: str
    #: file, labels and measured features. Row i is the zip's member ``images/i``.
    table: pd.DataFrame
    labelled: tuple[str, ...]
    #: A digest of each image's pixels.
    pixels: tuple[str, ...]

    @property
    def id(self) -> str:
        return self.path.stem

    def content(self, index: int) -> bytes:
        try:
            with zipfile.ZipFile(self.path) as archive:
                return archive.read(f"images/{index}")
        except (OSError, KeyError, zipfile.BadZipFile) as error:
            raise InputError(f"The set '{self.title}' is damaged. Import it again.") from error


def set_path(set_id: str) -> Path:
    if not re.fullmatch(r"[0-9a-f]{16}", set_id):
        raise InputError(f"'{set_id}' is not the id of an imported set. Import the set first.")
    return kept_folder() / "sets" / f"{set_id}.zip"


def keep(
    title: str,
    table: pd.DataFrame,
    labelled: tuple[str, ...],
    images: dict[str, File],
    pixels: dict[str, str],
) -> KeptSet:
    """Store the table's images. The same images and labels always get the same id."""
    about = {
        "format": FORMAT,
        "title": title,
        "table": {name: table[name].tolist() for name in table},
        "labelled": labelled,
        "pixels": [pixels[name] for name in table["file"]],
    }
    path = set_path(digest(about["table"], about["pixels"])[:16])
    with writing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr("set.json", json.dumps(about))
        for index, name in enumerate(table["file"]):
            archive.writestr(f"images/{index}", images[name].read())
    return kept_set(path.stem)


def kept_set(set_id: str) -> KeptSet:
    if not (path := set_path(set_id)).is_file():
        raise InputError("That stimulus set is not on this machine. Import it first.")
    return _read(path, path.stat().st_mtime_ns)


def kept_sets() -> list[KeptSet]:
    sets = []
    for path in (kept_folder() / "sets").glob("*.zip"):
        with suppress(InputError):
            sets.append(kept_set(path.stem))
    return sorted(sets, key=lambda kept: kept.title)


@lru_cache(maxsize=32)
def _read(path: Path, modified: int) -> KeptSet:
    try:
        with zipfile.ZipFile(path) as archive:
            about = json.loads(archive.read("set.json"))
        if about["format"] <= FORMAT:
            table = pd.DataFrame(about["table"])
            return KeptSet(path, about["title"], table, (*about["labelled"],), (*about["pixels"],))
    except (OSError, KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"The set {path.name} is damaged. Import it again.") from error
    raise InputError(f"The set {path.name} was imported by a newer numsense. Upgrade to open it.")
