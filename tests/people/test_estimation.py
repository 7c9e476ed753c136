"""Weber's law, biases and the intervals of Weber fractions, on observers whose truth is known."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit
from scipy.special import ndtr
from scipy.stats import quantile_test

import numsense_core as ns
from numsense_core.analyses.pairs import pairs
from numsense_core.stats.choice import fit_choices
from numsense_core.stats.estimation import bias_verdict, fit_bias, fit_precision
from numsense_core.stats.inference import median_interval

NUMBERS = np.array(ns.Wide().numerosities, float)
SHOWN = np.array([12, 16, 20, 24])


def observer(power, rng, images=25, spread=0.12):
    """Its estimates scatter with this power of the number."""
    return [n + spread * 6 * (n / 6) ** power * rng.normal(size=images) for n in NUMBERS]


@pytest.mark.parametrize(("power", "verdict"), [(1, "passes"), (0.5, "fails"), (0, "fails")])
def test_the_growth_of_the_spread_is_recovered(power, verdict):
    fits = [fit_precision(NUMBERS, observer(power, np.random.default_rng(s))) for s in range(40)]
    assert np.mean([fit.exponent[0] for fit in fits]) == pytest.approx(power, abs=0.06)
    assert sum(fit.exponent[1] <= power <= fit.exponent[2] for fit in fits) >= 30
    assert sum(fit.verdict == verdict for fit in fits) >= 38


def test_the_exponent_is_the_one_that_scipy_fits():
    estimates = observer(0.7, np.random.default_rng(0), images=400)
    means, variances = (np.array(list(map(f, estimates))) for f in (np.mean, np.var))
    noticeable = np.diff(NUMBERS) * np.sqrt((variances[1:] + variances[:-1]) / 2) / np.diff(means)
    middles = (NUMBERS[1:] + NUMBERS[:-1]) / 2
    (power, _), _ = curve_fit(lambda x, p, c: p * x + c, np.log(middles), np.log(noticeable))
    assert fit_precision(NUMBERS, estimates).exponent[0] == pytest.approx(power, abs=0.04)


def test_estimates_on_a_log_scale_do_not_build_the_law_in():
    estimates = observer(0, np.random.default_rng(0), spread=0.03)
    assert fit_precision(NUMBERS, list(map(np.log, estimates))).exponent[0] < 0.15


def test_the_weber_fraction_s_interval_covers_it():
    rng = np.random.default_rng(0)
    fits = [
        fit_precision(NUMBERS, rng.normal(np.log2(NUMBERS), 0.2, (25, 10)).T) for _ in range(100)
    ]
    assert sum(fit.weber[1] <= 0.2 <= fit.weber[2] for fit in fits) >= 88


@pytest.mark.parametrize("floor", [-np.inf, 1.5], ids=["dense", "sparse"])
def test_noise_seldom_has_a_weber_fraction(floor):
    rng = np.random.default_rng(0)
    fits = [fit_precision(NUMBERS, rng.normal(size=(10, 25)).clip(floor)) for _ in range(100)]
    assert sum(np.isfinite(fit.weber[0]) for fit in fits) <= 8
    assert not any(fit.verdict == "passes" for fit in fits)


@pytest.mark.parametrize(("code", "passes"), [(np.log, True), (lambda n: n / 8, False)])
def test_units_with_a_log_code_obey_the_law_and_those_with_a_linear_code_do_not(code, passes):
    number = np.repeat(NUMBERS, 40)
    units = code(number)[:, None] + np.random.default_rng(0).normal(size=(400, 50))
    found = ns.perceived_number(ns.Responses(units, {"numerosity": number}))
    assert found.passed is passes
    assert found.weber_low < found.weber < found.weber_high
    assert found.finding.startswith("For numerosity from 1 to 32, after training on 320 images")


def test_a_counter_is_exact_and_so_does_not_obey_it():
    found = ns.perceived_number(ns.Study(stimuli=ns.Wide(levels=3), network="counter"))
    np.testing.assert_allclose(found.table["estimate"], NUMBERS, rtol=0.02)
    assert not found.passed
    assert "is exact" in found.finding


def twins(bias, rng, gain=0.6, uneven=0, training=0.0):
    """Five readouts, each of which has an error of its own for illusory arrays."""
    logs = np.log2(SHOWN[:, None, None] * [[1], [1 + bias]])
    noise = 0.08 * (SHOWN[:, None, None] / 18) ** uneven * rng.normal(size=(4, 2, 8))
    folds = training * np.sqrt(5) * rng.normal(size=5)
    left_out = (folds.sum() - folds) / 4
    return gain * logs + noise + left_out[:, None, None, None] * np.array([[0], [1]])


@pytest.mark.parametrize("bias", [0, 0.2, -0.15])
@pytest.mark.parametrize("kind", [{}, {"uneven": 2}, {"training": 0.04}], ids=str)
def test_a_bias_is_recovered_whatever_the_readout_s_gain_and_its_interval_covers_it(bias, kind):
    rng = np.random.default_rng(0)
    fits = np.array([fit_bias(SHOWN, twins(bias, rng, **kind)) for _ in range(400)])
    assert np.median(fits[:, 0]) == pytest.approx(bias, abs=0.01)
    assert 0.92 <= np.mean((fits[:, 1] <= bias) & (bias <= fits[:, 2])) <= 0.99


def test_the_bias_is_the_ratio_of_two_regression_coefficients():
    estimates = twins(0.1, np.random.default_rng(0))
    controls, illusions = estimates[0, :, 0].ravel(), estimates[0, :, 1].ravel()
    gain = sm.OLS(controls, sm.add_constant(np.log2(SHOWN).repeat(8))).fit().params[1]
    expected = 2 ** (np.mean(illusions - controls) / gain) - 1
    assert fit_bias(SHOWN, estimates)[0] == pytest.approx(expected, abs=1e-5)


def test_estimates_that_ignore_number_seldom_have_a_bias():
    rng = np.random.default_rng(0)
    fits = [fit_bias(SHOWN, twins(0.3, rng, gain=0)) for _ in range(200)]
    assert sum(np.isfinite(fit[0]) for fit in fits) <= 12


@given(st.floats(0.1, 10), st.floats(-5, 5), st.integers(0, 99))
def test_a_bias_ignores_the_scale_of_the_estimates(factor, offset, seed):
    estimates = twins(0.1, np.random.default_rng(seed))
    expected = pytest.approx(fit_bias(SHOWN, estimates), abs=1e-5)
    assert fit_bias(SHOWN, factor * estimates + offset) == expected


@pytest.mark.parametrize(
    ("bias", "verdict"),
    [
        ((-0.2, -0.3, -0.1), "passes"),
        ((0.2, 0.1, 0.3), "fails"),
        ((-0.02, -0.03, -0.01), "fails"),
        ((-0.05, -0.2, 0.1), "too few to tell"),
        ((np.nan,) * 3, "too few to tell"),
    ],
)
def test_verdicts_on_an_illusion_in_which_people_see_fewer(bias, verdict):
    assert bias_verdict(bias, -1) == verdict


def test_the_weights_errors_are_those_of_statsmodels():
    rng = np.random.default_rng(0)
    ratios = rng.normal(size=(300, 3))
    right = rng.random(300) < ndtr(ratios @ [1.5, 0.2, 0.4])
    theirs = sm.Probit(right, sm.add_constant(ratios)).fit(disp=0)
    np.testing.assert_allclose(fit_choices(ratios, right).errors, theirs.bse[1:], rtol=1e-3)


@pytest.mark.parametrize("trials", [20, 200])
def test_a_person_s_interval_covers_their_weber_fraction(trials):
    rng, ratios = np.random.default_rng(0), np.resize([0.2, -0.2, 0.5, -0.5, 1, -1], (trials, 1))
    chances = ndtr(ratios[:, 0] / (np.sqrt(2) * 0.3))
    fits = [fit_choices(ratios, rng.random(trials) < chances) for _ in range(150)]
    ends = np.array([fit.weber_interval for fit in fits if np.isfinite(fit.weber)])
    assert np.mean((ends[:, 0] <= 0.3) & (ends[:, 1] >= 0.3)) >= 0.9


def test_so_does_a_readout_s_whose_pairs_share_their_images():
    rng, logs, covered = np.random.default_rng(0), np.log2(np.arange(125) // 25 + 1), 0
    stimuli = np.column_stack(pairs(logs, np.arange(125) % 5))
    stimuli[::2] = stimuli[::2, ::-1]
    for _ in range(100):
        estimates = logs + rng.normal(0, 0.3, 125)
        fit = fit_choices(np.diff(logs[stimuli]), np.diff(estimates[stimuli])[:, 0] > 0, stimuli)
        covered += fit.weber_interval[0] <= 0.3 <= fit.weber_interval[1]
    assert covered >= 88


@pytest.mark.parametrize("count", [6, 12, 57])
def test_a_median_s_interval_is_scipy_s(count):
    values = np.random.default_rng(0).random(count)
    assert median_interval(values)[1:] == tuple(quantile_test(values).confidence_interval())
