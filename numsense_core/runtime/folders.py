"""Where things live on disk."""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from platformdirs import user_cache_path

from numsense_core.errors import StorageError

_PACKAGE = Path(__file__).resolve().parents[1]
_IN_CHECKOUT = not (_PACKAGE / "site").exists()

#: The folder with app.py, pages/ and .streamlit/.
SITE = _PACKAGE.parent if _IN_CHECKOUT else _PACKAGE / "site"

_borrowed: ContextVar[Path | None] = ContextVar("borrowed cache", default=None)


def cache_root() -> Path:
    """``$NUMSENSE_CACHE``, else ``cache/`` in a checkout, else the user's cache folder."""
    if borrowed := _borrowed.get():
        return borrowed
    if chosen := os.environ.get("NUMSENSE_CACHE"):
        return Path(chosen).expanduser().resolve()
    return SITE / "cache" if _IN_CHECKOUT else user_cache_path("numsense")


@contextmanager
def borrowing_cache(root: Path) -> Iterator[None]:
    """Use another cache folder, in this thread alone."""
    token = _borrowed.set(root)
    try:
        yield
    finally:
        _borrowed.reset(token)


def kept_folder() -> Path:
    """Where what users made is kept. Neither eviction nor clearing looks here."""
    return cache_root() / "kept"


@contextmanager
def explaining_disk_errors(*also: type[Exception]) -> Iterator[None]:
    """Turn a full, missing or read-only disk into a message."""
    errors: tuple[type[Exception], ...] = (OSError, *also)
    try:
        yield
    except errors as error:
        cause = getattr(error, "strerror", None) or error
        raise StorageError(
            f"The cache in {cache_root()} cannot be used: {cause}. Free some disk space, clear "
            "the cache, or set NUMSENSE_CACHE to a folder with room."
        ) from error


@contextmanager
def writing(path: Path, *errors: type[Exception]) -> Iterator[Path]:
    """A draft that becomes the file in one step, so that a kill leaves the old file whole."""
    draft = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.draft")
    with explaining_disk_errors(*errors):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def remove_old_drafts() -> None:
    """Delete what killed writers left behind."""
    for draft in kept_folder().glob("*/*.draft"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > 3600:
                draft.unlink()
