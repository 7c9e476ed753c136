"""Every view of every page, without a browser: a tiny network stands in for VGG16."""

import pandas as pd
import pytest
import torch

from numsense_core import (
    Study,
    Sweep,
    WholeNumbers,
    import_stimuli,
    open_file,
    run_sweep,
    simulated_trials,
)
from numsense_core.analyses.selectivity.analysis import Selectivity
from numsense_core.runtime import cache as entries
from numsense_core.runtime.folders import SITE
from numsense_core.runtime.queue import JobQueue
from numsense_core.runtime.store import store
from numsense_core.stimuli.presenting import write_folder
from numsense_core.studies import study
from numsense_core.warm import warm_jobs
from tests.interfaces.reading import text_of


@pytest.mark.parametrize(
    ("page", "settings", "expected"),
    [
        ("home", {}, "are selective for numerosity"),
        ("stimuli", {}, "numerosity away"),
        ("stimuli", {"stimuli": "intermixed"}, "ink ratio"),
        ("stimuli", {"stimuli": "nasr", "stimuli_view": "Stimulus space"}, "stimuli nasr"),
        ("stimuli", {"stimuli": "circles", "stimuli_view": "Gallery"}, "stimuli circles"),
        ("stimuli", {"stimuli_view": "Labels", "shape": "square"}, "--shape square"),
        ("number_sense", {"threshold": "0.05"}, "R² above 0.05 for numerosity"),
        ("number_sense", {"as_printed": "true"}, "Raise the confound threshold"),
        ("number_sense", {"view": "Sensitivities"}, "Sensitivities in conv3"),
        ("number_sense", {"view": "Target against confounds"}, "Every unit of conv3"),
        ("number_sense", {"view": "Table"}, "**Published**"),
        ("number_sense", {"pins": "shape=triangle&permutations=99"}, "In conv3"),
        ("fraction_sense", {"formats": "side-by-side,lines"}, "selective again"),
        ("fraction_sense", {"formats": "circles", "network": "divider"}, "simple cues: passes"),
        ("fraction_sense", {"view": "Ratio test"}, "The ratio test finds"),
        ("fraction_sense", {"view": "Ratio test", "control": "true"}, "Without denominators"),
        ("fraction_sense", {"view": "Ratio test", "control": "true"}, "ratio --denominator-erased"),
        ("fraction_sense", {"view": "Target against confounds"}, "Held constant by design"),
        ("fraction_sense", {"view": "Dissociability"}, "R² of 0.56 for the numerator"),
        ("fraction_sense", {"view": "Table", "reference": "true"}, "same denominator"),
        ("neuron", {}, "Selective: numerosity explains"),
        ("neuron", {"unit": "conv1:0:0:0"}, "This unit never varies"),
        ("neuron", {"stimuli": "lines"}, "Value against magnitude"),
        ("neuron", {"unit_view": "What drives it"}, "Number 1 of the"),
        ("neuron", {"unit_view": "Does it hold up?", "against": "triangle"}, "On these images"),
        ("neuron", {"unit_view": "Probe"}, "The diamond is the probe"),
        ("neuron", {"unit_view": "Probe", "stimuli": "intermixed"}, "The diamond is the probe"),
        ("neuron", {"threshold": "0.5", "confound_threshold": "0.001"}, "Not selective: num"),
        ("population", {"confound_threshold": "0.001"}, "No unit is selective at these"),
        ("number_sense", {"as_printed": "true", "view": "Table"}, "Raise the confound threshold"),
        ("home", {"network": "vgg16-untrained"}, "has never been taught anything"),
        ("neuron", {"unit_view": "Find another"}, "Click the map"),
        ("population", {}, "groups by preferred numerosity"),
        ("population", {"stimuli": "nasr"}, "two-way ANOVA"),
        ("controls", {"check": "Other networks"}, "Tiny, untrained"),
        (
            "controls",
            {"check": "Other networks", "stimuli": "lines", "denominator_erased": "true"},
            "Without denominators",
        ),
        ("controls", {"check": "Replication"}, "selective again"),
        ("controls", {"check": "Stability", "seeds": "2"}, "all 250 images"),
        ("behaviour", {"against": "triangle"}, "after transfer"),
        ("behaviour", {"stimuli": "lines"}, "without denominators"),
        ("behaviour", {"behaviour": "Comparison task"}, "Weber fit"),
        ("behaviour", {"behaviour": "Ablation", "stimuli": "lines"}, "Silencing the"),
        ("number_sense", {"network": "blur"}, "but simple cues could explain it"),
        ("number_sense", {"network": "counter", "varying": "true"}, "It knows the number of"),
        ("number_sense", {"cues": "hull", "layers": "conv3"}, "size, spacing and hull"),
        ("number_sense", {"numerosities": "0-3", "layers": "conv3"}, "Again on fresh images"),
        ("neuron", {"network": "counter", "unit_view": "What drives it"}, "Selective: numerosity"),
        ("neuron", {"network": "blur", "unit_view": "Does it hold up?"}, "the axis nearest to"),
        ("neuron", {"network": "fourier", "unit_view": "Find another"}, "Click the map"),
        ("behaviour", {"behaviour": "Ablation", "network": "subtractor"}, "Silencing the"),
        ("tour", {"step": "5"}, "Not explained by simple cues: fails"),
        ("scorecard", {"compare": "Sweeps"}, "numsense sweep"),
        ("counting", {}, "on new images like those"),
        ("counting", {"task": "edges"}, "Figure 10"),
        ("counting", {"task": "compare"}, "Accuracy against ratio"),
        ("counting", {"learner": "alexnet"}, "resumes if stopped"),
        ("playground", {"item_shape": "triangle"}, "fresh images right"),
        ("playground", {"play": "What variety cures"}, "in other styles"),
        ("playground", {"play": "Over training"}, "As accuracy goes from"),
        ("stimuli", {"stimuli": "clustering"}, "stimuli clustering"),
        ("neuron", {"stimuli": "field-size", "unit_view": "Probe"}, "plain dots"),
        ("illusions", {"illusion": "coherence"}, "published: DeWind, Bonner"),
        ("people", {}, "12 simulated people"),
        ("scorecard", {}, "Click a cell for its evidence"),
        ("own_stimuli", {}, "Up to 5,000 images"),
        ("library", {}, "None is running"),
    ],
    ids=lambda value: "-".join(value.values()) if isinstance(value, dict) else value[:14],
)
def test_each_view_states_its_result_and_its_commands_run(
    visit, numsense, page, settings, expected
):
    app = visit(page, **settings)
    assert not app.error, app.error[0].value
    assert expected in text_of(app)
    if "alexnet" not in settings.values():  # Which would take an hour to train.
        for line in (line for block in app.code for line in block.value.splitlines()):
            numsense(f"{line} --permutations 9" if "Sweeps" in settings.values() else line)


@pytest.mark.parametrize(
    ("page", "settings", "message"),
    [
        ("stimuli", {"numerosities": "1,300"}, "Lower the largest size"),
        ("stimuli", {"seed": "many"}, "valid integer"),
        ("stimuli", {"stimuli": "nonsense"}, None),
        ("number_sense", {"colour": "black"}, "same colour"),
        ("number_sense", {"threshold": "0.123"}, "command line takes any other"),
        ("number_sense", {"network": "vgg16@weights.pt"}, "not on offer"),
        ("number_sense", {"stimuli": "own", "set": "../set"}, "not the id"),
        ("fraction_sense", {"values": "0.333,1"}, "1/3, not 0.333"),
        ("neuron", {"unit": "conv3:8:0:0"}, "channels 0 to 7"),
        ("playground", {"item_colour": "#000000"}, "same colour"),
    ],
)
def test_bad_settings_are_explained_before_any_job(visit, ran, page, settings, message):
    visit("number_sense")
    ran.clear()
    app = visit(page, **settings)
    assert message in text_of(app) if message else not app.error
    assert not ran


def test_a_slider_leaves_the_printed_preset_and_starts_no_job(visit, ran):
    app = visit("number_sense", as_printed="true")
    ran.clear()
    app.select_slider(key="widget confound_threshold").set_value(0.1).run()
    assert "and under 0.1 for size" in text_of(app)
    assert "as_printed" not in app.session_state["params"]
    assert not ran


def test_a_classroom_hides_uploads_and_trains_no_alexnet(visit, monkeypatch, tmp_path):
    write_folder(WholeNumbers(levels=2).draw(), tmp_path / "private")
    own = import_stimuli(tmp_path / "private")
    assert "Stimuli: private" in [link.label for link in visit("library").get("page_link")]
    monkeypatch.setenv("NUMSENSE_CLASSROOM", "1")
    assert "Stimuli: private" not in [link.label for link in visit("library").get("page_link")]
    assert "private" not in visit("stimuli").selectbox(key="stimulus set").options
    linked = visit("stimuli", stimuli="own", set=own.set)
    assert "Uploads are hidden" in text_of(linked)
    assert "Target" not in [box.label for box in linked.selectbox]
    assert visit("counting", learner="alexnet").main.button[0].disabled


@pytest.mark.parametrize(
    ("page", "settings"),
    [("neuron", {}), ("population", {}), ("fraction_sense", {"view": "Dissociability"})],
)
@pytest.mark.parametrize("fate", ["evicted", "truncated"])
def test_a_page_recomputes_a_lost_entry(visit, monkeypatch, cache, page, settings, fate):
    monkeypatch.setenv("NUMSENSE_CACHE", str(cache))
    before = text_of(visit(page, **settings))
    index = store()._open()
    for key in [key for key in index if key.startswith("UnitStatistics/")]:
        index.delete(key) if fate == "evicted" else index.set(key, index.get(key)[:-99])
    entries._large.cache_clear()
    assert text_of(visit(page, **settings)) == before


def test_a_sweep_is_shown_without_computing(visit, ran, monkeypatch, cache):
    monkeypatch.setenv("NUMSENSE_CACHE", str(cache))
    run_sweep(Sweep(stimuli="whole,nonsense", settings=[("permutations", "99")]))
    shown = text_of(visit("scorecard", compare="Sweeps"))
    assert "of 1 studies" in shown
    assert "no stimulus set 'nonsense'" in shown
    assert not ran


@pytest.mark.parametrize("damage", ["cut", "digit", "newer"])
def test_a_sweep_that_cannot_be_read_is_named(visit, monkeypatch, cache, damage):
    monkeypatch.setenv("NUMSENSE_CACHE", str(cache))
    run_sweep(Sweep(settings=[("permutations", "99")]))
    (path,) = cache.glob("kept/sweeps/*.json")
    text = path.read_text()
    changes = {"digit": ("1568", "1569"), "newer": ('"format": 2', '"format": 9'), "cut": ("}", "")}
    path.write_text(text.replace(*changes[damage]))
    cause = "was saved by a newer" if damage == "newer" else "is damaged"
    assert f"{path.name} {cause}" in text_of(visit("scorecard", compare="Sweeps"))
    assert f"Unreadable sweep: {path.name}" in text_of(visit("library"))


def test_a_set_too_large_for_every_layer_is_shown_and_studied_in_the_deepest(visit, monkeypatch):
    monkeypatch.setattr(study, "MOST_RESPONSES", 125 * 7000)
    assert "numerosity away" in text_of(visit("stimuli", layers="conv1"))
    assert "holds the layers from conv2 on" in text_of(visit("number_sense"))
    assert "Choose fewer or deeper layers" in text_of(visit("number_sense", layers="conv1"))


def test_the_sidebar_names_no_other_stimuli_over_a_saved_study(visit):
    saved = open_file(SITE / "tests" / "fixtures" / "format-1.numsense")
    app = visit("number_sense", quick=False, stimuli="own", saved=saved.saved)
    assert "(saved)" in text_of(app)
    assert [box.label for box in app.sidebar.selectbox] == ["Select units by"]


def test_one_empty_label_hides_no_cue(visit, tmp_path):
    write_folder(WholeNumbers(levels=2).draw(), tmp_path / "dots")
    labels = pd.read_csv(tmp_path / "dots" / "labels.csv")[["file", "numerosity"]]
    labels.assign(twice=2 * labels["numerosity"].mask(labels.index == 3)).to_csv(
        tmp_path / "dots" / "labels.csv", index=False
    )
    own = import_stimuli(tmp_path / "dots")
    assert "In this set, twice," in text_of(visit("stimuli", stimuli="own", set=own.set))


def test_another_visitor_s_mix_starts_no_job_here(visit, ran, monkeypatch, cache):
    monkeypatch.setenv("NUMSENSE_CACHE", str(cache))
    visit("playground", play="What variety cures")
    visit("playground", styles="circles,hollow")
    ran.clear()
    visit("playground", play="What variety cures")
    assert not ran


def test_the_sidebar_shows_a_setting_however_its_link_spells_it(visit):
    app = visit("number_sense", from_url=True, shape="Triangles", relu="0", layers="CONV2;conv3")
    shown = {each.label: each.value for each in (*app.sidebar.selectbox, *app.sidebar.multiselect)}
    assert (app.button_group(key="look shape").value, shown["Read responses"]) == (
        "triangle",
        False,
    )
    assert shown["Layers"] == ["conv2", "conv3"]


def test_home_and_the_tour_ignore_other_pages_settings(visit, classifier, monkeypatch, cache):
    monkeypatch.setenv("NUMSENSE_CACHE", str(cache))
    others = {"network": classifier.name, "repeats": "2", "shape": "square", "layers": "conv1"}
    for page, settings in (("home", {}), ("tour", {"step": "4"})):
        assert text_of(visit(page, **settings | others)) == text_of(visit(page, **settings))


def test_changing_the_network_under_two_formats_mixes_no_layers(visit, monkeypatch):
    app = visit("fraction_sense", formats="lines,circles", view="Dissociability")
    monkeypatch.setattr(JobQueue, "_follow", lambda queue, ticket: queue.cancel(ticket.job))
    app.selectbox(key="widget network").set_value("alexnet-untrained").run()
    assert text_of(app).count("Previous result") == 2
    Selectivity(study=Study(stimuli="lines", network="alexnet-untrained", permutations=99)).run()
    assert "of conv5 meet the printed criterion" in text_of(app.run())
    assert not app.error


def test_images_per_cell_stay_with_the_design_that_they_were_chosen_for(visit):
    app = visit("fraction_sense", formats="lines")
    app.number_input(key="widget repeats").set_value(2).run()
    assert "lines --repeats 2" in text_of(app)
    assert "--repeats" not in text_of(app.switch_page("pages/number_sense.py").run())
    assert "--repeats 2" in text_of(visit("number_sense", repeats="2"))


@pytest.mark.parametrize(
    ("page", "settings"),
    [
        ("number_sense", {"shape": "square", "threshold": "0.2", "relu": "false"}),
        ("number_sense", {"as_printed": "true", "layers": "conv2"}),
        ("fraction_sense", {"view": "Ratio test", "control": "true", "ratio_value": "0.05"}),
        ("population", {"layer": "conv2", "confound_threshold": "0.1"}),
        ("controls", {"check": "Replication", "against": "red"}),
        ("controls", {"check": "Stability", "seeds": "2"}),
        ("behaviour", {"against": "triangle"}),
        ("behaviour", {"behaviour": "Comparison task"}),
        ("behaviour", {"behaviour": "Ablation", "stimuli": "lines"}),
    ],
    ids=lambda value: "-".join(value.values()) if isinstance(value, dict) else value,
)
def test_the_command_under_a_view_states_that_view_s_finding(visit, numsense, page, settings):
    app = visit(page, **settings)
    for line in app.code[0].value.splitlines():
        printed = numsense(line).partition("Published by")[0].splitlines()
        sentences = [each for each in printed if each.endswith(".")]
        assert sentences
        assert all(sentence in text_of(app) for sentence in sentences)


def test_nothing_waits_once_the_cache_is_warm(visit, ran):
    for job in warm_jobs(extras=False):
        job.run()
    for step in "1234567":
        assert "####" in text_of(visit("tour", quick=False, step=step))
    for page in (SITE / "pages").glob("*.py"):
        assert not visit(page.stem, quick=False).error
    assert not ran


def test_a_sweep_of_checkpoints_is_drawn_as_a_curve(visit, tmp_path):
    for step in (9, 10):
        torch.save(
            Study(network=f"tiny-untrained-{step}").load().module.state_dict(),
            tmp_path / f"{step}.pt",
        )
    sweep = Sweep(networks=f"tiny@{tmp_path}", settings=[("permutations", "19")])
    run_sweep(sweep)
    app = visit("scorecard", compare="Sweeps", sweep=sweep.id)
    assert not (app.error or app.info)
    assert '"sort": ["9.pt", "10.pt"]' in app.get("vega_lite_chart")[0].proto.spec


def test_a_link_never_names_a_file_of_people_s_data(visit, tmp_path):
    (tmp_path / "a.csv").write_text("participant,left_count,right_count,correct\nhidden,1,2,1\n")
    named = dict.fromkeys(["with", "images", "order"], str(tmp_path / "a.csv"))
    for view in ("Choices", "Brains"):
        app = visit("people", people=view, **named)
        assert not app.error
        assert "hidden" not in text_of(app)


def test_a_classroom_takes_no_people_s_data_and_shows_none(visit, monkeypatch, tmp_path, cache):
    monkeypatch.setenv("NUMSENSE_CACHE", str(cache))
    simulated_trials(2).to_csv(tmp_path / "a.csv", index=False)
    settings = [("with", str(tmp_path / "a.csv")), ("people_only", "true")]
    run_sweep(Sweep(analysis="trials", settings=settings))
    assert "1 of 1 cells" in text_of(visit("scorecard", compare="Sweeps"))
    monkeypatch.setenv("NUMSENSE_CLASSROOM", "1")
    assert "1 of 1 cells" not in text_of(visit("scorecard", compare="Sweeps"))
    assert "a.csv" not in str([link.label for link in visit("library").get("page_link")])
    assert not visit("people").get("file_uploader")
