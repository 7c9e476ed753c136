"""The cache folder may be any folder, and numsense touches only what it wrote there."""

import io

import diskcache
import numpy as np
import pytest

from numsense_core import run_study
from numsense_core.runtime.store import GB, Store

OWN_FILES = [
    "results/table.csv",
    "results/figures/a.png",
    "results/cache.db",
    f"results/ab/cd/{28 * 'e'}.val",
    "numsense-results/notes.txt",
    "kept/sets/thesis.draft",
    "kept/sweeps/notes.json",
    "weights/mine.draft",
    "limit",
    "job.lock",
]


def use_everything(numsense):
    numsense("sweep --networks tiny --permutations 9")
    numsense("cache --limit 2")
    numsense("cache --clear")


def test_a_project_s_files_survive_studies_and_clearing(cache, numsense, monkeypatch):
    for name in OWN_FILES:
        (cache / name).parent.mkdir(parents=True, exist_ok=True)
        (cache / name).write_text(name)
    (cache / "results" / "empty").mkdir()
    monkeypatch.setattr("time.time", lambda: 1e11)  # Every file is old.
    use_everything(numsense)
    assert [(cache / name).read_text() for name in OWN_FILES] == OWN_FILES
    assert (cache / "results" / "empty").is_dir()


def test_another_program_s_diskcache_survives(cache, numsense):
    with diskcache.Cache(cache / "results") as theirs:
        theirs["answer"] = bytes(100_000)
    use_everything(numsense)
    with diskcache.Cache(cache / "results") as theirs:
        assert dict.fromkeys(theirs, theirs["answer"]) == {"answer": bytes(100_000)}


@pytest.fixture
def former_cache(cache):
    """As version 0.1.0 left it."""
    buffer = io.BytesIO()
    np.savez(buffer, units=np.arange(9999), r2=np.ones(9), preferred=np.ones(9))
    with diskcache.Cache(cache / "results") as former:
        former[f"{32 * 'a'}/units/conv1"] = buffer.getvalue()
    (cache / "limit").write_text(str(20 * GB))
    return cache / "results"


def test_an_earlier_release_s_results_go_and_the_files_among_them_stay(former_cache, study):
    (value,) = former_cache.rglob("*.val")
    (mine := value.with_name("mine.txt")).write_text("mine")
    assert run_study(study).complete
    assert [path for path in former_cache.rglob("*") if path.is_file()] == [mine]


def test_an_earlier_release_s_limit_still_holds(former_cache, cache):
    assert Store(cache).limit == 20 * GB
    assert not former_cache.exists()
