"""Where a number would mislead, there is the right one, a bound, or a refusal with its reason."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

from numsense_core import (
    InputError,
    Lines,
    Study,
    Sweep,
    WholeNumbers,
    comparison,
    import_stimuli,
    open_file,
    readout,
    replication,
    report,
    run_study,
    run_sweep,
    save_study,
    unit_responses,
)
from numsense_core.analyses.ablation import Ablation
from numsense_core.analyses.ratio import ratio_finding
from numsense_core.analyses.readout import finding as readout_finding
from numsense_core.stats.inference import PermutationResult
from numsense_core.stimuli.presenting import write_folder
from numsense_core.studies import estimate
from tests.planted import Oracle
from tests.reading import so_far


class Scaled(nn.Module):
    """Multiplies the responses to images with much ink."""

    def __init__(self, factor, ink=0):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.factor, self.ink = nn.Conv2d(3, 16, 64, 16), factor, ink

    def forward(self, x):
        return (self.first(x) * (self.factor if (x > 0).sum() >= self.ink else 1)).relu()


@pytest.mark.parametrize("factor", [float("nan"), float("inf"), 1e35])
@pytest.mark.parametrize("ink", [0, 2000])
def test_a_network_that_gives_no_numbers_is_refused(factor, ink):
    study = Study(network=Scaled(factor, ink), permutations=9)
    for analysis in (run_study, readout):
        with pytest.raises(InputError, match=r"responds with (nan|inf|\S+e\+35) in conv1"):
            analysis(study)
    if np.isnan(factor):
        with pytest.raises(InputError, match="responds with nan"):
            unit_responses(study, "conv1:0:7:7")


@pytest.mark.parametrize("factor", [2.0**66, 2.0**-80])
def test_the_scale_of_a_network_s_responses_changes_nothing(factor):
    usual, scaled = (Study(network=Scaled(f), permutations=19) for f in (1, factor))
    pd.testing.assert_frame_equal(run_study(scaled).table, run_study(usual).table)
    assert run_study(usual).table["selective"][0] > 0
    pd.testing.assert_frame_equal(readout(scaled).table, readout(usual).table, atol=1e-3)


def test_other_stimuli_never_share_the_study_s_layouts(study, numsense):
    red, fresh = study.restyled(colour="red"), study.restyled(colour="red", seed=1)
    table = readout(study, red).table
    assert table.equals(readout(study, fresh).table)
    assert table.set_index("source")["transfer"]["pixels"] < 0.8
    assert replication(study, red).table.equals(replication(study, fresh).table)
    printed = numsense.csv("control whole readout --network tiny --against 'whole --colour red'")
    pd.testing.assert_frame_equal(printed, table)
    assert "take seed 1" in numsense.stderr


def test_ablation_picks_no_units_on_the_images_that_test_them(study):
    assert Ablation(study=study, silence="conv2").picking.stimuli == WholeNumbers(seed=1)
    assert Ablation(study=study.on(Lines()), silence="conv2").picking.stimuli == WholeNumbers()


def test_a_readout_without_errors_has_a_bound_and_no_weber_fraction():
    design = WholeNumbers(numerosities="1,4,16", sizes="0.2,0.4", spacings="0.5,1")
    found = comparison(Study(stimuli=design, network=nn.Sequential(Oracle())))
    assert (found.curve["accuracy"] == 1).all()
    assert np.isnan([found.weber, *found.weights]).all()
    assert "is under 0." in found.finding
    assert 0.3 < found.weber_bound < 1


def test_a_dead_layer_has_no_weber_fraction_and_its_readout_says_how_bad_it_is():
    study = Study(network=Scaled(0))
    found = comparison(study)
    assert np.isnan(found.weber)
    assert found.curve["fit"].isna().all()
    assert "there is no Weber fraction" in found.finding
    assert "no better than guessing the mean" in found.finding


def test_a_readout_worse_than_the_mean_says_so():
    sources = {"source": ["pixels", "image statistics", "conv1"], "accuracy": 0.6}
    assert "held-out R² = -0.92" in readout_finding(pd.DataFrame(sources | {"r_squared": -0.92}))
    assert "R²" not in readout_finding(pd.DataFrame(sources | {"r_squared": 0.5}))


def test_a_failed_control_is_called_a_failure_with_its_own_odds():
    failed = PermutationResult(50, np.zeros(3000), 1000)
    sentence = ratio_finding("conv1", failed, erased=True)
    assert "the control has failed" in sentence
    assert "1 run in 3,001" in sentence
    assert "false alarm" not in sentence


def test_labels_without_a_valid_test_get_proportions_and_the_reason(study, tmp_path, numsense):
    write_folder(WholeNumbers(levels=2).draw(), tmp_path / "dots")
    own = import_stimuli(tmp_path / "dots", "numerosity", "hull,total_area")
    results = run_study(study.on(own))
    assert results.table["proportion"].notna().all()
    assert results.table[["null_median", "p", "p_adjusted"]].isna().all(axis=None)
    printed = numsense(f"study {tmp_path / 'dots'} --confounds hull,total_area --network tiny")
    save_study(results, tmp_path / "a.numsense")
    settings = [*own.options().items(), ("permutations", "9")]
    swept = run_sweep(Sweep(networks="tiny", stimuli="own", settings=settings))
    texts = [report(results), repr(so_far(open_file(tmp_path / "a.numsense"))), printed]
    assert all("There is no p. 20 stimuli are too few" in t for t in [*texts, swept["error"][2]])
    assert "Clopper" not in texts[0]
    assert swept["proportion"].equals(results.table["proportion"])


def test_the_estimate_of_an_ablation_follows_the_work_that_it_does():
    """With conv1 silenced, each of the 21 conditions is nearly a whole pass, and training the
    readout takes one more."""
    job = Ablation(study=Study(stimuli=Lines()), silence="conv1")
    estimate.note_pace(125 * job.study.model.architecture.multiplications, seconds=17)
    assert estimate.seconds_for(job.steps()) == pytest.approx((21 + 1) * 17, rel=0.05)
    assert estimate.seconds_for(job.replace(silence="conv12").steps()) < 4 * 17 + estimate.START
