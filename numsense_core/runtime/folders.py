"""Where things live on disk."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

from numsense_core.errors import StorageError

_PACKAGE = Path(__file__).resolve().parents[1]
_IN_CHECKOUT = not (_PACKAGE / "site").exists()

#: The folder with app.py, pages/ and .streamlit/.
SITE = _PACKAGE.parent if _IN_CHECKOUT else _PACKAGE / "site"
#: The cache may be a folder of the user's, so its files go under a name that nobody else uses.
RESULTS = "numsense-results"

_borrowed: ContextVar[Path | None] = ContextVar("borrowed cache", default=None)


def cache_root() -> Path:
    """``$NUMSENSE_CACHE``, else ``cache/`` in a checkout, else the user's cache folder."""
    return _chosen_cache() or (SITE / "cache" if _IN_CHECKOUT else user_cache_path("numsense"))


def results_folder() -> Path:
    return cache_root() / RESULTS


def library_root() -> Path:
    """Where what users made is kept: the user's data folder, which no cleaner empties.

    Someone who chooses a cache folder gets everything in that one place.
    """
    return chosen / "kept" if (chosen := _chosen_cache()) else user_data_path("numsense")


def former_library_roots() -> tuple[Path, ...]:
    """Where version 0.1.0 kept what now belongs in ``library_root``."""
    return () if _chosen_cache() else (cache_root() / "kept", user_cache_path("numsense") / "kept")


def _chosen_cache() -> Path | None:
    if borrowed := _borrowed.get():
        return borrowed
    chosen = os.environ.get("NUMSENSE_CACHE")
    return Path(chosen).expanduser().resolve() if chosen else None


@contextmanager
def borrowing_cache(root: Path) -> Iterator[None]:
    """Use another cache folder, in this thread alone."""
    token = _borrowed.set(root)
    try:
        yield
    finally:
        _borrowed.reset(token)


@contextmanager
def explaining_disk_errors(*also: type[Exception], folder: Path | None = None) -> Iterator[None]:
    """Turn a full, missing or read-only disk into a message. The folder is by default the cache."""
    errors: tuple[type[Exception], ...] = (OSError, *also)
    try:
        yield
    except errors as error:
        cause = getattr(error, "strerror", None) or error
        raise StorageError(
            f"The folder {folder or cache_root()} cannot be used: {cause}. Free some disk space, "
            "clear the cache, or set NUMSENSE_CACHE to a folder with room."
        ) from error


def explaining_library_errors(*also: type[Exception]) -> AbstractContextManager[None]:
    return explaining_disk_errors(*also, folder=library_root())
