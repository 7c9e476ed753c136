import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.io import loadmat

from numsense_core import Nasr, Study, Thresholds, WholeNumbers, permutation_test, run_study
from numsense_core.stimuli.catalogue import FRACTION_FORMATS

TINY = "--network tiny --permutations 49"


def test_help_loads_no_heavy_library():
    probe = "import sys, numsense_core.cli; print({'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"


def test_a_terminal_gets_a_progress_bar_that_leaves_no_line(numsense, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    numsense(f"study whole {TINY}")
    assert "% |" in numsense.stderr
    assert "\n" not in numsense.stderr


def test_whole_stimuli_are_written_with_designed_and_then_measured_labels(numsense):
    numsense("stimuli whole --seed 3 --out dots")
    labels = pd.read_csv("dots/labels.csv")
    assert list(labels.columns[:5]) == ["file", "numerosity", "size", "spacing", "count"]
    assert len(labels) == 125
    written = np.asarray(Image.open(Path("dots", labels["file"][70])))
    assert (written == WholeNumbers(seed=3).draw()[70]).all()


def test_other_stimuli_never_replace_a_folder_unasked(numsense):
    numsense("stimuli whole --levels 2 --out dots")
    before = Path("dots/whole_0000.png").read_bytes()
    assert "--overwrite" in numsense.exit_of("stimuli whole --levels 2 --seed 1 --out dots")
    assert Path("dots/whole_0000.png").read_bytes() == before


@pytest.mark.parametrize("name", FRACTION_FORMATS)
def test_fraction_labels_hold_the_value_and_its_parts(numsense, name):
    numsense(f"stimuli {name} --values 1/4,0.5,75% --factors 1-3 --repeats 1 --out set")
    labels = pd.read_csv("set/labels.csv")
    assert list(labels.columns[:4]) == ["file", "value", "numerator", "denominator"]
    assert (labels["value"] == labels["numerator"] / labels["denominator"]).all()
    assert set(labels["value"]) == {0.25, 0.5, 0.75}


def test_a_study_at_any_thresholds_equals_the_public_test(numsense, plain_responses):
    limits = "--threshold 0.083 --confound-threshold 0.061"
    table = numsense.csv(f"study whole {TINY} --layers conv3,conv1 --seed 2 {limits}")
    assert "Showing the network" in numsense.stderr
    assert list(table["layer"]) == ["conv1", "conv3"]

    study = Study(network="tiny", stimuli=WholeNumbers(seed=2))
    labels, row = study.draw().labels, table.iloc[1]
    expected = permutation_test(
        plain_responses(study)["conv3"],
        labels["numerosity"],
        dict(labels[["size", "spacing"]]),
        threshold=0.083,
        confound_threshold=0.061,
        permutations=49,
        seed=2,
    )
    assert (row.units, row.selective) == (expected.units, expected.observed)
    assert row.selective > 0
    assert [row.proportion, row.null_median, row.p] == pytest.approx(
        [expected.proportion, np.median(expected.null) / expected.units, expected.p]
    )


def test_a_second_run_reads_the_cache_and_the_printed_preset_explains_itself(numsense):
    numsense(f"study whole {TINY}")
    assert "Raise the confound threshold" in numsense(f"study whole {TINY} --as-printed")
    assert not numsense.stderr


def test_the_command_that_a_result_shows_reproduces_it(numsense):
    design = WholeNumbers(numerosities="2,4,8", shape="square", colour="red", outline=True, seed=5)
    study = Study(stimuli=design, network="tiny", layers="conv2", relu=False, permutations=19)
    thresholds = Thresholds(target=0.05, confound=0.1)
    table = numsense.csv(run_study(study, thresholds).command)
    pd.testing.assert_frame_equal(table, run_study(study, thresholds).table)


def test_a_unit_is_listed_under_the_stimuli_s_file_names(numsense, plain_responses):
    numsense("stimuli whole --seed 1 --out dots")
    table = numsense.csv("unit whole conv3:2:7:6 --network tiny --seed 1")
    study = Study(network="tiny", stimuli=WholeNumbers(seed=1))
    expected = plain_responses(study)["conv3"].reshape(125, 14, 14, 8)[:, 7, 6, 2]
    assert list(table["file"]) == list(pd.read_csv("dots/labels.csv")["file"])
    assert table["response"].to_numpy() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("suffix", ["npz", "mat"])
def test_a_layer_s_responses_are_written_with_their_labels(numsense, plain_responses, suffix):
    for seed in (0, 1):  # The second replaces the first.
        numsense(f"responses nasr conv3 --repeats 2 --network tiny --seed {seed} --out r.{suffix}")
    found = np.load("r.npz") if suffix == "npz" else loadmat("r.mat", squeeze_me=True)
    study = Study(network="tiny", stimuli=Nasr(repeats=2, seed=1))
    grid = plain_responses(study)["conv3"].reshape(96, 14, 14, 8)
    expected = grid[:, found["unit_row"], found["unit_column"], found["unit_channel"]]
    np.testing.assert_allclose(found["responses"], expected, atol=1e-4)
    for name, labels in study.draw().labels.items():
        assert found[f"label_{name}"].tolist() == labels.tolist()
    numsense(str(found["numsense"]))


def test_written_stimuli_measure_and_study_as_they_were_designed(numsense):
    numsense("stimuli whole --levels 3 --out dots")
    labels, measured = pd.read_csv("dots/labels.csv"), numsense.csv("measure dots")
    assert list(measured.columns[:3]) == ["file", "count", "total_area"]
    assert list(measured["count"]) == list(labels["numerosity"])

    loose = f"{TINY} --confound-threshold 0.2"
    drawn = numsense.csv(f"study whole --levels 3 {loose}")
    own = numsense.csv(f"study dots --target Numerosity --confounds size,spacing {loose}")
    pd.testing.assert_frame_equal(own, drawn)

    Path("dots/labels.csv").rename("elsewhere.csv")
    line = f"study dots --labels elsewhere.csv --confounds size,spacing {loose}"
    pd.testing.assert_frame_equal(numsense.csv(line), drawn)


def test_a_blank_frame_stops_a_study_unless_it_is_left_out_by_name(numsense):
    numsense("stimuli whole --levels 3 --out dots")
    Image.new("L", (50, 50)).save("dots/whole_0007.png")
    assert "whole_0007.png is a blank frame" in numsense.exit_of(f"study dots {TINY}")
    numsense(f"study dots {TINY} --skip-problems")
    assert "Left out: whole_0007.png" in numsense.stderr


def test_a_saved_study_prints_the_same_from_an_empty_cache(numsense, monkeypatch, tmp_path):
    printed = numsense(f"study whole {TINY} --save a.numsense --report a.html --units a.parquet")
    assert "numsense study whole --network tiny" in Path("a.html").read_text()
    assert set(pd.read_parquet("a.parquet")["layer"]) == {"conv1", "conv2", "conv3"}
    monkeypatch.setenv("NUMSENSE_CACHE", str(tmp_path / "elsewhere"))
    assert numsense("open a.numsense").splitlines()[1:] == printed.splitlines()[1:]


@pytest.mark.parametrize(
    ("experiment", "tests"),
    [
        (1, ["varied-sizes"]),
        (2, ["triangles", "squares", "pentagons"]),
        (3, ["swapped-colours"]),
        (4, ["hollow"]),
        (5, ["scaled-up", "scaled-down"]),
    ],
)
def test_counting_prints_a_distribution_for_each_count(numsense, experiment, tests):
    quick = "--images 48 --epochs 1 --test-images 3"
    table = numsense.csv(f"counting --experiment {experiment} {quick}")
    assert list(table.columns[:4]) == ["test_set", "n", "perceived", "probability"]
    assert list(table["test_set"].unique()) == ["baseline", *tests]
    assert np.allclose(table.groupby(["test_set", "n"])["probability"].sum(), 1)


def test_the_comparison_prints_its_pair_tables_and_saves_its_classifier(numsense):
    printed = numsense("counting --experiment 6 --epochs 1 --test-images 2 --save a.safetensors")
    assert all(word in printed for word in ("Weber fraction", "Published", "triangles", "hollow"))
    assert "trained to compare circles" in numsense("open a.safetensors")


@pytest.mark.parametrize(
    ("line", "column"),
    [
        ("side-by-side ratio --factors 1-8", "ratio_units"),
        ("whole population --layers conv2", "preferred"),
        ("whole replication --against 'whole --shape triangle'", "again"),
        ("whole stability --seeds 2", "images"),
        ("lines readout --against circles", "transfer"),
        ("whole comparison", "ratio"),
        ("lines ablation --silence conv2", "silenced"),
    ],
)
def test_each_control_gives_its_table(numsense, line, column):
    values = numsense.csv(f"control {line} --network tiny")[column]
    assert values.count() == len(values) > 0


def test_a_sweep_reports_a_failed_cell_and_keeps_the_rest(numsense):
    line = "sweep --networks tiny --stimuli whole,nonsense --seeds 0-1 --permutations 19"
    assert "2 of 4 cells failed" in numsense.exit_of(line)
    assert numsense.stdout.count("conv3") == 2
    assert "There is no stimulus set 'nonsense'" in numsense.stderr


def test_the_cache_shows_its_limit_and_clearing_spares_a_classifier(numsense, classifier):
    numsense(f"study whole {TINY}")
    assert "0.00 GB of 2 GB" in numsense("cache --clear --limit 2")
    numsense(f"study whole --network {classifier.name} --sizes 1,2 --permutations 9")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("study wholes", "Choose from whole"),
        ("study whole --layers conv14", "conv1 to conv13"),
        ("study whole --shape blob", "Choose from circle"),
        ("study whole --colour black", "same colour"),
        ("study whole --threshold 2", "less than 1"),
        ("study whole --as-printed --threshold 0.2", "Give either"),
        ("study whole --sede 1", "Did you mean --seed?"),
        ("study whole --numerosities 1, 2", "follows no option"),
        ("study whole --repeats 10", "at most 442 images"),
        ("study whole --numerosities 1,300", "Lower the largest size"),
        ("study intermixed --values 0.333,1", "1/3, not 0.333"),
        ("study no/such/folder", "Check the path"),
        ("unit whole conv13:512:0:0", "channels 0 to 511"),
        ("control whole ratio --network tiny", "Choose a fraction format"),
        ("control lines ablation --network tiny", "--silence"),
        ('control whole replication --network tiny --against "whole \'"', "quot"),
        ("study whole --shape square --shape triangle", "given twice"),
        ("study whole --relu false", "--before-relu"),
        ("study whole --network vit-tiny-untrained --before-relu", "not activation functions"),
        ("control whole readout --against 'whole --network alexnet'", "give --network outside it"),
        ("control whole readout --threshold 0.2", "no effect on readout"),
        ("control whole stability --against lines", "no effect on stability"),
        ("control nasr population --network tiny --threshold 0.2", "the criterion here is anova"),
        ("responses whole conv13 --out r.csv", ".npz for NumPy"),
        ("responses whole conv1 --repeats 2 --out r.npz", "at most 155 images"),
        ("sweep --network tiny", "--networks"),
        ("control whole readout --permutations 99", "no effect on readout"),
        ("control lines conflict", "for fractions, use scaling"),
        ("control whole conflict --numerosities 1,2", "up to 3 or more"),
        ("control whole scaling", "or use conflict"),
        ("control lines scaling --factors 3", "several scales"),
        ("control whole nonesuch", "Choose from study, ratio"),
        ("study whole --criterion anova", "needs one confound"),
        ("study nasr --criterion anova --threshold 0.2", "--threshold has no effect"),
        ("study whole --anova-alpha 0.05", "give --criterion anova"),
        ("study whole --values 1/2,1", "no setting called 'values'"),
        ("study whole --skip-problems", "no setting called 'skip problems'"),
        ("study whole --layers", "expected one argument"),
        ("unit whole conv1:0:0:0 --layers conv1", "no option --layers here"),
        ("sweep --analysis readout --threshold 0.2", "no effect on readout"),
        ("sweep --seed 7", "--seeds"),
        ("counting --styles blobs", "choose one or more of"),
        ("open nothing.numsense", "Check the path"),
        ("cache --limit 0.1", "1 GB or more"),
    ],
)
def test_bad_input_names_its_cure(numsense, line, message):
    assert message in numsense.exit_of(line)
