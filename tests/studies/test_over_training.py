"""Sweeps over checkpoints and stimuli, and a classifier's epochs."""

from pathlib import Path

import pytest
import torch

import numsense_core as ns
from numsense_core.counting import files
from numsense_core.counting.recipe import Recipe
from numsense_core.networks.catalogue import find_model
from numsense_core.networks.loading import load
from numsense_core.runtime import trash
from numsense_core.sweeps.running import by_checkpoint

QUICK = "--layers conv3 --permutations 19"


def test_a_folder_of_checkpoints_is_an_axis_in_natural_order(numsense):
    (folder := Path("my runs")).mkdir()
    for step in (100, 9, 10):
        weights = load(find_model(f"tiny-untrained-{step}")).module.state_dict()
        torch.save({"model": weights}, folder / f"step_{step}.pt")
    for other in ("notes.txt", "._step_9.pt"):
        (folder / other).write_text("Not weights")
    table = numsense.csv(f"sweep --networks 'tiny@my runs' {QUICK}")
    course = by_checkpoint(ns.Sweep(networks="tiny@my runs"), table)
    assert course["checkpoint"].tolist() == ["step_9.pt", "step_10.pt", "step_100.pt"]
    alone = (
        numsense.csv(f"study whole --network tiny-untrained-{n} {QUICK}") for n in (9, 10, 100)
    )
    assert table["selective"].tolist() == [each["selective"][0] for each in alone]
    Path("empty").mkdir()
    assert "has no checkpoints" in numsense.exit_of("sweep --networks tiny@empty")


def test_settings_and_imported_sets_are_an_axis(numsense):
    vary = "--vary shape=circle,square --vary 'numerosities=1,2,4;1-3'"
    table = numsense.csv(f"sweep --networks tiny {vary} {QUICK}")
    assert table["stimuli"].nunique() == 4
    last = numsense.csv(f"study {table['stimuli'][3]} --network tiny {QUICK}")
    assert (table["selective"][3], table["stimuli"][3]) == (
        last["selective"][0],
        "whole --shape square --numerosities 1-3",
    )
    numsense("stimuli whole --out dots")
    line = "sweep --networks tiny --stimuli whole,dots --target numerosity --confounds size,spacing"
    assert numsense.csv(f"{line} {QUICK}")["selective"].nunique() == 1

    designs = [ns.WholeNumbers(numerosities=[1, 2, 4]), ns.import_stimuli("dots", "numerosity")]
    sweep = ns.Sweep(networks="tiny", stimuli=designs, analysis="replication")
    assert (
        ns.run_sweep(sweep)["finding"].tolist() == numsense.csv(sweep.command)["finding"].tolist()
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--vary hue=red", "takes a setting of the stimuli"),
        ("--vary seed=1,2", "Give it as --seeds"),
        ("--vary shape=circle --shape square", "both varied and fixed"),
    ],
)
def test_a_bad_axis_is_refused(numsense, options, message):
    assert message in numsense.exit_of(f"sweep --networks tiny {options}")


def test_many_epochs_are_thinned_and_keep_both_ends():
    assert Recipe().kept_epochs == list(range(11))
    assert Recipe(network="alexnet").kept_epochs == [0, 1, 2, 4, 8]


def test_a_classifier_from_before_is_trained_again_for_its_epochs(classifier, numsense):
    path = files.finished_path(classifier)
    before = path.read_bytes(), path.stat().st_mtime_ns
    found = ns.over_training(classifier)
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before
    assert len(found.remarks) == 1

    last = found.table[found.table["epoch"] == 3]
    study = ns.Study(network=classifier.name, layers="all,fc6,fc7")
    assert last["selective"].tolist() == ns.run_study(study).table["selective"].tolist()
    assert last["conflict"].iloc[-1] == pytest.approx(
        ns.conflict(study).table["accuracy"][-4:].min(), nan_ok=True
    )
    trial = ns.experiment_trial((2,), test_images=100, images=600, epochs=3)
    trial.run()
    accuracy = found.generalisation.set_index(["epoch", "test_set"])["accuracy"]
    for row in ns.generalisation(trial).itertuples():
        assert accuracy[3, row.test_set] == pytest.approx(row.accuracy)
        assert accuracy[0, row.test_set] == pytest.approx(1 / 6)

    assert numsense.csv(found.command)["selective"].equals(found.table["selective"])
    swept = numsense.csv(f"sweep --networks {classifier.name}-epochs --layers fc7")
    assert swept["selective"].tolist() == found.table.query("layer == 'fc7'")["selective"].tolist()
    assert all(chart.to_dict() for chart in found.charts.values())

    trash.delete(path, "Mine", epochs := files.epochs_of(classifier.name))
    assert (len(epochs), files.epochs_of(classifier.name)) == (4, [])
    (deleted,) = trash.deleted()
    deleted.restore()
    assert files.has_epochs(classifier)
