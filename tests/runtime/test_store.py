import errno
import pathlib
import sqlite3
from contextlib import closing

import diskcache
import numpy as np
import pytest

from numsense_core.errors import InputError, StorageError
from numsense_core.runtime import store as module
from numsense_core.runtime.folders import results_folder
from numsense_core.runtime.library import SETS, storing
from numsense_core.runtime.store import Store, store

ENTRY = {"values": np.arange(50_000.0)}


def value_file(cache):
    (path,) = cache.rglob("*.val")
    return path


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[5000] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    "damage",
    [lambda path: path.write_bytes(path.read_bytes()[:9000]), flip_a_byte, pathlib.Path.unlink],
)
def test_a_damaged_entry_is_absent(cache, damage):
    store().put("key", ENTRY)
    assert (store().get("key")["values"] == ENTRY["values"]).all()
    damage(value_file(cache))
    assert store().get("key") is None
    assert "key" not in store()


@pytest.mark.parametrize("already_open", [False, True])
def test_a_corrupt_database_is_rebuilt(cache, already_open):
    first = Store(cache)
    first.put("key", ENTRY)
    if not already_open:
        first._cache.close()
    for path in results_folder().glob("cache.db*"):
        with path.open("r+b") as file:
            file.write(b"not a database" * 2000)
    second = first if already_open else Store(cache)
    second.put("new", ENTRY)
    assert (second.get("new")["values"] == ENTRY["values"]).all()


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return pathlib.Path.touch, (self.path,)


def test_a_pickle_in_the_cache_is_never_run(cache, tmp_path):
    diskcache.Cache(results_folder()).set("key", Trap(tmp_path / "ran"))
    assert store().get("key") is None
    assert not (tmp_path / "ran").exists()


def test_eviction_and_clearing_spare_what_users_made(cache, monkeypatch):
    with storing(mine := SETS.path(16 * "a")) as draft:
        draft.write_text("mine")
    monkeypatch.setattr(module, "SMALLEST_LIMIT", 0)
    store().set_limit(0.001)
    for key in "abcd":
        store().put(key, ENTRY)
        assert store().get("a")
    assert [key in store() for key in "abcd"] == [True, False, False, True]
    with pytest.raises(StorageError, match="Raise the limit"):
        store().put("huge", {"values": np.zeros(10**6)})
    assert "a" in store()
    store().clear()
    assert "a" not in store()
    assert mine.read_text() == "mine"


def test_a_store_sees_that_another_process_cleared_it(cache):
    mine, theirs = Store(cache), Store(cache)
    mine.put("old", {"x": 1})
    theirs.clear()
    theirs.put("new", {"x": 2})
    assert (mine.get("old"), mine.get("new")["x"]) == (None, 2)


def test_a_full_disk_is_explained_and_loses_nothing(monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    store().put("old", ENTRY)
    with storing(path := SETS.path(16 * "a")) as draft:
        draft.write_text("old")
    monkeypatch.setattr(diskcache.Disk, "_write", full)
    with pytest.raises(StorageError, match=r"No space left.*Free some disk space"):
        store().put("new", ENTRY)
    with pytest.raises(StorageError), storing(path) as draft:
        draft.write_text("half")
        full()
    assert store().get("old")
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_a_killed_writers_file_is_swept(cache):
    store().put("key", ENTRY)
    (orphan := value_file(cache).with_name(28 * "0" + ".val")).write_bytes(b"half")
    store().tidy()
    assert not orphan.exists()
    assert store().get("key")


@pytest.mark.parametrize("limit", [0.1, 99999999999, float("nan")])
def test_a_limit_out_of_range_is_refused(limit):
    with pytest.raises(InputError, match=r"1 GB or more.*at most 100,000 GB"):
        store().set_limit(limit)


def test_no_flipped_bit_in_a_header_or_the_directory_gives_other_numbers(cache):
    store().put("key", ENTRY)
    whole = value_file(cache).read_bytes()
    for place in (*range(200), *range(-110, 0)):
        damaged = bytearray(whole)
        damaged[place] ^= 1
        value_file(cache).write_bytes(damaged)
        assert store().get("key") is None, place
        store().put("key", ENTRY)


def test_clearing_leaves_the_index_to_those_who_have_it_open(cache):
    job, page = Store(cache), Store(cache)
    job.put("old", ENTRY)
    (index,) = cache.rglob("cache.db")
    with closing(sqlite3.connect(index)) as connection:
        assert connection.execute("SELECT key FROM Cache").fetchall() == [("old",)]
        page.clear()
        job.put("new", ENTRY)
        assert connection.execute("SELECT key FROM Cache").fetchall() == [("new",)]
    assert page.get("new")


def test_an_error_that_is_not_damage_wipes_nothing(monkeypatch):
    store().put("key", ENTRY)
    with monkeypatch.context() as patch, pytest.raises(StorageError):
        patch.setattr(diskcache.Cache, "volume", lambda cache: cache._sql("SELECT nonsense"))
        _ = store().size
    assert store().get("key")
