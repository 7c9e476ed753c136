import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import ndtr
from sklearn.linear_model import RidgeCV
from statsmodels.formula.api import ols

from numsense_core import Anova, Responses, run_study
from numsense_core.stats import decoding
from numsense_core.stats.choice import fit_choices
from numsense_core.stats.tiles import ArrayTiles
from numsense_core.stats.tuning import fit_gaussian
from tests.reference import NUMBER

NUMBERS, SETS, _ = np.indices((6, 3, 4)).reshape(3, -1)


def anova(responses):
    labelled = Responses(responses, {"n": NUMBERS, "set": SETS}, target="n", confounds="set")
    return run_study(labelled, Anova(), permutations=1).units("responses")["selective"]


def test_the_anova_criterion_agrees_with_statsmodels():
    rng = np.random.default_rng(0)
    effects = np.column_stack([NUMBERS, SETS, (NUMBERS - 2.5) * (SETS - 1)]) @ rng.uniform(
        0, 0.5, (3, 40)
    )
    responses, expected = effects + rng.normal(size=(72, 40)), []
    for y in responses.T:
        fit = ols("y ~ C(n) * C(s)", pd.DataFrame({"y": y, "n": NUMBERS, "s": SETS})).fit()
        number, kind, both = sm.stats.anova_lm(fit)["PR(>F)"].iloc[:3]
        expected.append(number < 0.01 < min(kind, both))
    assert 0 < sum(expected) < 40
    assert anova(responses).tolist() == expected


def test_the_anova_criterion_passes_one_noise_unit_in_a_hundred_and_planted_ones():
    noise = np.random.default_rng(0).normal(size=(72, 20_000))
    assert anova(noise).mean() == pytest.approx(0.009, abs=0.002)
    assert anova(noise + NUMBERS[:, None]).mean() == pytest.approx(0.98, abs=0.005)


def test_a_planted_gaussian_is_recovered_and_fits_best_on_its_own_axis():
    x = np.arange(2, 31, 2.0)
    y = np.exp(-0.5 * (np.log2(x / 8) / 0.7) ** 2)
    on_log = fit_gaussian(np.log2(x), y, 3)
    assert (on_log.width, on_log.r_squared) == pytest.approx((0.7, 1), abs=1e-4)
    assert fit_gaussian(x, y, 8).r_squared < 0.95
    assert fit_gaussian(x, np.random.default_rng(0).random(15), 8).r_squared < 0.5


def test_a_simulated_observers_weights_are_recovered_as_statsmodels_does():
    rng = np.random.default_rng(0)
    ratios = rng.normal(0, 0.5, (20_000, 3))
    right = rng.random(20_000) < ndtr(0.1 + ratios @ [1 / (np.sqrt(2) * 0.25), 0.4, 0])
    fit, theirs = fit_choices(ratios, right), sm.Probit(right, sm.add_constant(ratios)).fit(disp=0)
    np.testing.assert_allclose(fit.weights, theirs.params[1:], atol=1e-3)
    np.testing.assert_allclose(fit.right, theirs.predict(), atol=1e-3)
    assert fit.weber == pytest.approx(0.25, abs=0.01)


def test_choices_that_ignore_the_target_seldom_get_a_weber_fraction():
    rng = np.random.default_rng(0)
    fits = [fit_choices(rng.normal(size=(200, 1)), rng.random(200) < 0.7) for _ in range(200)]
    assert sum(np.isfinite(fit.weber) for fit in fits) <= 12
    assert all(np.isnan(fit.weber_bound) for fit in fits)


@pytest.mark.parametrize("trials", [20, 2000])
def test_faultless_choices_give_the_bound_at_which_they_are_one_chance_in_twenty(trials):
    ratios = np.resize([1.0, -1.0], (trials, 1))
    fit = fit_choices(ratios, ratios[:, 0] > 0)
    assert np.isnan([fit.weber, *fit.weights]).all()
    assert ndtr(1 / (np.sqrt(2) * fit.weber_bound)) ** trials == pytest.approx(0.05, rel=0.01)


def held_out(responses, target):
    fold = decoding.folds(target, 0)
    decoders = decoding.fit_decoders(
        ArrayTiles(responses, 125, 999), target, fold != np.arange(5)[:, None]
    )
    return np.array(
        [decoders[k](row[decoders[k].units]) for k, row in zip(fold, responses, strict=True)]
    )


def test_the_decoder_is_scikit_learns_ridge():
    rng = np.random.default_rng(0)
    responses = rng.normal(size=(125, 50)) + 0.3 * NUMBER[:, None] * rng.normal(size=50)
    (decoder,) = decoding.fit_decoders(
        ArrayTiles(responses, 125), NUMBER * 1.0, np.ones((1, 125), bool)
    )
    scaled = (responses - responses.mean(0)) / responses.std(0)
    expected = RidgeCV(alphas=50 * decoding.PENALTIES).fit(scaled, NUMBER).predict(scaled)
    np.testing.assert_allclose(decoder(responses[:, decoder.units]), expected, atol=1e-8)


def test_shuffled_labels_decode_at_chance_however_many_units_there_are_to_choose_from():
    rng = np.random.default_rng(0)
    responses = rng.normal(size=(125, 30_000))
    responses[:, :300] += NUMBER[:, None]
    shuffled = rng.permutation(NUMBER) * 1.0
    assert np.corrcoef(held_out(responses, NUMBER * 1.0), NUMBER)[0, 1] > 0.98
    assert abs(np.corrcoef(held_out(responses, shuffled), shuffled)[0, 1]) < 0.25


def test_units_that_each_fire_seldom_are_read_out_by_their_sum():
    rng = np.random.default_rng(0)
    responses = rng.random((125, 30_000)) < 0.004 * NUMBER[:, None]
    assert np.corrcoef(held_out(responses, np.log2(NUMBER)), NUMBER)[0, 1] > 0.5
