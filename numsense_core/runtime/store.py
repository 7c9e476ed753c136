"""The cache of results: named arrays under a key, checksummed, evictable and free of pickle."""

import io
import os
import shutil
import sqlite3
import zipfile
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import diskcache
import numpy as np

from numsense_core.errors import InputError, StorageError
from numsense_core.runtime.folders import cache_root, explaining_disk_errors

GB = 10**9
DEFAULT_LIMIT = 10 * GB
SMALLEST_LIMIT = 1 * GB

Arrays = dict[str, np.ndarray]
T = TypeVar("T")


class _NoPickle(diskcache.Disk):
    """Text keys and byte values only: unpickling a cache would run whatever was put in it."""

    def get(self, key: Any, raw: bool) -> Any:
        return super().get(key, raw=True)

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        if mode not in (diskcache.core.MODE_RAW, diskcache.core.MODE_BINARY):
            return b""
        return super().fetch(mode, filename, value, read)


class Store:
    """An entry is whole or absent: a damaged one is dropped, and a damaged index is rebuilt."""

    def __init__(self, root: Path) -> None:
        # diskcache deletes files it does not know, so it gets a folder to itself.
        self._folder = root / "results"
        self._limit_file = root / "limit"
        self._cache: diskcache.Cache | None = None
        self._index_id: int | None = None

    def __contains__(self, key: str) -> bool:
        """Whether the entry is listed. Only reading it shows whether it is whole."""
        return self._using(lambda cache: key in cache)

    def get(self, key: str, names: Collection[str] | None = None) -> Arrays | None:
        """The entry's arrays, or just those named."""
        stored = self._using(lambda cache: cache.get(key, read=True))
        try:
            file = io.BytesIO(stored or b"") if isinstance(stored, bytes | None) else stored
            with file, np.lib.npyio.NpzFile(file, allow_pickle=False) as entry:
                return {name: entry[name] for name in names or entry.files}
        except (zipfile.BadZipFile, ValueError, KeyError, EOFError, OSError, RuntimeError):
            if key in self:
                self._using(lambda cache: cache.delete(key))
            return None

    def put(self, key: str, arrays: Mapping[str, Any]) -> None:
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        if buffer.tell() > self.limit / 2:
            # diskcache would evict everything else, and then the entry too.
            raise StorageError(
                f"One result takes {buffer.tell() / GB:.1f} GB, over half of the cache's limit. "
                "Raise the limit, or use fewer images."
            )
        self._using(lambda cache: cache.set(key, buffer.getvalue()))
        self._evict()

    @property
    def size(self) -> int:
        """Bytes in use."""
        return self._using(lambda cache: cache.volume())

    @property
    def limit(self) -> int:
        """Bytes beyond which the entries used least recently are evicted."""
        with suppress(OSError, ValueError):
            return max(SMALLEST_LIMIT, int(self._limit_file.read_text()))
        return DEFAULT_LIMIT

    def set_limit(self, gigabytes: float) -> None:
        if not SMALLEST_LIMIT <= gigabytes * GB < 1e18:
            raise InputError("The cache must hold a whole study. Give a limit of 1 GB or more.")
        with explaining_disk_errors():
            self._limit_file.parent.mkdir(parents=True, exist_ok=True)
            self._limit_file.write_text(str(round(gigabytes * GB)))
        self._evict()

    def clear(self) -> None:
        """Delete every result. It needs no free space and no readable index."""
        self._cache = None
        shutil.rmtree(self._folder, ignore_errors=True)

    def tidy(self) -> None:
        """Drop files left by a killed writer. Call it only while no job can be writing."""
        self._using(lambda cache: cache.check(fix=True))

    def _evict(self) -> None:
        def evict(cache: diskcache.Cache) -> None:
            # cull() drops ten entries at a time, which could be a whole study. A write drops one.
            cache.reset("size_limit", self.limit, update=False)
            cache.reset("cull_limit", 1, update=False)
            while cache.volume() > self.limit and len(cache) > 1:
                cache.set("eviction", b"")
            cache.reset("cull_limit", 0, update=False)

        if self.size > self.limit:
            self._using(evict)

    def _using(self, action: Callable[[diskcache.Cache], T]) -> T:
        with explaining_disk_errors(sqlite3.Error, diskcache.Timeout):
            try:
                return action(self._open())
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode & 0xFF not in _DAMAGED:
                    raise
                self.clear()
                return action(self._open())

    def _open(self) -> diskcache.Cache:
        # Another process may have cleared the cache, leaving this one with a deleted index.
        if self._cache is None or self._index_id != self._current_index_id():
            self._cache = diskcache.Cache(
                os.fspath(self._folder),
                disk=_NoPickle,
                eviction_policy="least-recently-used",
                cull_limit=0,
                sqlite_mmap_size=0,
            )
            self._index_id = self._current_index_id()
        return self._cache

    def _current_index_id(self) -> int | None:
        with suppress(FileNotFoundError):
            return (self._folder / diskcache.core.DBNAME).stat().st_ino
        return None


_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_store_at = cache(Store)


def store() -> Store:
    """The store that the dashboard, the command line and Python share."""
    return _store_at(cache_root())
