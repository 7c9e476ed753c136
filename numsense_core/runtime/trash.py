"""The library's bin, which makes a deletion something that can be undone."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from numsense_core.errors import InputError
from numsense_core.runtime.folders import explaining_library_errors, library_root

_BIN, _TITLE = "deleted", "title.txt"


@dataclass(frozen=True)
class Deleted:
    """A file in the bin, at ``deleted/TIME/SECTION/NAME``. Its title is in ``deleted/TIME``."""

    path: Path

    @property
    def title(self) -> str:
        with suppress(OSError):
            return (self.path.parents[1] / _TITLE).read_text("utf-8") or self.path.name
        return self.path.name

    def restore(self) -> None:
        if not self.path.exists():
            return
        if (home := library_root() / self.path.parent.name / self.path.name).exists():
            raise InputError(f"The library has '{self.title}' again. Delete that one first.")
        with explaining_library_errors():
            home.parent.mkdir(exist_ok=True)
            self.path.rename(home)
        self.erase()

    def erase(self) -> None:
        """Delete it for good."""
        with explaining_library_errors():
            self.path.unlink(missing_ok=True)
            (self.path.parents[1] / _TITLE).unlink(missing_ok=True)
        with suppress(OSError):
            self.path.parent.rmdir()
            self.path.parents[1].rmdir()


def delete(path: Path, title: str) -> None:
    """Move a file of the library to the bin, unless it has gone already."""
    with explaining_library_errors():
        if path.exists():
            path.rename(place_in_bin(path, title))


def erase(items: list[Deleted]) -> None:
    for item in items:
        item.erase()


def deleted() -> list[Deleted]:
    """What is in the bin, the latest first."""
    paths = (library_root() / _BIN).glob("[0-9]" * 19 + "/*/[!.]*")
    return [Deleted(path) for path in sorted(paths, reverse=True)]


def place_in_bin(path: Path, title: str) -> Path:
    folder = library_root() / _BIN / str(time.time_ns())
    (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
    with suppress(OSError):  # A full disk must not stop a deletion.
        (folder / _TITLE).write_text(title, "utf-8")
    return folder / path.parent.name / path.name
