import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from numsense_core import (
    InputError,
    Thresholds,
    WholeNumbers,
    import_stimuli,
    open_file,
    report,
    run_study,
    save_classifier,
    save_study,
    unit_responses,
)
from numsense_core.charts.selectivity import proportions
from numsense_core.counting import files
from numsense_core.counting.classifier import load_classifier
from numsense_core.exchange.units import save_units
from numsense_core.networks.passes import Pass
from numsense_core.results.pictures import Layout, draw
from numsense_core.runtime.store import store
from numsense_core.stats.criteria import thresholds
from numsense_core.stats.grid import STOPS, Grid
from numsense_core.stimuli.presenting import write_folder
from numsense_core.text import as_csv
from tests.reading import so_far

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_a_saved_study_opens_whole_on_a_machine_without_the_network(study, tmp_path, monkeypatch):
    results, responses = run_study(study), unit_responses(study, "conv3:1:7:7")
    looser = run_study(study, Thresholds(target=0.05)).table
    save_study(results, tmp_path / "a.numsense")
    monkeypatch.setenv("NUMSENSE_CACHE", str(tmp_path / "laptop"))
    monkeypatch.setattr(Pass, "over", None)
    opened = open_file(tmp_path / "a.numsense")
    store().clear()
    assert so_far(opened).table.equals(results.table)
    assert so_far(opened, Thresholds(target=0.05)).table.equals(looser)
    assert (unit_responses(opened, "conv3:1:7:7") == responses).all()
    assert (opened.draw()[9] == study.draw()[9]).all()


def test_format_1_still_opens():
    study = open_file(FIXTURES / "format-1.numsense")
    expected = pd.read_csv(FIXTURES / "format-1.csv")
    pd.testing.assert_frame_equal(so_far(study).table, expected)
    assert len(so_far(study).units("conv1", selective_only=True)) == expected["selective"][0]
    assert unit_responses(study, "conv1:0:1:1").shape == (20,)
    # The file holds an imported set, in that format's version 1.
    assert study.stimuli.draw().measured["count"].tolist() == np.repeat(range(1, 6), 4).tolist()


def test_format_2_still_opens():
    study = open_file(FIXTURES / "format-2.numsense")
    result = run_study(study)
    pd.testing.assert_frame_equal(result.table, pd.read_csv(FIXTURES / "format-2.csv"))
    assert len(result.units("conv1", selective_only=True)) == result.table["selective"][0]
    assert result.ratios.table["units"][0] == 64
    assert unit_responses(study, "conv1:0:1:1").shape == (30,)

    saved = open_file(FIXTURES / "format-2-result.numsense")
    assert saved.finding.startswith("Choices do not reliably follow")
    assert np.isnan(saved.weber)
    assert (len(saved.curve) > 5, list(saved.weights.index)) == (True, ["value", "denominator"])
    assert report(saved).count("<figure>") == 2


def test_a_saved_study_names_its_arrays_axes_thresholds_and_method(study, tmp_path):
    (result := run_study(study, Thresholds(target=0.2))).save(tmp_path / "a.numsense")
    with zipfile.ZipFile(tmp_path / "a.numsense") as archive:
        about = json.loads(archive.read("about.json"))
        arrays = {e["file"]: dict(np.load(archive.open(e["file"]))) for e in about["entries"]}
    assert (about["format"], about["method"], about["criterion"]["target"]) == (2, 2, 0.2)
    for entry in about["entries"]:
        shapes = {name: array.ndim for name, array in arrays[entry["file"]].items()}
        assert shapes == {name: len(axes) for name, axes in entry["arrays"].items()}

    null = next(entry for entry in about["entries"] if entry["kind"] == "Null")
    axes = null["settings"]["stops"]["axes"]
    assert null["arrays"] == {"null": ["target", "confound", "shuffle"]}
    found = arrays[null["file"]]["null"][axes["target"].index(0.2), axes["confound"].index(0.05)]
    assert found.tolist() == result.tests[null["settings"]["layer"]].null.tolist()


@pytest.mark.parametrize("name", ["format-1", "format-2", "the cache"])
def test_a_new_slider_stop_changes_no_stored_number(name, study, monkeypatch):
    study = study if name == "the cache" else open_file(FIXTURES / f"{name}.numsense")
    before = run_study(study).table
    monkeypatch.setattr(thresholds, "STOPS", Grid((0.02, *STOPS.targets), STOPS.confounds))
    assert Thresholds().stops.index(Thresholds()) == (3, 6)
    pd.testing.assert_frame_equal(run_study(study).table, before)


def test_a_saved_study_needs_no_imported_set_in_the_library(tmp_path):
    study = open_file(FIXTURES / "format-1.numsense")
    study.stimuli.kept.path.unlink()
    result = run_study(study)
    assert "(dots; 5 levels" in report(result)
    result.save(tmp_path / "again.numsense")
    assert run_study(open_file(tmp_path / "again.numsense")).table.equals(result.table)


def test_a_classifier_of_format_1_still_counts():
    recipe = open_file(FIXTURES / "format-1.safetensors")
    images = recipe.validation_set()
    assert (
        load_classifier(recipe).predict(images.stack(range(120))) == images.classes[:120]
    ).mean() > 0.97


@pytest.mark.parametrize("name", ["format-1.numsense", "format-1.safetensors"])
@pytest.mark.parametrize("damage", ["truncated", "flipped"])
def test_a_damaged_file_gets_a_clear_message(name, damage, tmp_path):
    content = bytearray((FIXTURES / name).read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / name).write_bytes(content[:-99] if damage == "truncated" else content)
    with pytest.raises(InputError, match="damaged"):
        open_file(tmp_path / name)


def test_a_newer_file_says_to_upgrade(tmp_path, classifier, monkeypatch):
    with zipfile.ZipFile(tmp_path / "new.numsense", "w") as archive:
        archive.writestr("about.json", json.dumps({"format": 3}))
    save_classifier(classifier, tmp_path / "new.safetensors")
    monkeypatch.setattr(files, "FORMAT", 0)
    for name in ("new.numsense", "new.safetensors"):
        with pytest.raises(InputError, match="newer numsense"):
            open_file(tmp_path / name)


def test_the_report_is_self_contained_and_keeps_text_as_text(study, tmp_path):
    write_folder(WholeNumbers(levels=2).draw(), folder := tmp_path / "<script>x & y")
    own = study.on(import_stimuli(folder, "numerosity", "hull"))
    shutil.rmtree(folder)
    html = report(run_study(own, Thresholds(target=0.2)))
    assert "&lt;script&gt;x &amp; y" in html
    assert "<script" not in html
    assert "http" not in html.replace("base64,", "\0").split("\0")[0]
    assert html.count("<img") == html.count('src="data:') > 6
    for phrase in ("20 images", "natural cubic spline", "99 draws", "--threshold 0.2", "torch 2."):
        assert phrase in html


def test_a_fraction_report_has_the_ratio_test_and_qualifies_the_paper_s(study):
    html = report(run_study(study, stimuli="circles"))
    assert html.count("The ratio test finds") == html.count("merely count the numerator") == 1
    assert all(part in html for part in ("<th>Ratio units", "Ratio units in conv3", "A ratio unit"))


def test_a_report_holds_its_pins(study):
    html = report(run_study(study).beside([run_study(study.restyled(shape="square"))]))
    assert "--shape square" in html


def test_units_and_charts_export(study, tmp_path):
    results = run_study(study)
    save_units(results, tmp_path / "units.parquet")
    units = pd.read_parquet(tmp_path / "units.parquet")
    assert units.groupby("layer")["selective"].sum().tolist() == results.table["selective"].tolist()
    assert {"channel", "row", "column", "r2_numerosity", "r2_size", "r2_spacing"} < set(units)
    chart = proportions({"Tiny": results.by_depth}).to_dict()
    assert draw([[("", chart)]], Layout(format="png")).startswith(b"\x89PNG")


def test_a_spreadsheet_finds_no_formula_in_a_csv():
    assert as_csv(pd.DataFrame({"=a": ["=1+1", "ok"], "n": [-1, 2]})) == "'=a,n\n'=1+1,-1\nok,2\n"
