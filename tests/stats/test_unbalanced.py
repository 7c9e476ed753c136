from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, chisquare

from benchmarks.simulation import PLANTED, Case
from numsense_core import InputError, permutation_test
from numsense_core.stats import conditional, refitting
from numsense_core.stats.labels import spline
from numsense_core.stats.regression import regress
from tests.reference import one_hot, partial_r_squared


def labels(seed=0, count=120):
    """Five levels, a continuous confound that correlates with them, and a discrete one."""
    rng = np.random.default_rng(seed)
    number = rng.integers(1, 6, count)
    return number, 0.35 * number + 0.87 * rng.normal(size=count), rng.integers(2, size=count)


@given(st.integers(0, 99), st.booleans(), st.sampled_from([(256, 2**18), (7, 60)]))
def test_every_count_matches_refitting_by_least_squares(monkeypatch, seed, smooth, block):
    monkeypatch.setattr(refitting, "CPU_BLOCK", block)
    rng, (number, area, field) = np.random.default_rng(seed), labels(seed)
    target, code = (number + rng.random(120), spline) if smooth else (number, one_hot)
    responses = rng.normal(size=(120, 200)) + 0.3 * rng.normal(size=200) * area[:, None]
    confounds = {"area": area, "field": field}
    found = permutation_test(responses, target, confounds, threshold=0.05, permutations=5, seed=2)

    orders = regress(target, confounds).shuffles(5, 2)
    assert (field[orders] == field).all()
    for dealt, count in zip([target, *target[orders]], [found.observed, *found.null], strict=True):
        blocks = [code(dealt), spline(area), one_hot(field)]
        own, *others = (
            partial_r_squared(responses, b, *blocks[:i], *blocks[i + 1 :])
            for i, b in enumerate(blocks)
        )
        worst = np.max(others, axis=0)
        fewest, most = (((own > 0.05 + s) & (worst < 0.05 - s)).sum() for s in (1e-5, -1e-5))
        assert 0 < fewest <= count <= most


def test_the_chain_draws_from_the_gaussian_model_of_berrett_and_colleagues(monkeypatch):
    """With its two restrictions lifted, against the probability of every ordering of 7 stimuli."""
    monkeypatch.setattr(conditional, "SLACK", 1e4)
    area, target = np.arange(7.0), np.array([1.0, 2, 1, 1, 2, 1, 2])
    chain = conditional.Chain.of(target, [area], [], np.zeros(7, int))
    mean = spline(area) @ np.linalg.lstsq(spline(area), target, rcond=None)[0]
    variance = np.sum((target - mean) ** 2) / 2
    ways = np.unique(list(permutations(target)), axis=0)
    weights = np.exp(-((ways - mean) ** 2).sum(1) / (2 * variance))

    drawn = target[chain.draw(20_000, np.random.default_rng(0))]
    counts = (drawn[:, None] == ways).all(2).sum(0)
    assert chisquare(counts, 20_000 * weights / weights.sum()).pvalue > 0.01
    assert chisquare(counts).pvalue < 1e-6


def test_shuffles_move_the_labels_and_keep_their_relation_to_the_confound():
    number, area, _ = labels()
    dealt = number[regress(number, {"area": area}).shuffles(200, 0)]
    assert (np.sort(dealt) == np.sort(number)).all()
    assert (dealt != number).mean() > 0.5
    assert np.abs(np.corrcoef(area, dealt)[0, 1:] - np.corrcoef(area, number)[0, 1]).max() < 0.1


def test_the_null_depends_on_the_seed_alone():
    number, area, field = labels()
    responses, order = np.random.default_rng(1).normal(size=(120, 900)), np.argsort(-area)
    whole = permutation_test(responses, number, {"area": area, "field": field}, permutations=250)
    confounds = {"area": area[order], "field": field[order]}
    part = permutation_test(responses[order], number[order], confounds, permutations=130)
    assert part.null.tolist() == whole.null[:130].tolist()


def test_labels_move_only_among_stimuli_with_like_expected_targets():
    rng = np.random.default_rng(0)
    confounds = rng.normal(size=(3, 500))
    blend = confounds.sum(0) / np.sqrt(3)
    target = 0.5 * blend + rng.normal(size=500) * np.exp(0.6 * blend)
    orders = regress(target, dict(zip("abc", confounds, strict=True))).shuffles(20, 0)
    assert np.corrcoef(blend, blend[orders])[0, 1:].min() > 0.85


def test_with_discrete_confounds_alone_it_is_the_plain_shuffle_within_cells():
    number, _, field = labels()
    plan = regress(number, {"field": field})
    assert not plan.balanced
    assert plan.chain is None
    assert (field[plan.shuffles(9, 0)] == field).all()


@pytest.mark.parametrize(
    ("case", "kinds"),
    [
        (Case(120, 1, "continuous"), ["sparse", "rectified cue", "uneven variance", "weak cue"]),
        (Case(120, 1, "uneven spread"), ["rectified cue", "uneven variance"]),
        (Case(120, 2, "interaction"), ["product"]),
        (Case(120, 2, "interaction", two_levels=True), ["product"]),
        (Case(120, 1, "3 names"), ["counts"]),
        (Case(24, 1, "continuous"), ["noise", "heavy tails"]),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, list) else value.target,
)
def test_units_that_ignore_the_target_give_no_excess_of_false_positives(case, kinds):
    """Those with a cue in their name are impostors, which measure only the confound."""
    p = case.p_values(kinds, runs=60, units=1500, permutations=19)
    assert np.isfinite(p).all()
    assert (p <= 0.05).sum(axis=0).max() <= binom.ppf(0.995, 60, 0.05)


@pytest.mark.parametrize("case", [Case(120, 1, "5 levels"), Case(120, 3, "continuous")], ids=str)
def test_planted_units_are_found_beside_correlated_confounds(case):
    assert (case.p_values([PLANTED], runs=10, units=2000, permutations=39) <= 0.05).all()


def test_a_target_that_two_confounds_determine_has_a_count_and_no_p():
    rng = np.random.default_rng(0)
    number, item = np.exp(rng.normal(size=(2, 120)))
    found = permutation_test(np.log(number)[:, None], number, {"item": item, "ink": number * item})
    assert "account for 100%" in found.refusal
    assert found.proportion in (0, 1)
    with pytest.raises(InputError, match="cannot separate"):
        _ = found.interval


def test_too_few_stimuli_for_their_continuous_confounds_have_no_p():
    target, *confounds = np.random.default_rng(0).normal(size=(3, 24))
    found = permutation_test(np.eye(24), target, dict(zip("ab", confounds, strict=True)))
    assert "Use over 36" in found.refusal
    assert not len(found.null)
