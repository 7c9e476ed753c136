"""What users stored: where it lives, how it gets there, and what happens when it is damaged."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from numsense_core import (
    InputError,
    Sweep,
    Thresholds,
    experiment_trial,
    open_file,
    run_study,
    run_sweep,
    save_study,
)
from numsense_core.counting import files
from numsense_core.counting.training import train
from numsense_core.networks.passes import Pass
from numsense_core.runtime import folders
from numsense_core.runtime.store import store
from numsense_core.stimuli.own.library import kept_sets
from tests.reading import so_far

FIXTURES = Path(__file__).parents[1] / "fixtures"
SWEEP = Sweep(networks="tiny", seeds="0-1", settings=[("permutations", "19")])


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def home(tmp_path, monkeypatch, cache):
    """An installed numsense with default folders, whose cache holds a library of version 0.1.0."""
    for name in ("format-1.numsense", "format-1.safetensors"):
        open_file(FIXTURES / name)
    (cache / "kept" / "sweeps").mkdir()
    shutil.copy(FIXTURES / "format-1.json", cache / "kept" / "sweeps" / f"{16 * 'a'}.json")
    shutil.copytree(cache / "kept", tmp_path / "caches" / "numsense" / "kept")
    monkeypatch.delenv("NUMSENSE_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "caches"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setattr(folders, "_IN_CHECKOUT", False)
    return tmp_path / "caches" / "numsense" / "kept", tmp_path / "data" / "numsense"


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="XDG folders are Linux's.")


@on_linux
def test_the_library_moves_to_the_data_folder_and_outlives_the_cache(home):
    former, library = home
    stored = contents(former)
    (former / "sets" / "notes.txt").write_text("mine")
    assert len(kept_sets()) == 1
    assert (contents(library), contents(former)) == (stored, {"sets/notes.txt": b"mine"})
    shutil.rmtree(former.parent)
    assert len(kept_sets()) == len(files.classifiers()) == 1


@on_linux
@pytest.mark.parametrize("line", ["cache --clear", "study whole --network tiny --permutations 9"])
def test_the_first_command_moves_the_library(home, numsense, line):
    former, library = home
    stored = contents(former)
    numsense(line)
    assert contents(library) == stored


MOVE_UNTIL_KILLED = """
import os, sys
from numsense_core.runtime import folders
from numsense_core.stimuli.own.library import kept_sets
folders._IN_CHECKOUT, steps = False, iter(range(int(sys.argv[1])))
def count(event, arguments):
    if event in ("shutil.copyfile", "os.utime", "os.rename", "os.remove"):
        next(steps, None) is None and os._exit(9)
sys.addaudithook(count)
kept_sets()
"""


@on_linux
@pytest.mark.parametrize("steps", [0, 1, 2, 3, 4, 5, 12])
def test_a_killed_move_loses_nothing_and_carries_on(home, steps):
    former, library = home
    stored = contents(former)
    assert subprocess.call([sys.executable, "-c", MOVE_UNTIL_KILLED, str(steps)]) == 9
    assert stored.items() <= (contents(former) | contents(library)).items()
    kept_sets()
    assert stored.items() <= contents(library).items()
    assert not contents(former)


@on_linux
def test_a_move_replaces_nothing_that_the_library_holds(home):
    former, library = home
    stored = contents(former)
    (library / "sweeps").mkdir(parents=True)
    (library / (name := f"sweeps/{16 * 'a'}.json")).write_text("another")
    kept_sets()
    assert (library / name).read_text() == "another"
    assert stored[name] in contents(library / "deleted").values()


@on_linux
def test_a_former_library_that_is_a_link_to_the_new_one_is_left_alone(home):
    former, library = home
    stored = contents(former)
    library.parent.mkdir()
    former.rename(library)
    former.symlink_to(library)
    kept_sets()
    assert contents(library) == stored


def test_a_chosen_cache_folder_keeps_its_library(home, cache, monkeypatch):
    monkeypatch.setenv("NUMSENSE_CACHE", str(cache))
    assert kept_sets()[0].path.is_relative_to(cache / "kept")
    assert not home[1].exists()


def test_a_deleted_file_comes_back_unless_another_has_its_place(classifier):
    from numsense_core.runtime import trash

    path = files.finished_path(classifier)
    content = path.read_bytes()
    for _ in range(2):
        trash.delete(path, "Mine")
    ((deleted,), _) = trash.deleted(), path.write_text("another")
    with pytest.raises(InputError, match="has 'Mine' again"):
        deleted.restore()
    path.unlink()
    deleted.restore()
    assert (path.read_bytes(), trash.deleted()) == (content, [])


def flip_a_weight(path):
    content = bytearray(path.read_bytes())
    content[-999] ^= 1
    path.write_bytes(content)


def test_a_damaged_classifier_is_not_studied(classifier):
    flip_a_weight(files.finished_path(classifier))
    with pytest.raises(InputError, match="damaged"):
        run_study(network=classifier.name, permutations=9)


@pytest.mark.parametrize("cause", ["damaged", "newer"])
def test_training_never_replaces_a_classifier_that_it_cannot_read(classifier, cause):
    path = files.finished_path(classifier)
    content = path.read_bytes()
    content = content[:999] if cause == "damaged" else content.replace(b't\\": 1', b't\\": 9', 1)
    path.write_bytes(content)
    with pytest.raises(InputError, match=cause):
        experiment_trial((3,), images=600, epochs=3, test_images=1).run()
    assert path.read_bytes() == content


def test_a_damaged_checkpoint_is_not_resumed(interrupted_training):
    recipe, _, weights = interrupted_training
    content = files.checkpoint_path(recipe).read_bytes()
    files.checkpoint_path(recipe).write_bytes(content[:-400_000] + bytes(400_000))
    train(recipe)
    assert files.read(files.finished_path(recipe)).checksum == files.checksum(weights)


def kept_rows(cache):
    (path,) = cache.glob("kept/sweeps/*.json")
    return pd.DataFrame(**json.loads(path.read_text())["table"])


def test_a_sweep_that_fails_the_second_time_keeps_its_numbers(cache, monkeypatch):
    expected = run_sweep(SWEEP)["selective"].tolist()
    store().clear()
    monkeypatch.setattr(Pass, "over", None)
    assert run_sweep(SWEEP)["error"].notna().all()
    assert kept_rows(cache)["selective"].tolist() == expected


def test_a_newer_sweep_is_not_replaced(cache):
    run_sweep(SWEEP)
    (path,) = cache.glob("kept/sweeps/*.json")
    path.write_text(newer := '{"format": 9}')
    with pytest.raises(InputError, match="newer numsense"):
        run_sweep(SWEEP)
    assert path.read_text() == newer


def test_a_sweep_of_format_1_still_opens():
    from numsense_core.sweeps.kept import read_sweep

    kept = read_sweep(FIXTURES / "format-1.json")
    assert kept.sweep.stimuli == ("whole", "nonesuch")
    assert kept.table["p"].count() == 2
    assert kept.table["error"].dropna().str.contains("no stimulus set").tolist() == [True, True]


def test_a_sweep_of_format_2_still_opens():
    from numsense_core.sweeps.kept import read_sweep

    kept = read_sweep(FIXTURES / "format-2.json")
    assert (kept.sweep.analysis, kept.sweep.thresholds.confound) == ("replication", 0.2)
    assert kept.table["finding"].str.contains("selective").tolist() == [True, True]


def test_running_a_sweep_of_format_1_again_finds_its_file():
    assert Sweep(networks="tiny", seeds="0-1").id == "47775f8756ac7f24"


def test_an_unbalanced_study_of_0_1_0_opens_whole_and_says_to_run_it_again(tmp_path):
    study = open_file(FIXTURES / "format-1-unbalanced.numsense")
    results = so_far(study)
    pd.testing.assert_frame_equal(results.table, pd.read_csv(FIXTURES / "format-1-unbalanced.csv"))
    assert "Run it again" in results.finding
    assert "conditional" not in results.methods
    with pytest.raises(InputError, match="Nothing can be added"):
        run_study(study, Thresholds(target=0.123))
    save_study(results, tmp_path / "again.numsense")
    assert "Run it again" in repr(so_far(open_file(tmp_path / "again.numsense")))
