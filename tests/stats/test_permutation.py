import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, binomtest

from numsense_core import InputError, permutation_test
from numsense_core.stats import tiles
from numsense_core.stats.grid import STOPS, Grid
from numsense_core.stats.inference import PermutationResult, adjusted_p
from numsense_core.stats.null import null_counter
from numsense_core.stats.regression import regress
from numsense_core.stats.shuffles import shuffles
from tests.reference import NUMBER, SIZE, SPACING, count_range

CONFOUNDS = {"size": SIZE, "spacing": SPACING}


def mixed_units(seed=0, units=600):
    """From dense to nearly constant, as a network's are."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=(125, units)) * (
        rng.random((125, units)) < np.geomspace(0.005, 1, units)
    )


@pytest.mark.parametrize("free", [False, True])
def test_every_count_of_the_grid_matches_float64(free):
    responses, regression = mixed_units(), regress(NUMBER, CONFOUNDS)
    grid = Grid(STOPS.targets[:5], STOPS.confounds[3::2])
    orders = shuffles(regression.cells * (not free), regression.levels, 8, 1)
    count = null_counter(regression, grid, orders)
    null = sum(tiles.map_tiles(count, tiles.ArrayTiles(responses, 125)))
    assert null.any()
    for (t, c, draw), count in np.ndenumerate(null):
        fewest, most = count_range(
            responses, NUMBER[orders[draw]], [SIZE, SPACING], grid.targets[t], grid.confounds[c]
        )
        assert fewest <= count <= most


@given(
    st.integers(0, 999), st.sampled_from([0.01, 0.03, 0.11]), st.sampled_from([(1, 1), (1, 2, 3)])
)
def test_unequal_levels_and_any_threshold_match_float64(seed, threshold, repeats):
    target = np.tile(np.repeat(np.arange(len(repeats)), repeats), 12)
    cell, responses = (
        np.arange(len(target)) * 3 // len(target),
        mixed_units(seed, 80)[: len(target)],
    )
    found = permutation_test(
        responses,
        target,
        {"cell": cell},
        threshold=threshold,
        confound_threshold=0.07,
        permutations=3,
        seed=seed,
    )
    labellings = [target, *target[shuffles(cell, target, 3, seed)]]
    for labels, count in zip(labellings, [found.observed, *found.null], strict=True):
        fewest, most = count_range(responses, labels, [cell], threshold, 0.07)
        assert fewest <= count <= most


@given(st.integers(0, 999), st.integers(2, 9), st.integers(4, 90), st.sampled_from([0, 3.0]))
def test_any_size_of_set_and_any_usual_response_match_float64(seed, levels, per_level, usual):
    rng, target = np.random.default_rng(seed), np.tile(np.arange(levels), per_level)
    cell, threshold = np.arange(len(target)) // levels % 2, 1.1 * levels / len(target)
    changes = rng.random((len(target), 70)) < np.geomspace(0.005, 1, 70)
    responses = usual + rng.exponential(size=changes.shape) * changes
    regression, grid = regress(target, {"cell": cell}), Grid((threshold,), (0.02,))
    orders = shuffles(regression.cells, regression.levels, 70, seed)
    count = null_counter(regression, grid, orders)
    null = sum(tiles.map_tiles(count, tiles.ArrayTiles(responses, len(target))))[0, 0]
    for draw in (0, 63, 69):
        fewest, most = count_range(responses, target[orders[draw]], [cell], threshold, 0.02)
        assert fewest <= null[draw] <= most


def test_noise_is_significant_no_more_often_than_it_should_be():
    rng = np.random.default_rng(0)
    runs = (
        permutation_test(rng.normal(size=(125, 2000)), NUMBER, CONFOUNDS, permutations=39, seed=n)
        for n in range(200)
    )
    p = np.array([run.p for run in runs])
    assert (p <= 0.05).sum() <= binom.ppf(0.99, 200, 0.05)
    assert 0.4 < p.mean() < 0.62


def test_a_planted_effect_gives_the_smallest_p_and_confound_units_do_not_count():
    rng = np.random.default_rng(0)
    curves = rng.permuted(np.tile(3.0 * np.arange(5), (20, 1)), axis=1).T
    tuned, sized = curves[NUMBER - 1], curves[SIZE - 1]
    responses = np.hstack([tuned, sized, tuned + sized]) + rng.normal(size=(125, 60))
    found = permutation_test(responses, NUMBER, CONFOUNDS)
    assert (found.observed, found.p) == (20, 1 / 3001)


def test_no_selective_unit_gives_a_p_of_one():
    assert permutation_test(np.ones((125, 4)), NUMBER, CONFOUNDS, permutations=7).p == 1


def test_the_null_depends_on_the_seed_alone(monkeypatch):
    responses = mixed_units(units=3000)
    whole = permutation_test(responses, NUMBER, CONFOUNDS, permutations=3000)
    monkeypatch.setattr(tiles, "tile_width", lambda stimuli: 77)
    order = np.random.default_rng(0).permutation(125)
    padded = np.hstack([np.zeros((125, 50)), responses])[order]
    confounds = {name: labels[order] for name, labels in CONFOUNDS.items()}
    for count in (1, 7):
        part = permutation_test(padded, NUMBER[order], confounds, permutations=count)
        assert (part.observed, part.null.tolist()) == (whole.observed, whole.null[:count].tolist())
    other = permutation_test(responses, NUMBER, CONFOUNDS, permutations=7, seed=1)
    assert len(whole.null) == 3000
    assert other.null.tolist() != whole.null[:7].tolist()


@pytest.mark.parametrize("as_large", [0, 13, 200])
def test_the_interval_is_clopper_pearsons(as_large):
    result = PermutationResult(5, np.repeat([5, 4], [as_large, 200 - as_large]), 10)
    assert result.p == (1 + as_large) / 201
    assert result.interval == pytest.approx(tuple(binomtest(as_large, 200).proportion_ci(0.99)))


def test_adjusted_p_follows_the_definition_of_min_p():
    counts = np.random.default_rng(0).poisson([[5], [50], [500]], (3, 100))
    counts[0, 0] = 12
    p = np.array([[(row >= count).mean() for count in row] for row in counts])
    found = adjusted_p([PermutationResult(row[0], row[1:], 1000) for row in counts])
    np.testing.assert_allclose(found, [(p.min(0) <= own).mean() for own in p[:, 0]])
    assert (found >= p[:, 0]).all()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"target": np.ones(125)}, "same for every stimulus"),
        ({"confounds": {"twin": NUMBER * 2}}, "cannot separate"),
        ({"confounds": {"size": SIZE[:9]}}, "size has 9 labels"),
        ({"permutations": 0}, "1 to 100,000"),
        ({"seed": -1}, "from 0 up"),
        ({"confounds": SIZE}, "Give the confounds by name"),
        ({"threshold": 1.5}, "less than 1"),
    ],
)
def test_impossible_tests_are_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        permutation_test(mixed_units(), **{"target": NUMBER, "confounds": CONFOUNDS} | changes)


def test_too_few_shuffles_give_the_count_and_no_p():
    found = permutation_test(np.eye(4), [1, 2, 1, 2], {"size": [1, 1, 2, 2]}, confound_threshold=1)
    assert found.observed == 4
    assert "only 4 different shuffles" in repr(found)
    with pytest.raises(InputError, match="only 4 different shuffles"):
        _ = found.p


def half_tuned(repeats):
    number = np.repeat(np.arange(1.0, 31), repeats)
    responses = np.random.default_rng(0).normal(size=(len(number), 1000))
    responses[:, :500] += number[:, None] / 4
    return responses, number


def test_many_numbers_with_two_images_each_are_fitted_as_a_curve():
    responses, number = half_tuned(2)
    found = permutation_test(responses, number, {}, permutations=199)
    assert found.p == 0.005
    assert 500 <= found.observed < 650
    assert abs(permutation_test(responses[1:], number[1:], {}).observed - found.observed) < 30


def test_a_threshold_that_all_noise_passes_gives_no_p_until_it_is_raised():
    responses, number = half_tuned(4)
    assert "noise alone has an R² of about 0.24" in permutation_test(responses, number, {}).refusal
    assert permutation_test(responses, number, {}, threshold=0.4, permutations=199).p == 0.005


def test_no_confounds_may_be_given_as_none():
    assert permutation_test(mixed_units(), NUMBER, None, permutations=9).units == 600


def test_too_much_work_is_refused_before_any_is_done():
    labels = np.random.default_rng(0).random(200_000)
    with pytest.raises(InputError, match="at most 200 permutations"):
        permutation_test(np.zeros((200_000, 1)), labels, {})
    with pytest.raises(InputError, match="features with fewer levels"):
        permutation_test(np.zeros((200_000, 1)), [f"image {n}" for n in labels], {})


def test_the_kernels_run_where_no_folder_can_hold_their_machine_code():
    script = (
        "from numba.core import caching; caching.CacheImpl._locator_classes = []\n"
        "import numpy as np, numsense_core as ns\n"
        "print(ns.permutation_test(np.eye(40), np.arange(40) % 2, {}, permutations=9).p)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "1.0"
