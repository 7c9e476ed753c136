"""The library: what users made, one file each. Nothing here is ever evicted or cleared."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

from numsense_core.errors import InputError, NewerFormat
from numsense_core.runtime.folders import (
    explaining_library_errors,
    former_library_roots,
    library_root,
)
from numsense_core.runtime.upgrading import move_library
from numsense_core.runtime.writing import drafting

T = TypeVar("T")


@dataclass(frozen=True)
class Section:
    """One kind of file in the library. A file that is named otherwise is not numsense's."""

    noun: str
    folder: str
    suffix: str
    ids: str = "[0-9a-f]{16}"

    def path(self, item: str) -> Path:
        if not re.fullmatch(self.ids, item):
            raise InputError(f"'{item}' is not the id of a {self.noun}. The Library lists them.")
        return root() / self.folder / (item + self.suffix)

    def files(self, library: Path | None = None) -> list[Path]:
        found = ((library or root()) / self.folder).glob(f"*{self.suffix}")
        return sorted(path for path in found if re.fullmatch(self.ids, path.stem))

    def read_all(self, read: Callable[[Path], T]) -> dict[Path, T | InputError]:
        """Each file's contents, or the reason why it cannot be read."""
        found: dict[Path, T | InputError] = {}
        for path in self.files():
            try:
                found[path] = read(path)
            except InputError as error:
                found[path] = error
        return found

    def readable(self, read: Callable[[Path], T]) -> list[T]:
        return [item for item in self.read_all(read).values() if not isinstance(item, InputError)]

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        """Turn any failure to read the file into a message."""
        try:
            yield
        except (NewerFormat, MemoryError):
            raise
        except Exception as error:  # Damage can surface in the zip, JSON or array reader.
            raise InputError(
                f"{path.name} is damaged, or is not a {self.noun} from numsense. Copy it again "
                "or make it anew, and if it is in the Library, delete it there first."
            ) from error


def to_be_replaced(path: Path, read: Callable[[Path], T]) -> T | None:
    """What storing here would replace, unless it is absent or damaged. A newer file raises."""
    try:
        return read(path)
    except NewerFormat:
        raise
    except InputError:
        return None


def require_format(path: Path, found: int, known: int) -> None:
    if found > known:
        raise NewerFormat(f"{path.name} was saved by a newer numsense. Upgrade to open it.")


CLASSIFIER_NAMES = "[a-z]+-[a-z]+-[0-9a-f]{8}"
SETS = Section("stimulus set", "sets", ".zip")
STUDIES = Section("saved study", "studies", ".numsense")
SWEEPS = Section("sweep", "sweeps", ".json")
CLASSIFIERS = Section("classifier", "classifiers", ".safetensors", CLASSIFIER_NAMES)
CHECKPOINTS = Section("training checkpoint", "classifiers", ".checkpoint", CLASSIFIER_NAMES)
EPOCHS = Section("classifier", "epochs", ".safetensors", CLASSIFIER_NAMES + "-epoch[0-9]{1,4}")
#: Those that version 0.1.0 had.
SECTIONS = (SETS, STUDIES, SWEEPS, CLASSIFIERS, CHECKPOINTS)


@contextmanager
def storing(path: Path, *errors: type[Exception]) -> Iterator[Path]:
    """A draft that becomes this file of the library."""
    with explaining_library_errors(*errors):
        path.parent.mkdir(parents=True, exist_ok=True)
        with drafting(path) as draft:
            yield draft


def root() -> Path:
    """The library's folder, once anything that version 0.1.0 kept in the cache has moved there."""
    return _ready(library_root(), former_library_roots())


@cache
def _ready(library: Path, former_roots: tuple[Path, ...]) -> Path:
    for former in former_roots:
        if files := [path for section in SECTIONS for path in section.files(former)]:
            move_library(files, library)
    return library
