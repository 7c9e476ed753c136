"""One file and one registration put a new thing on the command line and in the dashboard."""

import numpy as np

import numsense_core as ns
from numsense_core.analyses.registry import ANALYSES
from numsense_core.networks import catalogue
from numsense_core.stats.criteria.catalogue import CRITERIA
from numsense_core.stimuli.catalogue import DESIGNS
from tests.interfaces.reading import text_of
from tests.interfaces.toys import Loudness, Rising, Row


def test_a_family_of_stimuli(visit, numsense, monkeypatch):
    monkeypatch.setitem(DESIGNS, Row.name, Row)
    app = visit("number_sense")
    app.selectbox(key="stimulus set").set_value("row").run()
    app.slider(key="widget gap").set_value(30.0).run()
    assert app.code[0].value == "numsense study row --gap 30.0 --permutations 99"
    assert f"({numsense.csv(app.code[0].value)['selective'].iloc[-1]:,})" in text_of(app)
    assert "Between dots [20.0]" in numsense("settings row")


def test_a_criterion(visit, numsense, monkeypatch, plain_responses):
    monkeypatch.setitem(CRITERIA, Rising.name, Rising)
    app = visit("number_sense")
    app.selectbox(key="widget criterion").set_value("rising").run()
    app.slider(key="widget least").set_value(0.2).run()
    assert app.code[0].value.endswith("--permutations 99 --criterion rising --least 0.2")
    row = numsense.csv(app.code[0].value).iloc[-1]
    assert f"({row.selective:,})" in text_of(app)
    assert "Least correlation" in numsense("study --help")

    responses, numbers = plain_responses(ns.Study())["conv3"], ns.Study().draw().labels.numerosity
    varying = responses[:, np.ptp(responses, axis=0) > 0]
    assert row.selective == (np.corrcoef(numbers, varying.T)[0, 1:] > 0.2).sum()
    assert row.p == 0.01

    chosen = {"criterion": "rising", "least": "0.2"}
    assert "Selective (Rising with the target): correlation" in text_of(visit("neuron", **chosen))
    assert f"Of the {row.selective:,} " in text_of(visit("controls", check="Replication", **chosen))


def test_a_family_of_networks(visit, numsense, monkeypatch):
    monkeypatch.setattr(
        catalogue, "FAMILIES", ["tests.interfaces.toys:Patches", *catalogue.FAMILIES]
    )
    app = visit("number_sense")
    app.selectbox(key="widget network").set_value("patches").run()
    row = numsense.csv(app.code[0].value).iloc[0]
    assert (row.layer, row.units) == ("patches", 784)
    assert f"({row.selective:,})" in text_of(app)
    assert "receptive field, all that the unit can see: 32 × 32" in text_of(
        visit("neuron", network="patches")
    )


def test_an_analysis(visit, numsense, monkeypatch, plain_responses):
    monkeypatch.setitem(ANALYSES, Loudness.name, Loudness)
    app = visit("controls", check="Loudness")
    app.slider(key="widget loud").set_value(2.0).run()
    finding = f"{(plain_responses(ns.Study())['conv3'].max(0) > 2).sum()} units of conv3 are loud."
    assert finding in text_of(app)
    assert app.code[0].value == "numsense control whole loudness --loud 2.0"
    assert finding in numsense(f"{app.code[0].value} --save a.numsense --report a.html")
    assert finding in numsense("open a.numsense")
    assert finding in numsense("sweep --analysis loudness --loud 2 --seeds 0-1")
    assert finding in visit("scorecard", compare="Sweeps").dataframe[0].value["Finding"].tolist()
    assert Loudness.summary in numsense("control --help")
    assert "no effect on readout" in numsense.exit_of("control whole readout --loud 2")
