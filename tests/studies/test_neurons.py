import numpy as np
import pytest

from numsense_core import Nasr, Thresholds, population, run_study, unit_responses
from numsense_core.networks.unit import Unit
from numsense_core.neurons import browsing
from numsense_core.neurons.probe import next_dial, probe
from numsense_core.neurons.profile import Profile
from numsense_core.stimuli.catalogue import plain_designs
from tests.reference import r_squared


def test_responses_equal_a_plain_pass_before_and_after_the_study_is_cached(study, plain_responses):
    expected, unit = plain_responses(study)["conv3"], Unit(study.layer("conv3"), 2, 6, 8)
    cold = unit_responses(study, "conv3:2:6:8")
    run_study(study)
    for found in (cold, unit_responses(study, unit)):
        np.testing.assert_allclose(found, expected.reshape(125, 14, 14, 8)[:, 6, 8, 2], atol=1e-5)


def test_the_verdict_agrees_with_the_study(study):
    results, rng = run_study(study), np.random.default_rng(0)

    def profile(unit):
        return Profile(study, unit, unit_responses(study, unit), Thresholds())

    ranked = browsing.ranked(results, "conv3")
    assert (
        len(ranked)
        == results.table.selective.iloc[-1]
        == browsing.places(ranked, study.layer("conv3"))["units"].sum()
    )
    best = profile(Unit.numbered(study.layer("conv3"), ranked.index[0]))
    assert best.verdict.startswith("Selective")
    assert best.sensitivities.r2[0] == pytest.approx(
        r_squared(best.responses[:, None], best.table["numerosity"])[0], abs=1e-5
    )
    assert best.explained == pytest.approx(ranked["r2_numerosity"].max(), abs=1e-5)
    assert profile(browsing.random_unit(results, "conv3", rng, selective=False)).verdict.startswith(
        "Not selective"
    )
    assert "never varies" in profile(Unit(study.layer("conv1"), 0, 0, 0)).verdict


@pytest.mark.parametrize("design", plain_designs())
def test_the_probe_draws_the_study_s_own_stimuli_and_answers_as_the_network_does(study, design):
    study, unit = study.replace(stimuli=design), Unit(study.layer("conv3"), 1, 7, 7)
    stimuli, chosen = study.draw(), {}
    while dial := next_dial(study.stimuli, chosen):
        chosen[dial.name] = stimuli.labels[dial.name].iloc[-1]
    if design in ("whole", "wide"):
        chosen |= {"size": 1, "spacing": 1}
    image, point = probe(study, unit, chosen, arrangement=len(stimuli) - 1)
    assert np.abs(image.astype(int) - stimuli[len(stimuli) - 1]).max() <= 1
    expected = study.load().responses(image, [unit.layer])["conv3"][unit.number]
    assert point["response"] == pytest.approx(expected, abs=1e-5)


def test_the_probe_offers_only_spacings_that_fit_the_image(study):
    def widest(count):
        return next_dial(study.stimuli, {"numerosity": count, "size": 1}).options[-1]

    assert [widest(count) for count in (5, 10, 30)] == [1, 0.45, 0.15]


def test_a_tied_unit_has_the_preference_that_the_study_lists(study):
    unit = Unit.numbered(
        study.layer("conv3"),
        (units := run_study(study).units("conv3", selective_only=True)).index[0],
    )
    profile = Profile(study, unit, np.arange(125) % 2, Thresholds())
    assert profile.verdict.endswith(f"responds most to {units['preferred'].iloc[0]:g}.")


def test_population_curves_come_from_fresh_images(study, plain_responses):
    found = population(study, "conv3")
    picked = run_study(study).units("conv3", selective_only=True)
    fresh, group = plain_responses(study.split()[1])["conv3"], picked["preferred"].mode()[0]
    means = fresh.reshape(5, 25, -1).mean(1)[:, picked.index[picked["preferred"] == group]]
    means = means[:, np.ptp(means, axis=0) > 0]
    curve = ((means - means.min(0)) / np.ptp(means, axis=0)).mean(1)
    np.testing.assert_allclose(
        found.curves.query("preferred == @group")["response"],
        (curve - curve.min()) / np.ptp(curve),
        atol=1e-3,
    )
    assert found.preferences["units"].sum() == len(picked)


def test_nasrs_design_picks_units_by_anova(study):
    found = population(study.on(Nasr(repeats=3)), "conv3")
    assert len(found.preferences) == 16
    assert set(found.fits["scale"]) == {"linear", "log"}
    assert "log axis" in found.finding
