"""Taking over the folders that version 0.1.0 left."""

import filecmp
import os
import shutil
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from numsense_core.runtime.folders import explaining_library_errors
from numsense_core.runtime.trash import place_in_bin
from numsense_core.runtime.writing import drafting

#: The arrays of an entry that every study stored.
_STUDY_ARRAYS = {"units.npy", "r2.npy", "preferred.npy"}


def move_library(files: Iterable[Path], root: Path) -> None:
    """Move files of a former library into this one.

    A file goes only once its copy is whole, so a kill loses nothing, and the next call carries on.
    """
    with explaining_library_errors():
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / "moving.lock"):
            for path in filter(Path.exists, files):
                _move(path, root / path.parent.name / path.name)


def _move(path: Path, home: Path) -> None:
    if home.exists() and home.samefile(path):  # The user has linked one folder to the other.
        return
    if not (home.exists() and filecmp.cmp(path, home, shallow=False)):
        if home.exists():
            home = place_in_bin(path, f"Another copy of {path.name}, from the cache folder")
        home.parent.mkdir(exist_ok=True)
        with drafting(home) as draft:
            shutil.copyfile(path, draft)
            os.utime(draft, (path.stat().st_mtime,) * 2)
    with suppress(OSError):  # The folder is read-only, or holds something else.
        path.unlink()
        path.parent.rmdir()
        path.parents[1].rmdir()


def remove_former_results(values: Iterable[Path], index: Iterable[Path]) -> bool:
    """Delete these files of a diskcache if numsense wrote them, and say whether it did.

    The folder may be another program's cache, so the values are known by their contents.
    """
    arrays = {path: _array_names(path) for path in values}
    if _STUDY_ARRAYS not in arrays.values():
        return False
    for path in index if all(arrays.values()) else ():
        path.unlink(missing_ok=True)
    for path in filter(arrays.get, arrays):
        path.unlink(missing_ok=True)
        with suppress(OSError):
            for emptied in path.parents[:3]:
                emptied.rmdir()
    return True


def _array_names(path: Path) -> set[str]:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return {name for name in archive.namelist() if name.endswith(".npy")}
    return set()
