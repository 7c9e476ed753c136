import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

import numsense_core as ns
from numsense_core.analyses.decoders import Transfer
from numsense_core.analyses.people.illusion import IllusionTest
from numsense_core.stimuli.catalogue import ILLUSIONS
from tests.planted import DotCounter


def versions(design):
    measured = design.draw().measured.set_index("pair")
    return (measured[measured["version"] == each] for each in ("control", "illusion"))


@pytest.mark.parametrize("name", ILLUSIONS)
@given(strength=st.floats(0, 1), seed=st.integers(0, 999), most=st.integers(9, 32))
def test_twins_match_in_everything_but_the_illusion(name, strength, seed, most):
    design = ILLUSIONS[name](strength=strength, seed=seed, numbers=(8, most), repeats=2)
    control, illusion = versions(design)
    np.testing.assert_allclose(illusion["total_area"], control["total_area"], rtol=0.015)
    stretch = 2**strength if name == "field-size" else 1
    slack = {"field-size": 0.2, "coherence": 0.25}.get(name, 0.03)
    np.testing.assert_allclose(illusion["hull"], stretch * control["hull"], rtol=slack)
    joins = (strength * (control["numerosity"] // 2) + 0.5).astype(int) * (name == "connectedness")
    assert control["count"].tolist() == (control["numerosity"] + joins).tolist()
    assert illusion["count"].tolist() == (control["numerosity"] - joins).tolist()


@pytest.mark.parametrize("name", ILLUSIONS)
def test_without_strength_an_illusory_array_is_its_control(name):
    stimuli = ILLUSIONS[name](strength=0, repeats=2).draw()
    assert np.array_equal(stimuli[0], stimuli[2])
    assert not np.array_equal(stimuli[0], stimuli[1])


@pytest.mark.parametrize(("design", "sign"), [(ns.Regularity, 1), (ns.Clustering, -1)])
def test_strength_moves_the_dots_apart_or_together(design, sign):
    def nearest(strength):
        stimuli = design(strength=strength).draw()
        scenes = np.array(stimuli.scenes)[stimuli.labels["version"] == "illusion"]
        dots = (scene.groups[0].centres for scene in scenes)
        return np.mean([KDTree(each).query(each, 2)[0][:, 1].mean() for each in dots])

    assert (sign * np.diff([nearest(strength) for strength in (0, 0.6, 1)]) > 1).all()


@pytest.mark.parametrize("name", ILLUSIONS)
def test_an_exact_counter_of_the_dots_has_no_illusion(name):
    found = ns.illusion(ns.Study(stimuli=name, network=DotCounter()))
    assert found.table[["bias", "low", "high"]].abs().max().max() < 1e-3
    assert found.verdict == "fails"


@pytest.mark.parametrize(("strength", "bias"), [(1, -0.2), (0.5, -0.1)])
def test_a_planted_bias_is_recovered(strength, bias):
    found = ns.illusion(
        ns.Study(stimuli=ns.Connectedness(strength=strength), network=DotCounter(0.4))
    )
    assert found.table["bias"].iloc[-1] == pytest.approx(bias, abs=0.002)
    assert found.passed
    assert "People see fewer too" in found.finding


def test_a_model_that_only_measures_brightness_has_none():
    from torch import nn

    brightness = nn.Sequential(nn.AvgPool2d(224), nn.Flatten(), nn.Softplus())
    for name in ILLUSIONS:
        found = ns.illusion(ns.Study(stimuli=name, network=brightness))
        assert abs(found.table["bias"].iloc[-1]) < 0.03, name


def test_estimates_of_unrecorded_images_are_those_of_recorded_ones(study):
    (step,) = IllusionTest(study=study.on(ns.Clustering(repeats=2))).steps()
    for decoders, estimates in zip(step.needs(), step.get()["estimates"], strict=True):
        recorded = Transfer(step.source, decoders.input, decoders).get()["estimates"]
        np.testing.assert_allclose(estimates.mean(0), recorded, atol=1e-4)


def test_other_stimuli_are_sent_to_the_illusions(study):
    with pytest.raises(ns.InputError, match="Choose from connectedness, regularity"):
        ns.illusion(study)
