"""The library's bin, which makes a deletion something that can be undone."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from numsense_core.errors import InputError
from numsense_core.runtime.folders import explaining_library_errors, library_root

_BIN, _TITLE = "deleted", "title.txt"


@dataclass(frozen=True)
class Deleted:
    """Files that were deleted together: ``deleted/TIME`` has their title, and each as
    ``SECTION/NAME``."""

    folder: Path

    @property
    def paths(self) -> list[Path]:
        return sorted(self.folder.glob("*/[!.]*"))

    @property
    def title(self) -> str:
        name = self.paths[0].name if self.paths else ""
        with suppress(OSError):
            return (self.folder / _TITLE).read_text("utf-8") or name
        return name

    def restore(self) -> None:
        homes = {path: library_root() / path.relative_to(self.folder) for path in self.paths}
        if any(home.exists() for home in homes.values()):
            raise InputError(f"The library has '{self.title}' again. Delete that one first.")
        with explaining_library_errors():
            for path, home in homes.items():
                home.parent.mkdir(exist_ok=True)
                path.rename(home)
        self.erase()

    def erase(self) -> None:
        """Delete them for good."""
        with explaining_library_errors():
            for path in (*self.paths, self.folder / _TITLE):
                path.unlink(missing_ok=True)
        with suppress(OSError):
            for folder in (*self.folder.iterdir(), self.folder):
                folder.rmdir()


def delete(path: Path, title: str, belongings: Iterable[Path] = ()) -> None:
    """Move a file of the library to the bin, with any that belong to it, unless it has gone."""
    with explaining_library_errors():
        if path.exists():
            folder = _new_folder(title)
            for each in filter(Path.exists, [*belongings, path]):
                each.rename(_place(each, folder))


def erase(items: list[Deleted]) -> None:
    for item in items:
        item.erase()


def deleted() -> list[Deleted]:
    """What is in the bin, the latest first."""
    folders = sorted((library_root() / _BIN).glob("[0-9]" * 19), reverse=True)
    return [item for item in map(Deleted, folders) if item.paths]


def place_in_bin(path: Path, title: str) -> Path:
    return _place(path, _new_folder(title))


def _new_folder(title: str) -> Path:
    (folder := library_root() / _BIN / str(time.time_ns())).mkdir(parents=True, exist_ok=True)
    with suppress(OSError):  # A full disk must not stop a deletion.
        (folder / _TITLE).write_text(title, "utf-8")
    return folder


def _place(path: Path, folder: Path) -> Path:
    (folder / path.parent.name).mkdir(exist_ok=True)
    return folder / path.parent.name / path.name
