"""Every analysis's result stands alone."""

import json
import zipfile

import pandas as pd
import pytest
import torch
from torch import nn

from numsense_core import InputError, Result, Study, open_file, report, run_study
from numsense_core.analyses.registry import ANALYSES
from numsense_core.networks.passes import Pass
from numsense_core.runtime.store import store
from numsense_core.text import as_csv
from tests.analyses.cases import small_case


@pytest.mark.parametrize("name", ANALYSES)
@pytest.mark.usefixtures("short_scorecard")
def test_a_result_is_whole_after_the_cache_is_cleared_and_after_saving(name, tmp_path, monkeypatch):
    result = small_case(name).compute()
    result.save(tmp_path / "a.numsense")
    store().clear()
    monkeypatch.setattr(Pass, "over", None)
    opened = open_file(tmp_path / "a.numsense")
    if name == "study":
        opened = run_study(opened)

    for each in (result, opened):
        assert as_csv(each.table) == as_csv(result.table)
        assert each.methods == result.methods
        assert each.methods.startswith("We showed")
        assert each.command == result.command
        assert each.finding in repr(each)
        assert all(chart.to_dict() for chart in each.charts.values())
        assert each.charts.keys() == result.charts.keys() != set()
    html = opened._repr_html_()
    assert html.split("<img")[0] in report(opened)
    assert html.count("<figure>") == len(result.charts)
    assert "<table>" in html


def test_a_saved_result_keeps_its_own_attributes(tmp_path):
    result = small_case("comparison").compute()
    result.save(tmp_path / "a.numsense")
    opened = open_file(tmp_path / "a.numsense")
    assert (opened.weber, opened.cue) == (result.weber, "total_area")
    pd.testing.assert_series_equal(opened.weights, result.weights, check_names=False)
    opened.save(tmp_path / "a.numsense")
    assert repr(open_file(tmp_path / "a.numsense")) == repr(result)


def test_a_report_holds_several_results():
    results = [small_case(name).compute() for name in ("study", "replication")]
    html = report(*results)
    assert all(result.finding in html for result in results)


def test_a_study_s_units_come_back_after_the_cache_is_cleared(study):
    result = run_study(study)
    expected = result.units("conv2")
    store().clear()
    pd.testing.assert_frame_equal(result.units("conv2"), expected)
    with pytest.raises(InputError, match="did not read conv1"):
        run_study(study, layers="conv2").units("conv1")


def test_they_never_come_back_from_other_weights(tmp_path):
    def save_weights(seed):
        weights = Study(network=f"alexnet-untrained-{seed}").load().module.state_dict()
        torch.save({f"features.{name}": v for name, v in weights.items()}, tmp_path / "a.pt")

    save_weights(0)
    study = Study(network=f"alexnet@{tmp_path / 'a.pt'}", layers="conv1", permutations=9)
    result = run_study(study.restyled(levels=2))
    store().clear()
    save_weights(1)
    with pytest.raises(InputError, match="weights have changed"):
        result.units("conv1")


def test_no_command_is_given_where_none_could_reproduce_the_result(study):
    other = study.restyled(seed=1).replace(relu=False)
    assert small_case("readout").replace(against=other).compute().command == ""
    assert run_study(study, network=nn.Sequential(nn.Conv2d(3, 2, 64, 64), nn.ReLU())).command == ""


def test_a_saved_chart_cannot_fetch_anything(tmp_path):
    small_case("replication").compute().save(tmp_path / "a.numsense")
    with zipfile.ZipFile(tmp_path / "a.numsense") as old:
        members = {name: old.read(name) for name in old.namelist()}
    about = json.loads(members["about.json"])
    about["figures"][0]["vega_lite"]["data"] = {"url": "table.csv"}
    with zipfile.ZipFile(tmp_path / "b.numsense", "w") as new:
        for name, content in (members | {"about.json": json.dumps(about)}).items():
            new.writestr(name, content)
    assert isinstance(open_file(tmp_path / "a.numsense"), Result)
    with pytest.raises(InputError, match="damaged"):
        open_file(tmp_path / "b.numsense")
