import numpy as np
import pytest

from numsense_core import Intermixed, Lines, Responses, SideBySide, ratio_test
from numsense_core.stats.shuffles import shuffles
from tests.reference import one_hot, partial_r_squared, r_squared

PLANTED = {
    "value": lambda top, bottom: top / bottom,
    "numerator": lambda top, bottom: np.log(top),
    "tuned numerator": lambda top, bottom: np.exp(-(np.log(top / np.median(top)) ** 2)),
    "denominator": lambda top, bottom: np.log(bottom),
    "noise": lambda top, bottom: 0.0 * top,
}


def run(responses, top, bottom, draws=99):
    labels = {"value": top / bottom, "numerator": top, "denominator": bottom}
    found = ratio_test(Responses(responses, labels, permutations=draws))
    return found.table["ratio_units"][0], found.null["ratio_units"].to_numpy()


def parts(design):
    return design.labels()[["numerator", "denominator"]].to_numpy().T


@pytest.mark.parametrize(
    "design",
    [SideBySide(), SideBySide(crossed=True), Intermixed(crossed=True), Lines()],
    ids=lambda d: d.label,
)
@pytest.mark.parametrize("kind", PLANTED)
def test_only_value_units_pass(design, kind):
    top, bottom = parts(design)
    signal = PLANTED[kind](top, bottom)
    responses = (signal / (signal.std() or 1))[:, None] + 0.3 * np.random.default_rng(1).normal(
        size=(125, 300)
    )
    units, null = run(responses, top, bottom)
    if kind == "value":
        assert units >= 295 > np.quantile(null, 0.95)
    else:
        assert units <= 6
        assert (null >= units).mean() > 0.05


def test_counts_match_least_squares_on_shuffled_label_rows():
    top, bottom = parts(SideBySide())
    rng = np.random.default_rng(0)
    responses = rng.normal(size=(125, 500)) + rng.uniform(0, 3, 500) * (top / bottom)[:, None]
    units, null = run(responses, top, bottom, draws=4)
    rows = [np.arange(125), *shuffles(np.unique(top, return_inverse=True)[1], bottom, 4, 0)]
    for row, count in zip(rows, [units, *null], strict=True):
        value = (top[row] / bottom[row]).round(9)
        passes = (
            (r_squared(responses, value) > 0.1)
            & (partial_r_squared(responses, np.log(bottom[row])) < 0.05)
            & (partial_r_squared(responses, one_hot(value), one_hot(top)) > 0.2)
        )
        assert count == passes.sum() > 0
