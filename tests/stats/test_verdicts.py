"""The statistics of cue conflict, of scaling and of the kinds of unit, on simulated signals."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from numsense_core.stats.kinds import AXES, dimensions, directions, tuning_kinds
from numsense_core.stats.verdicts import conflict_verdict, fit_scaling, pair_accuracy

FEWER, VALUES, SCALES = np.arange(0, 200, 2), np.arange(1, 6) / 5, np.array([5.0, 10, 20, 35, 65])
NOISE = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "sparse": lambda rng, shape: rng.exponential(size=shape) * (rng.random(shape) < 0.2),
    "uneven": lambda rng, shape: rng.normal(size=shape) * rng.lognormal(size=shape),
}


def test_the_interval_of_separate_pairs_is_scipy_s_exact_one():
    signal = np.random.default_rng(0).normal(size=200) + np.arange(200) % 2
    right = (signal[FEWER + 1] > signal[FEWER]).sum()
    expected = right / 100, *stats.binomtest(right, 100).proportion_ci()
    assert pair_accuracy(signal, FEWER, FEWER + 1) == pytest.approx(expected)
    assert pair_accuracy(np.zeros(200), FEWER, FEWER + 1)[0] == 0.5


@pytest.mark.parametrize("kind", NOISE)
@pytest.mark.parametrize("shared", [False, True])
def test_noise_seldom_beats_guessing_even_where_pairs_share_their_images(kind, shared):
    fewer, more = np.mgrid[:12, 12:24].reshape(2, -1) if shared else (FEWER, FEWER + 1)
    signals = (NOISE[kind](np.random.default_rng(seed), more.max() + 1) for seed in range(60))
    assert sum(pair_accuracy(signal, fewer, more)[1] > 0.5 for signal in signals) <= 4


@pytest.mark.parametrize(
    ("worst", "verdict"),
    [((0.51, 0.7), "passes"), ((0.42, 0.62), "fails"), ((0.3, 0.95), "too few to tell")],
)
def test_the_worst_condition_settles_the_verdict(worst, verdict):
    assert conflict_verdict(*np.array([worst, (0.8, 0.95)]).T) == verdict


def scaled(respond, noise=0.05, seed=0, kind="normal"):
    signal = respond(VALUES[:, None, None] * SCALES[:, None], SCALES[:, None]) + np.zeros(
        (5, 5, 10)
    )
    error = NOISE[kind](np.random.default_rng(seed), signal.shape)
    return signal + noise * (signal.std() or 1) * error


@pytest.mark.parametrize("power", [-0.6, 0, 0.5, 1])
def test_a_planted_exponent_is_recovered_as_scipy_s_fit_does(power):
    signal = scaled(lambda a, b: (np.log(a / b) - np.log(VALUES).mean()) * b**power, 0.02)
    slopes = np.polyfit(np.log(VALUES), signal.mean(2), 1)[0]
    (_, theirs), _ = optimize.curve_fit(lambda b, k, p: k * b**p, SCALES, slopes)
    fit = fit_scaling(signal, VALUES, SCALES)
    assert fit.slopes[0] == pytest.approx(slopes)
    assert (fit.exponent[0], theirs) == pytest.approx((power, power), abs=0.03)


@pytest.mark.parametrize(
    ("respond", "verdict"),
    [
        (lambda a, b: a / (a + b), "passes"),
        (lambda a, b: a - 0.6 * b, "fails"),
        (lambda a, b: a + b, "fails"),  # Brightness.
        (lambda a, b: np.log(a), "fails"),  # The same slope at every scale, and no denominator.
    ],
)
def test_only_a_ratio_passes(respond, verdict):
    assert fit_scaling(scaled(respond), VALUES, SCALES).verdict == verdict


def test_a_faint_ratio_is_too_few_to_tell():
    signal = scaled(lambda a, b: a / b, noise=2.5)
    assert fit_scaling(signal, VALUES, SCALES).verdict == "too few to tell"


@pytest.mark.parametrize("kind", NOISE)
def test_noise_passes_no_scaling(kind):
    signals = (scaled(lambda a, b: 0 * a, 1, seed, kind) for seed in range(30))
    assert not any(fit_scaling(each, VALUES, SCALES).verdict == "passes" for each in signals)


@given(st.floats(1e-6, 1e6), st.floats(-100, 100))
def test_scaling_ignores_the_signal_s_units(factor, shift):
    signal = scaled(lambda a, b: np.sqrt(a) - np.sqrt(b))
    before, after = (fit_scaling(s, VALUES, SCALES) for s in (signal, factor * (signal + shift)))
    assert after.exponent == pytest.approx(before.exponent, abs=0.011)


LOGS = np.log2(np.indices((5, 5, 5)).reshape(3, -1).T + 1.0)


def test_kinds_agree_with_scipy_s_tests_and_find_what_was_planted():
    rng, x = np.random.default_rng(0), LOGS[:, 0]
    shapes = np.column_stack([x, -x, np.exp(-4 * (x - np.log2(3)) ** 2) * 2, 0 * x])
    responses = shapes.repeat(200, 1) + rng.normal(0, 0.5, (125, 800))
    found = tuning_kinds(responses, x, np.repeat([4, 0, 2, 4], 200)).reshape(4, 200)
    assert [set(row) for row in found[:3]] == [{"rising"}, {"falling"}, {"tuned"}]
    reliable = [stats.linregress(x, unit).pvalue < 0.05 for unit in responses[:, 600:].T]
    assert (found[3] != "unclear").tolist() == reliable


@pytest.mark.parametrize("kind", NOISE)
def test_noise_is_seldom_given_a_kind(kind):
    rng = np.random.default_rng(0)
    found = tuning_kinds(NOISE[kind](rng, (125, 4000)), LOGS[:, 0], rng.integers(5, size=4000))
    assert (found == "tuned").mean() < 0.02
    assert (found == "unclear").mean() > 0.92


def test_a_unit_that_measures_a_cue_points_along_it():
    number, size, spacing = 2**LOGS.T
    item, field = np.sqrt(size / number), np.sqrt(spacing * number)
    cues = [number, number * item, number * np.sqrt(item), field, number / field, item]
    for sign in (1, -1):
        found = directions(sign * np.log(cues).T, LOGS)
        assert found["nearest"].tolist() == list(AXES)
        assert found.loc[1, ["size", "spacing"]].tolist() == pytest.approx([45, 0], abs=1e-6)


def test_dimensions_are_the_participation_ratio_of_the_correlations():
    rng = np.random.default_rng(0)
    responses = rng.normal(size=(500, 3)).repeat(20, 1) * rng.uniform(1, 9, 60)
    strengths = np.linalg.eigvalsh(np.corrcoef(responses.T))
    assert dimensions(responses) == pytest.approx(strengths.sum() ** 2 / (strengths**2).sum())
    assert dimensions(responses) == pytest.approx(3, abs=0.05)
