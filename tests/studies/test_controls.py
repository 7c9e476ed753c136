import numpy as np
import pandas as pd
import pytest
from torch import nn

from numsense_core import (
    Lines,
    Study,
    Sweep,
    Thresholds,
    WholeNumbers,
    ablation,
    comparison,
    readout,
    replication,
    run_study,
    run_sweep,
    stability,
)
from numsense_core.analyses.ablation import Ablation
from numsense_core.analyses.comparison import compare
from numsense_core.networks.passes import Pass
from numsense_core.runtime.store import store
from numsense_core.sweeps.kept import earlier_run
from tests.planted import InkRatio, Oracle
from tests.reference import count_range


def test_replication_matches_set_overlap(study):
    loose = Thresholds(target=0.05, confound=0.1)
    first, second = (
        set(run_study(s, loose).units("conv3", selective_only=True).index) for s in study.split()
    )
    row = replication(*study.split(), loose).table.iloc[-1]
    assert (row.selective, row.again) == (len(first), len(first & second))
    assert row.share > row.chance


def test_stability_pools_the_seeds_images(study, plain_responses):
    by_seed, by_images = stability(study, seeds=2)
    assert by_seed["seed"].tolist() == [0, 0, 0, 1, 1, 1]
    assert by_images["proportion"][0] == by_seed["proportion"].iloc[2]
    pooled = np.vstack([plain_responses(each)["conv3"] for each in study.split()])
    labels = pd.concat([study.draw().labels] * 2)
    fewest, most = count_range(
        pooled, labels["numerosity"], [labels["size"], labels["spacing"]], 0.1, 0.05
    )
    assert fewest <= round(by_images["proportion"][1] * pooled.shape[1]) <= most


@pytest.fixture
def oracle():
    return Study(network=nn.Sequential(Oracle()), permutations=19)


def test_a_readout_finds_planted_units_and_transfers(oracle):
    table = readout(oracle, oracle.restyled(shape="square", seed=1)).table.set_index("source")
    assert table.loc["layer2", ["accuracy", "unseen_magnitudes", "transfer"]].min() > 0.97
    assert table.loc["pixels", "accuracy"] < 0.8
    assert comparison(oracle).incongruent > 0.97


def test_ablating_the_only_informative_units_destroys_the_readout(oracle):
    outcome = ablation(
        oracle, "layer1", picked_on=WholeNumbers(), thresholds=Thresholds(target=0.5)
    )
    assert (outcome.units, outcome.p) == (4, 0.05)
    assert outcome.silenced < 0.65 < 0.97 < min(outcome.intact, *outcome.random)


def test_an_ablation_survives_the_cache_being_cleared_under_it(study):
    job, cleared = Ablation(study=study.on(Lines()), silence="conv2", draws=2), []

    def clear_once(stage, done):
        if stage.startswith("Running the network with") and not cleared:
            cleared.append(store().clear())

    job.run(clear_once)
    assert cleared
    assert job.result().units > 0


def test_a_simulated_observers_weber_fraction_is_recovered(study):
    study = study.restyled(repeats=4)
    target = np.log2(study.draw().labels["numerosity"].to_numpy())
    found = compare(
        study,
        target + np.random.default_rng(0).normal(0, 0.4, 500),
        np.arange(500) % 5,
        title="",
        methods="",
        command="",
    )
    assert found.weber == pytest.approx(0.4, abs=0.04)
    assert found.weights[["size", "spacing"]].abs().max() < 0.1


def test_a_fraction_readout_is_compared_with_its_erased_twin():
    row = readout(Study(stimuli=Lines(), network=nn.Sequential(InkRatio()))).table.iloc[-1]
    assert row.accuracy > row.erased
    assert row.conflicting > 0.9
    assert row.p_erased < 0.05


def test_a_sweep_reports_a_failed_cell_and_skips_what_is_cached(monkeypatch):
    sweep = Sweep(
        networks="tiny", stimuli="whole,nonesuch", seeds="0-1", settings=[("permutations", "19")]
    )
    table = run_sweep(sweep)
    assert table["error"].dropna().str.contains("no stimulus set").tolist() == [True, True]
    assert table["proportion"].count() == 6
    monkeypatch.setattr(Pass, "over", None)
    assert run_sweep(sweep).equals(table)
    np.testing.assert_allclose(earlier_run(sweep).table["proportion"], table["proportion"])
