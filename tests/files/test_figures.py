"""Charts as files for a paper."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image

import numsense_core as ns
from numsense_core.counting.published import TABLES, published_cells

STUDY = "study whole --network tiny --permutations 9"


@pytest.fixture
def figure(study):
    return ns.figures(ns.run_study(study))[0]


def test_a_figure_is_as_wide_as_was_asked(figure, tmp_path):
    figure.save(tmp_path / "a.svg", "85mm")
    assert ElementTree.parse(tmp_path / "a.svg").getroot().get("width") == "85mm"
    figure.save(tmp_path / "a.PDF", "7 in")
    box = re.search(rb"MediaBox \[0 0 ([\d.]+)", (tmp_path / "a.PDF").read_bytes())
    assert float(box[1]) == pytest.approx(7 * 72)
    for width, pixels in {"1200px": 1200, "4in": 4 * 300}.items():
        figure.save(tmp_path / "a.png", width)
        assert Image.open(tmp_path / "a.png").width == pytest.approx(pixels, abs=1)


@pytest.mark.parametrize(
    ("name", "width", "message"), [("a.jpg", "85mm", "svg"), ("a.svg", "wide", "such as 85mm")]
)
def test_what_cannot_be_written_is_refused(figure, name, width, message, tmp_path):
    with pytest.raises(ns.InputError, match=message):
        figure.save(tmp_path / name, width)


def test_an_axis_is_linear_on_request(numsense):
    for folder, option in {"root": "", "linear": "--linear"}.items():
        numsense(f"{STUDY} --figures {folder} {option}")
    drawn = {
        name: "".join(map(Path.read_text, Path(name).glob("*.svg"))) for name in ("root", "linear")
    }
    assert "a sqrt scale" in drawn["root"]
    assert not re.search("a (sqrt|log|pow) scale|square-root", drawn["linear"])


@pytest.mark.parametrize("format", ["svg", "pdf", "png"])
def test_only_what_numsense_wrote_is_replaced(figure, format, tmp_path):
    for width in ("85mm", "170mm"):
        ns.save_figures([figure], tmp_path / "out", format, width)
    assert pd.read_csv(tmp_path / f"out/{figure.name}.csv").shape == figure.data.shape
    for name in ("index.html", f"{figure.name}.csv", f"{figure.name}.{format}"):
        written = (path := tmp_path / "out" / name).read_bytes()
        path.write_text("mine")
        with pytest.raises(ns.InputError, match=re.escape(name)):
            ns.save_figures([figure], tmp_path / "out", format)
        assert path.read_text() == "mine"
        path.write_bytes(written)


@pytest.mark.parametrize("format", ["svg", "pdf", "png"])
def test_a_picture_that_was_edited_and_kept_its_stamp_is_not_replaced(figure, format, tmp_path):
    figure.save(path := tmp_path / f"a.{format}")
    path.write_bytes(edited := path.read_bytes() + b"<!-- mine -->")
    with pytest.raises(ns.InputError, match=rf"a\.{format}"):
        figure.save(path, "85mm")
    assert path.read_bytes() == edited


@pytest.mark.parametrize(
    "command",
    [
        "stimuli intermixed --out dots",
        "unit whole conv3:1:7:7 --network tiny",
        "trials people.csv --people-only",
        "counting --experiment 6 --epochs 1 --images 96 --test-images 2",
    ],
)
def test_a_command_writes_its_charts_with_an_index(numsense, command):
    ns.simulated_trials(3).to_csv("people.csv")
    numsense(f"{command} --figures out")
    linked = set(re.findall('href="(.*?)"', Path("out/index.html").read_text()))
    assert linked == {path.name for path in Path("out").iterdir()} - {"index.html"} != set()


def test_the_options_of_figures_need_their_folder(numsense):
    assert "Add --figures DIR" in numsense.exit_of(f"{STUDY} --linear")


def test_the_first_paper_has_five_figures(numsense):
    numsense("figures out --paper chuang --network tiny")
    assert sorted(path.stem[-8:] for path in Path("out").glob("*.svg")) == [
        f"figure-{number}" for number in range(1, 6)
    ]
    assert ">b</tspan>" in next(Path("out").glob("*figure-2.svg")).read_text()


@pytest.mark.parametrize(("task", "test"), [key for key in TABLES if key[0] != "compare"])
def test_a_published_row_holds_no_more_than_all_of_its_images(task, test):
    cells = published_cells(task, test)
    assert cells.empty or cells.groupby(cells.columns[0])[cells.columns[2]].sum().max() < 1.012
