"""Files that a user gives to an analysis. They are read where the user is, and never sent on."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import PlainSerializer, PlainValidator

from numsense_core.stimuli.own.files import File, from_path, from_uploads


@dataclass(frozen=True, eq=False)
class Attached:
    files: tuple[File, ...] = ()
    #: How a command names them. It is empty for data that no command can name.
    words: str = ""
    #: The folders that they lie in, where a table's images may lie too.
    folders: tuple[Path, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.files or self.words)

    def __str__(self) -> str:
        return self.words

    @classmethod
    def uploaded(cls, files: Sequence[File]) -> "Attached":
        names = [file.name.split("/")[0] for file in files]
        return cls(tuple(from_uploads(files)), ",".join(dict.fromkeys(names)))

    @classmethod
    def holding(cls, name: str, content: bytes) -> "Attached":
        return cls((File.holding(name, content),))


NOTHING = Attached()


def attach(given: Any) -> Attached:
    """From paths of files, folders or zips, in a list or with commas between; or a DataFrame."""
    if isinstance(given, Attached):
        return given
    if isinstance(given, pd.DataFrame):
        return Attached.holding("table.csv", given.to_csv(index=False).encode())
    if isinstance(given, str) and not os.path.exists(given):  # noqa: PTH110
        given = [each.strip() for each in re.split("[,;]", given) if each.strip()]
    listed = [given] if isinstance(given, str | os.PathLike) else given or []
    if not isinstance(listed, list | tuple):
        raise ValueError(f"give a path, a list of paths or a table, and not {type(given).__name__}")
    if not (paths := [Path(each).expanduser() for each in listed]):
        return NOTHING
    files = [file for path in paths for file in from_path(path)]
    if len({file.name for file in files}) < len(files):  # Such as sub-01/rdm.npy, sub-02/rdm.npy.
        files = [_under(path, file) for path in paths for file in from_path(path)]
    folders = dict.fromkeys(path if path.is_dir() else path.parent for path in paths)
    return Attached(tuple(files), ",".join(map(str, paths)), tuple(folders))


def _under(path: Path, file: File) -> File:
    folder = path.absolute() if file.name != path.name else path.absolute().parent
    return File(f"{folder.name}/{file.name}", file.size, file.read)


#: A field that holds such files. Its JSON has their names alone. A page must fill it from an
#: uploader, and never from a link.
Files = Annotated[Attached, PlainValidator(attach), PlainSerializer(str)]
PEOPLES_DATA = "Files of people's data: dissimilarity matrices, or tables of trials"
