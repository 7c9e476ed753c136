"""Where things live on disk."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from numsense_core.errors import StorageError

_PACKAGE = Path(__file__).resolve().parents[1]
_IN_CHECKOUT = not (_PACKAGE / "site").exists()

#: The folder with app.py, pages/ and .streamlit/.
SITE = _PACKAGE.parent if _IN_CHECKOUT else _PACKAGE / "site"


def cache_root() -> Path:
    """``$NUMSENSE_CACHE``, else ``cache/`` in a checkout, else the user's cache folder."""
    if chosen := os.environ.get("NUMSENSE_CACHE"):
        return Path(chosen).expanduser().resolve()
    return SITE / "cache" if _IN_CHECKOUT else user_cache_path("numsense")


def kept_folder() -> Path:
    """Where what users made is kept. Neither eviction nor clearing looks here."""
    return cache_root() / "kept"


@contextmanager
def explaining_disk_errors(*also: type[Exception]) -> Iterator[None]:
    """Turn a full, missing or read-only disk into a message."""
    try:
        yield
    except (OSError, *also) as error:
        cause = getattr(error, "strerror", None) or error
        raise StorageError(
            f"The cache in {cache_root()} cannot be used: {cause}. Free some disk space, clear "
            "the cache, or set NUMSENSE_CACHE to a folder with room."
        ) from error
