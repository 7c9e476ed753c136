"""Files that are written where the user says."""

import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from numsense_core import (
    InputError,
    WholeNumbers,
    import_stimuli,
    open_file,
    run_study,
    save_classifier,
    save_study,
)
from numsense_core.runtime.store import store
from numsense_core.stimuli import presenting
from tests.reading import so_far

STUDY = "study whole --network tiny --permutations 9"
OPTIONS = ["--units", "--save", "--report"]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("name", ["labels.csv", "page.html", "mine.parquet", "mine.zip"])
def test_a_file_of_the_user_s_is_refused_before_any_work(numsense, option, name):
    Path("labels.csv").write_text("file,numerosity\na.png,1\n")
    Path("page.html").write_text("<!doctype html><title>About numsense</title>")
    pd.DataFrame({"layer": ["conv1"], "selective": [True]}).to_parquet("mine.parquet")
    with zipfile.ZipFile("mine.zip", "w") as archive:
        archive.writestr("about.json", "{}")
    before = contents(".")
    assert "left as it is" in numsense.exit_of(f"{STUDY} {option} {name}")
    assert contents(".") == before
    assert "Showing the network" not in numsense.stderr


@pytest.mark.parametrize("option", OPTIONS)
def test_pipes_links_and_folders_are_refused(numsense, option):
    os.mkfifo("pipe")
    Path("link").symlink_to("nowhere")
    causes = {"pipe": "left as it is", "link": "is a link", ".": "is a folder", "a/b": "no folder"}
    for name, cause in causes.items():
        assert cause in numsense.exit_of(f"{STUDY} {option} {name}")
    assert Path("pipe").is_fifo()
    assert Path("link").is_symlink()


def test_a_file_is_replaced_by_its_own_kind_alone(numsense):
    numsense(f"{STUDY} --units a --save b --report c")
    before = contents(".")
    assert "not a saved study" in numsense.exit_of(f"{STUDY} --save c")
    assert "same file" in numsense.exit_of(f"{STUDY} --save d --report ./d")
    numsense(f"{STUDY} --seed 1 --units a --save b --report c")
    after = contents(".")
    assert after.keys() == before.keys()
    assert all(after[path] != before[path] for path in before)


def test_python_replaces_no_other_file_either(study, classifier, tmp_path):
    (mine := tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(InputError, match="left as it is"):
        save_study(run_study(study), mine)
    with pytest.raises(InputError, match="left as it is"):
        save_classifier(classifier, mine)
    assert mine.read_text() == "mine"


def test_a_study_that_has_left_the_cache_is_still_saved_whole(study, tmp_path):
    results, path = run_study(study, stimuli="lines"), tmp_path / "a.numsense"
    expected = results.table
    save_study(results, path)
    members = zipfile.ZipFile(path).namelist()
    store().clear()
    save_study(results, path)
    assert zipfile.ZipFile(path).namelist() == members
    assert so_far(open_file(path)).table.equals(expected)


def test_an_interrupted_save_leaves_the_earlier_file(study, tmp_path, monkeypatch):
    (folder := tmp_path / "saved").mkdir()
    save_study(results := run_study(study), folder / "a.numsense")
    before = contents(folder)
    monkeypatch.setattr(np, "savez", None)
    with pytest.raises(TypeError):
        save_study(results, folder / "a.numsense")
    assert contents(folder) == before


def test_the_next_export_removes_the_draft_of_a_killed_one(study, tmp_path):
    drafts = [tmp_path / f".numsense-{32 * digit}.draft" for digit in "01"]
    for draft in drafts:
        draft.touch()
    os.utime(drafts[0], (0, 0))
    save_study(run_study(study), tmp_path / "a.numsense")
    assert [draft.exists() for draft in drafts] == [False, True]


def test_a_file_without_results_is_not_taken_into_the_library(study, tmp_path, cache):
    save_study(run_study(study), whole := tmp_path / "whole.numsense")
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(tmp_path / "empty.numsense", "w") as new:
        for name in (name for name in old.namelist() if not name.startswith("entries/")):
            new.writestr(name, old.read(name))
    with pytest.raises(InputError, match="lacks its results"):
        open_file(tmp_path / "empty.numsense")
    assert not list(cache.rglob("*.numsense"))


def test_every_image_of_a_set_is_exported_and_comes_back(tmp_path):
    names = ["a/1.png", "a_1.png", "A_1.jpg", "a_1_2.png", "-2.png", "=3.png", "@4.png", "+5.png"]
    drawn = WholeNumbers().draw()
    for number, name in enumerate(names):
        (tmp_path / "set" / name).parent.mkdir(exist_ok=True, parents=True)
        Image.fromarray(drawn[15 * number]).save(tmp_path / "set" / name)
    first = import_stimuli(tmp_path / "set").draw()
    presenting.write_folder(first, tmp_path / "out")
    second = import_stimuli(tmp_path / "out").draw()
    assert len(second) == len(names)
    assert {image.tobytes() for image in first} == {image.tobytes() for image in second}


def test_an_interrupted_export_leaves_the_earlier_set(tmp_path, monkeypatch):
    presenting.write_folder(WholeNumbers(levels=2).draw(), tmp_path / "set")
    before, write, written = contents(tmp_path / "set"), Path.write_bytes, []

    def fill_the_disk(path, content):
        if len(written) == 9:
            raise OSError(28, "No space left on device")
        written.append(write(path, content))

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        presenting.write_folder(
            WholeNumbers(levels=2, seed=1).draw(), tmp_path / "set", overwrite=True
        )
    assert contents(tmp_path / "set") == before


def test_overwriting_replaces_a_written_set_and_never_a_user_s(numsense):
    numsense("stimuli whole --levels 2 --out dots")
    numsense("stimuli whole --levels 2 --seed 1 --out dots --overwrite")
    Path("mine").mkdir()
    for n in (0, 19):
        Image.open(f"dots/whole_{n:04}.png").resize((99, 99)).save(f"mine/{n}.png")
    Path("mine/labels.csv").write_text("file,n\n0.png,1\n19.png,5\n")
    before = contents("mine")
    for source in ("whole --levels 2", "mine"):
        assert "left as it is" in numsense.exit_of(f"stimuli {source} --out mine --overwrite")
    assert contents("mine") == before


@pytest.mark.parametrize("name", ["labels.csv", "whole_0001.png"])
def test_overwriting_spares_a_written_file_that_the_user_has_changed(numsense, name):
    numsense("stimuli whole --levels 2 --out dots")
    if name == "labels.csv":
        pd.read_csv("dots/labels.csv").assign(rt=1).to_csv("dots/labels.csv", index=False)
    else:
        Image.new("L", (9, 9)).save(f"dots/{name}")
    before = contents("dots")
    assert name in numsense.exit_of("stimuli whole --levels 2 --seed 1 --out dots --overwrite")
    assert contents("dots") == before


def test_overlays_need_a_folder_and_each_get_a_file(numsense):
    numsense("stimuli whole --levels 2 --out dots")
    assert "is a file" in numsense.exit_of("measure dots --overlays dots/labels.csv")
    Path("dots/a").mkdir()
    for name in ("a/1.png", "a_1.png"):
        shutil.copy("dots/whole_0000.png", f"dots/{name}")
    numsense("measure dots --overlays found")
    assert len(contents("found")) == 22
