"""Writing a file whole or not at all, and never over something that numsense did not write."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from numsense_core.errors import InputError

_DRAFT = ".numsense-{}.draft"
#: A draft untouched for this many seconds has lost its writer.
ABANDONED = 3600


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A draft that becomes the file in one step, so that a kill leaves the old file whole."""
    _remove_abandoned_drafts(path.parent.absolute())
    draft = path.with_name(_DRAFT.format(uuid.uuid4().hex))
    try:
        yield draft
        if path.exists():
            shutil.copymode(path, draft)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@cache
def _remove_abandoned_drafts(folder: Path) -> None:
    """Once for each folder, since a set writes thousands of files to one."""
    for draft in folder.glob(_DRAFT.format("[0-9a-f]" * 32)):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > ABANDONED:
                draft.unlink()


@dataclass(frozen=True)
class Export:
    """A kind of file that numsense writes where the user says."""

    #: Such as "a report".
    description: str
    #: Whether numsense wrote this file as one of the kind. Raising means no.
    recognises: Callable[[Path], bool]

    def check(self, path: Path) -> None:
        """Raise ``InputError`` unless writing to the path would lose nothing of the user's."""
        with explaining_export_errors(path):
            if path.is_symlink():
                raise InputError(f"{path} is a link. Give the file that it leads to, or a new one.")
            if path.is_dir():
                raise InputError(f"{path} is a folder. Give the name of a file in it.")
            if not path.parent.is_dir():
                raise InputError(f"There is no folder {path.parent}. Make it, or choose another.")
            if path.exists() and not self._may_replace(path):
                raise InputError(
                    f"{path} exists and is not {self.description} from numsense, so it was left "
                    "as it is. Choose another name, or move it away."
                )
            if not os.access(path if path.exists() else path.parent, os.W_OK):
                raise InputError(f"{path} is protected from writing. Choose another place.")

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        self.check(path)
        with explaining_export_errors(path), drafting(path) as draft:
            yield draft

    def _may_replace(self, path: Path) -> bool:
        with suppress(Exception):  # Each reader fails in its own way on a file of another kind.
            return path.is_file() and (not path.stat().st_size or self.recognises(path))
        return False


@contextmanager
def explaining_export_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"Cannot write {path}: {cause}. Choose another place.") from error
