"""The cache of results: named arrays under a key, checksummed, evictable and free of pickle."""

import io
import os
import sqlite3
import tempfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import diskcache
import numpy as np

from numsense_core.errors import InputError, StorageError
from numsense_core.runtime.folders import (
    RESULTS,
    borrowing_cache,
    cache_root,
    explaining_disk_errors,
)
from numsense_core.runtime.upgrading import remove_former_results
from numsense_core.runtime.writing import drafting

GB = 10**9
DEFAULT_LIMIT = 10 * GB
SMALLEST_LIMIT, LARGEST_LIMIT = 1 * GB, 100_000 * GB

#: The files that diskcache writes beside its index. No other is ever deleted.
_VALUES = "/".join("[0-9a-f]" * digits for digits in (2, 2, 28)) + ".val"
_CHECKSUM_BYTES = 4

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
        self._folder = root / RESULTS
        self._limit_file = self._folder / "limit"
        self._cache: diskcache.Cache | None = None
        self._index_id: int | None = None
        with suppress(OSError, ValueError, StorageError):
            if remove_former_results((root / "results").glob(_VALUES), _index(root / "results")):
                self.set_limit(int((root / "limit").read_text()) / GB)

    def __contains__(self, key: str) -> bool:
        """Whether the entry is listed. Only reading it shows whether it is whole."""
        return self._using(lambda cache: key in cache)

    def get(self, key: str) -> Arrays | None:
        stored = self._using(lambda cache: cache.get(key))
        content = memoryview(stored if isinstance(stored, bytes) else b"")
        if content[-_CHECKSUM_BYTES:] == _checksum(key, content[:-_CHECKSUM_BYTES]):
            return dict(np.lib.npyio.NpzFile(io.BytesIO(stored), allow_pickle=False))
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
        # The zip's own checksums miss a damaged header that makes an array shorter.
        buffer.write(_checksum(key, buffer.getbuffer()))

        def write(cache: diskcache.Cache) -> None:
            buffer.seek(0)
            # Given bytes, diskcache would write them out line by line.
            is_large = buffer.getbuffer().nbytes > 2**20
            cache.set(key, buffer if is_large else buffer.getvalue(), read=is_large)

        self._using(write)
        self._evict()

    @property
    def size(self) -> int:
        """Bytes in use."""
        return self._using(lambda cache: cache.volume())

    @property
    def limit(self) -> int:
        """Bytes beyond which the entries used least recently are evicted."""
        with suppress(OSError, ValueError):
            return min(LARGEST_LIMIT, max(SMALLEST_LIMIT, int(self._limit_file.read_text())))
        return DEFAULT_LIMIT

    def set_limit(self, gigabytes: float) -> None:
        if not SMALLEST_LIMIT <= gigabytes * GB <= LARGEST_LIMIT:
            raise InputError(
                "Give a limit of 1 GB or more, so that the cache holds a whole study, and of at "
                f"most {LARGEST_LIMIT // GB:,} GB."
            )
        with explaining_disk_errors():
            self._folder.mkdir(parents=True, exist_ok=True)
            with drafting(self._limit_file) as draft:
                draft.write_text(str(round(gigabytes * GB)))
        self._evict()

    def clear(self) -> None:
        """Delete every result. The index stays in place, since a running job has it open."""
        try:
            self._using(lambda cache: cache.clear(retry=True))
        except StorageError:  # On a full disk, the index cannot change until there is room.
            _remove(*self._folder.glob(_VALUES))
            self._using(lambda cache: cache.clear(retry=True))

    def close(self) -> None:
        if self._cache is not None:
            self._cache.close()

    def tidy(self) -> None:
        """Drop files left by a killed writer. Call it only while no job can be writing."""
        for warning in self._using(lambda cache: cache.check()):
            path = Path(str(warning.message).partition(": ")[2])
            if warning.category is diskcache.UnknownFileWarning and path.match(_VALUES):
                _remove(path)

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
                self._cache = None  # Opening it again makes any table that is missing.
                if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    _remove(*self._folder.glob(_VALUES), *_index(self._folder))
                return action(self._open())

    def _open(self) -> diskcache.Cache:
        # Another process may have rebuilt the index, leaving this one with a deleted file.
        if (opened := self._cache) is None or self._index_id != self._current_index_id():
            self._cache = opened = diskcache.Cache(
                os.fspath(self._folder),
                disk=_NoPickle,
                eviction_policy="least-recently-used",
                cull_limit=0,
                sqlite_mmap_size=0,
            )
            self._index_id = self._current_index_id()
        return opened

    def _current_index_id(self) -> int | None:
        with suppress(FileNotFoundError):
            return (self._folder / diskcache.core.DBNAME).stat().st_ino
        return None


def _index(folder: Path) -> list[Path]:
    return [folder / (diskcache.core.DBNAME + suffix) for suffix in ("", "-wal", "-shm")]


def _remove(*paths: Path) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()


def _checksum(key: str, content: memoryview) -> bytes:
    return zlib.crc32(content, zlib.crc32(key.encode())).to_bytes(_CHECKSUM_BYTES)


_stores: dict[Path, Store] = {}


def store() -> Store:
    """The store that the dashboard, the command line and Python share."""
    if (root := cache_root()) not in _stores:
        _stores[root] = Store(root)
    return _stores[root]


@contextmanager
def temporary_cache() -> Iterator[None]:
    """In this thread, use an empty cache that is closed and deleted afterwards."""
    with tempfile.TemporaryDirectory() as folder, borrowing_cache(Path(folder)):
        try:
            yield
        finally:
            if opened := _stores.pop(Path(folder), None):
                opened.close()
