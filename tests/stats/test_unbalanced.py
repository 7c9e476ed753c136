import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.validity import SCENARIOS, correlated_design, simulate
from numsense_core import permutation_test
from numsense_core.stats.labels import spline
from numsense_core.stats.regression import regress
from numsense_core.stats.shuffles import shuffles
from tests.reference import one_hot, partial_r_squared, residual


def test_freedman_lane_counts_match_refitting_by_least_squares():
    rng = np.random.default_rng(0)
    number, area = correlated_design(rng)
    field = rng.integers(2, size=len(number))
    responses = rng.normal(size=(len(number), 400)) + 0.3 * rng.normal(size=400) * area[:, None]
    confounds = {"area": area, "field": field}
    found = permutation_test(responses, number, confounds, threshold=0.05, permutations=6, seed=2)

    blocks, plan = [one_hot(number), spline(area), one_hot(field)], regress(number, confounds)
    rest = residual(responses, *blocks[1:])
    donors = shuffles(plan.cells, plan.levels, 6, 2)
    assert (field[donors] == field).all()
    cleared = [residual(rest[np.argsort(row)], *blocks[1:]) for row in donors]
    shuffled = [responses - rest + new * rest.std(0) / new.std(0) for new in cleared]
    for data, count in zip([responses, *shuffled], [found.observed, *found.null], strict=True):
        own, *others = (
            partial_r_squared(data, b, *blocks[:i], *blocks[i + 1 :]) for i, b in enumerate(blocks)
        )
        assert count == ((own > 0.05) & (np.max(others, axis=0) < 0.05)).sum() > 0


@pytest.mark.parametrize("scenario", [name for name in SCENARIOS if name != "number"])
def test_a_correlated_confound_gives_no_excess_of_false_positives(scenario):
    p, _ = simulate(scenario, runs=60, units=300, permutations=39)
    assert (p <= 0.05).sum() <= binom.ppf(0.99, 60, 0.05)


def test_true_number_units_are_found_beside_a_correlated_confound():
    p, found = simulate("number", runs=10, units=300, permutations=39)
    assert (p <= 0.05).all()
    assert found.mean() > 0.6 * 30
