"""Models whose abilities are known, on the tests that should tell them apart."""

import numpy as np
import pandas as pd
import pytest

import numsense_core as ns
from numsense_core.analyses.conflict import Conflict
from numsense_core.analyses.ladder import Ladder
from numsense_core.networks.families.references import Reference
from numsense_core.networks.passes import Pass
from numsense_core.stimuli.catalogue import FRACTION_FORMATS
from numsense_core.stimuli.conflict import CONDITIONS, PAIRS, ConflictPairs
from numsense_core.stimuli.measure import measure_scene
from numsense_core.stimuli.presenting import write_folder
from tests.reading import so_far


def verdicts(network, stimuli="whole"):
    study = ns.Study(network=network, stimuli=stimuli, permutations=99)
    return ns.ladder(study).table["verdict"].tolist()


def test_a_blur_climbs_two_rungs_and_the_counter_three():
    assert verdicts("blur") == verdicts("edges") == ["passes", "passes", "fails"]
    assert verdicts("counter") == ["passes"] * 3


@pytest.mark.parametrize("sizes", ["0.05,0.1", "0.2,1", "1,2"])
def test_fourier_bands_that_suit_the_dots_size_do_not_pass(sizes):
    assert ns.conflict(ns.Study(network="fourier").restyled(sizes=sizes)).verdict == "fails"


def test_where_no_count_could_beat_the_shuffles_the_counter_does_not_fail():
    found = ns.ladder(ns.Study(network="counter", permutations=99).restyled(levels=3))
    assert found.table["verdict"].tolist()[1:] == ["too few to tell", "passes"]
    assert "No count could have passed" in found.table["finding"][1]


def test_imported_fractions_are_not_put_to_a_test_that_subtraction_passes(tmp_path):
    write_folder(ns.Lines().draw(), tmp_path / "lines")
    own = ns.import_stimuli(tmp_path / "lines", "value", "denominator")
    third = ns.ladder(ns.Study(stimuli=own, network="subtractor", permutations=99)).table.iloc[2]
    assert third.verdict == "too few to tell"
    assert "value does not follow the items" in third.finding


def test_on_nasr_s_set_too_only_the_counter_passes():
    found = [ns.conflict(ns.Study(stimuli="nasr", network=name)) for name in ("blur", "counter")]
    assert [(each.passed, each.verdict) for each in found] == [(False, "fails"), (True, "passes")]


@pytest.mark.parametrize("name", FRACTION_FORMATS)
def test_subtraction_has_ratio_units_and_only_division_passes_scaling(name):
    subtracting, dividing = (ns.Study(stimuli=name, network=n) for n in ("subtractor", "divider"))
    failed = ns.scaling(subtracting)
    assert (failed.verdict, failed.table["units"].min() > 50) == ("fails", True)
    assert failed.table["exponent"].max() > 0.75
    assert ns.scaling(dividing).passed


@pytest.mark.parametrize(
    "like",
    [
        ns.WholeNumbers(),
        ns.WholeNumbers(numerosities="0,4,8,16", shape="triangle", outline=True),
        ns.Nasr().as_dots(),
    ],
    ids=lambda like: like.label,
)
def test_each_pair_s_measured_cues_conflict_as_stated(like):
    for name, condition in CONDITIONS.items():
        for index in range(8):
            *scenes, holds = ConflictPairs(like=like).pair(name, index)
            fewer, more = map(measure_scene, scenes)
            assert holds
            assert fewer["count"] < more["count"]
            assert all(more[cue] < fewer[cue] for cue in condition.less)


@pytest.mark.parametrize("limits", [(0.1, 0.05), (0.15, 1), (0.083, 0.07)])
def test_conflict_equals_a_plain_sum_of_the_selected_units(study, plain_responses, limits):
    thresholds = ns.Thresholds(target=limits[0], confound=limits[1])
    units = ns.run_study(study, thresholds).units("conv2", selective_only=True).index
    responses = plain_responses(study)["conv2"][:, units].astype(float)
    slopes = np.polyfit(np.log(study.draw().labels["numerosity"]), responses, 1)[0]
    network, layer = study.load(), study.layer("conv2")
    shown = [network.responses(image, [layer])["conv2"][units] for image in ConflictPairs().draw()]
    signal = np.array(shown) @ (np.sign(slopes) / responses.std(0))
    expected = ((1 + np.sign(signal[1::2] - signal[::2])) / 2).reshape(4, PAIRS).mean(1)

    table = ns.conflict(study, thresholds).table.query("layer == 'conv2'")
    assert table["accuracy"].to_numpy() == pytest.approx(expected, abs=0.011)
    assert set(table["units"]) == {len(units)}
    assert (table["high"] - table["low"]).max() < 0.21


def test_the_second_rung_equals_the_public_test_of_the_picked_units(study, plain_responses):
    thresholds, fresh = ns.Thresholds(target=0.075, confound=0.1), study.split()[1]
    units = ns.run_study(study, thresholds).units("conv3", selective_only=True).index
    labels = fresh.draw().labels
    expected = ns.permutation_test(
        plain_responses(fresh)["conv3"][:, units],
        labels["numerosity"],
        labels[["size", "spacing"]],
        threshold=0.075,
        confound_threshold=0.1,
        permutations=99,
        seed=1,
    )
    ns.ladder(study)
    (step,) = Ladder(study=study)._second_step()
    found = step.test(thresholds)
    assert (found.units, found.observed) == (len(units), expected.observed)
    assert np.abs(found.null - expected.null).max() <= 1


def test_every_rung_follows_the_sliders_without_another_pass(study, monkeypatch):
    before = ns.ladder(study).table["finding"]
    monkeypatch.setattr(Pass, "over", None)
    assert (ns.ladder(study, ns.Thresholds(target=0.15)).table["finding"] != before).all()


def test_a_study_claims_the_first_rung_and_its_report_whichever_are_known(study, numsense):
    printed = numsense("study whole --network tiny --permutations 99")
    assert "first rung of three" in printed
    assert ns.report(so_far(study)).count("not tested yet") == 2
    assert "3. Not explained by simple cues: " in numsense(printed.rpartition("rest: ")[2])
    assert numsense("study whole --network tiny --permutations 99") == printed
    assert "not tested yet" not in ns.report(so_far(study))
    assert "which cannot count" in str(so_far(study).charts["proportions"].to_dict())


def test_an_imported_set_is_tested_on_the_pairs_that_its_other_half_holds(tmp_path):
    def own(name, design):
        write_folder(design.draw(), tmp_path / name)
        return ns.import_stimuli(tmp_path / name, "numerosity", "size,spacing")

    wide = own(
        "wide", ns.WholeNumbers(numerosities="4-8", sizes="0.05,3", spacings="0.1,1", repeats=2)
    )
    assert ns.conflict(ns.Study(stimuli=wide, network="counter")).passed
    assert not ns.conflict(ns.Study(stimuli=wide, network="blur"), ns.Thresholds(confound=1)).passed
    held_out = Conflict(study=ns.Study(stimuli=wide)).shown.draw().pixels
    assert not held_out & wide.split()[0].draw().pixels

    narrow = own("narrow", ns.WholeNumbers(sizes="0.9,1", spacings="0.9,1"))
    found = ns.conflict(ns.Study(stimuli=narrow, network="counter"))
    assert (found.passed, found.verdict) == (False, "too few to tell")


def test_no_selective_unit_is_too_few_to_tell():
    found = ns.conflict(ns.Study(network="blur"), ns.Thresholds(target=0.5))
    assert (found.verdict, found.table["accuracy"].count()) == ("too few to tell", 0)


def test_the_counter_s_units_are_of_the_kinds_that_they_were_built_as():
    found = ns.unit_kinds(ns.Study(network="counter"))
    assert set(found.units["kind"][:32]) == {"rising"}
    assert set(found.units["kind"][32:64]) == {"falling"}
    inside = ns.run_study(network="counter").units("counter")["preferred"].isin([2, 3, 4])
    assert inside.any()
    assert (found.units["kind"] == "tuned").equals(inside.rename("kind"))
    assert set(found.units["nearest"]) == {"number"}
    measured = ns.unit_kinds(ns.Study(network="counter", stimuli="nasr"))
    assert set(measured.units["nearest"]) == {"number"}
    blur = ns.unit_kinds(ns.Study(network="blur"), thresholds=ns.Thresholds(confound=1))
    assert (blur.units["nearest"] == "number").mean() < 0.5
    assert blur.table.set_index("kind")["share"]["tuned"] < 0.05


@pytest.mark.parametrize("name", Reference.offered())
def test_a_reference_model_says_what_it_knows_and_ignores_which_colour_is_the_ink(name, numsense):
    study = ns.Study(network=name, permutations=9).restyled(levels=2)
    assert "is a reference model. It knows" in numsense(ns.run_study(study).command)
    swapped = study.restyled(colour="black", background="white")
    first, second = (np.asarray(ns.responses(each, name)) for each in (study, swapped))
    assert np.abs(first - second).max() < 0.02 * np.abs(first).max()
    assert "no weights to change" in numsense.exit_of(f"study whole --network {name}-untrained")


def test_a_measured_cue_can_join_a_built_in_set_s_confounds(study, plain_responses, tmp_path):
    result = ns.run_study(study, cues="Total_area")
    measured = study.draw().measured
    confounds = measured[["size", "spacing", "total_area"]]
    responses = plain_responses(study)["conv3"]
    expected = ns.permutation_test(responses, measured["numerosity"], confounds, permutations=99)
    assert result.table["selective"].iloc[-1] == expected.observed
    assert result.refusal == expected.refusal
    assert "under 0.05 for size, spacing and total area" in result.methods
    result.save(tmp_path / "a.numsense")
    opened = ns.run_study(ns.open_file(tmp_path / "a.numsense"))
    pd.testing.assert_frame_equal(opened.units("conv3"), result.units("conv3"))
    with pytest.raises(ns.InputError, match="no cue 'ink_ratio' here"):
        ns.run_study(study, cues="ink_ratio")


def test_zero_items_are_drawn_studied_exported_and_imported(tmp_path):
    study = ns.Study(network="counter", permutations=99).restyled(numerosities="0-4")
    assert not study.draw()[0].any()
    assert study.draw().measured["count"].equals(study.draw().labels["numerosity"])
    assert ns.ladder(study).passed
    assert 0 in set(ns.population(study).curves["preferred"])
    write_folder(study.draw(), tmp_path / "dots")
    own = study.on(ns.import_stimuli(tmp_path / "dots", "numerosity", "size,spacing"))
    assert ns.run_study(own).table.equals(ns.run_study(study).table)
    assert len(ns.replication(own).table) == 1


def test_the_share_of_varying_units_has_its_own_denominator(study):
    result = ns.run_study(study)
    units = result.units("conv1")
    assert result.of_varying["proportion"][0] == pytest.approx(units["selective"].mean())
    assert result.of_varying["proportion"][0] > result.table["proportion"][0]
