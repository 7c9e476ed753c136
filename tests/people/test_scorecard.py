import pandas as pd
import pytest
from distributed import LocalCluster

import numsense_core as ns
from numsense_core.analyses.scorecard.analysis import Scorecard
from numsense_core.analyses.scorecard.columns import COLUMNS
from numsense_core.networks.passes import Pass
from numsense_core.runtime.store import store

QUICK = ns.Study(permutations=99)


def test_the_reference_models_get_the_marks_that_they_are_known_to_deserve(numsense, monkeypatch):
    card = ns.scorecard("counter,divider", QUICK)
    marks = card.table.set_index(["network", "test"])
    assert marks.loc["counter", "verdict"].to_dict() == {
        **dict.fromkeys(COLUMNS, "fails"),
        **dict.fromkeys(["units", "fresh", "conflict", "shapes", "connectedness"], "passes"),
        **dict.fromkeys(["scaling", "formats"], "too few to tell"),
    }
    # Joined, n dots and n/2 lines are n/2 patches, and unattached they are three times as many.
    assert marks.loc[("counter", "connectedness"), "value"] == pytest.approx(-2 / 3, abs=0.03)
    assert marks.loc[("divider", "scaling"), "verdict"] == "passes"
    assert card.card.shape == (2, 1 + len(COLUMNS))

    monkeypatch.setattr(Pass, "over", None)  # Every cell, and its evidence, is in the cache.
    assert card.finding in numsense(card.command)
    for cell in card.table[:13].itertuples():
        assert cell.finding in numsense(cell.command) or cell.test in ("shapes", "formats")


def test_cells_fill_in_one_by_one_and_one_that_cannot_be_had_stops_no_other(
    classifier, monkeypatch
):
    for name in set(COLUMNS) - {"ratio", "shapes", "clustering"}:
        monkeypatch.delitem(COLUMNS, name)
    card, pending = Scorecard(study=QUICK, networks=classifier.name), set()
    table = card.compute(
        lambda *_: pending.add((card.so_far()["verdict"] == "not tested yet").sum())
    ).table
    assert pending == {2}
    assert table["verdict"].tolist()[::2] == ["too few to tell"] * 2
    assert "too small to be resolved" in table["finding"][0]
    assert table["value"].notna().tolist() == [False, True, False]


def test_a_cluster_gives_the_local_card_and_its_evidence(monkeypatch):
    for name in set(COLUMNS) - {"ratio", "weber", "field-size"}:
        monkeypatch.delitem(COLUMNS, name)
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, **options) as cluster, monkeypatch.context() as patch:
        patch.setattr(Pass, "over", None)
        remote = ns.scorecard("subtractor", QUICK, scheduler=cluster.scheduler_address)
    assert all(
        cell.analysis.is_done() for cell in Scorecard(study=QUICK, networks="subtractor").steps()
    )
    store().clear()
    pd.testing.assert_frame_equal(remote.table, ns.scorecard("subtractor", QUICK).table)
