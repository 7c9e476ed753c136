"""False positives and power, as rows of a Markdown table.

    python -m benchmarks.validity [paper | simulated [ROW ...] | network [FOLDER] | impostors]

The network sees dot arrays of many sizes and spacings, or the images in a folder.
"""

import sys

import numpy as np
from scipy.stats import binom

from benchmarks.common import empty_cache
from benchmarks.impostors import impostors
from benchmarks.simulation import PLANTED, TARGETS, UNITS, Case, p_value
from numsense_core import Study, WholeNumbers, import_stimuli
from numsense_core.stats.grid import Grid
from numsense_core.stats.null import null_counter
from numsense_core.stats.sensitivity import RSquared
from numsense_core.stats.shuffles import shuffles
from numsense_core.stats.tiles import Tile

RUNS, PERMUTATIONS, SIMULATED_UNITS = 200, 99, 20_000
CASES = [
    *(Case(120, 1, target) for target in TARGETS if target != "interaction"),
    *(Case(120, 2, target) for target in ("5 levels", "interaction")),
    *(Case(120, 3, target) for target in ("continuous", "uneven spread")),
    Case(120, 2, "interaction", two_levels=True),
    Case(24, 1, "continuous"),
    Case(24, 2, "continuous"),
    Case(48, 2, "5 levels"),
    Case(500, 3, "uneven spread"),
]


def rate(p, *, is_null=True):
    """The share of runs with p <= .05, among those that were given a p."""
    if not len(given := p[~np.isnan(p)]):
        return "no p"
    passed = np.sum(given <= 0.05)
    missed = is_null and passed > binom.ppf(0.99, len(given), 0.05)
    return f"{100 * passed / len(given):.1f}" + " MISSED" * bool(missed)


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def paper():
    """100,352 units of noise in the paper's design, with our shuffle and with the paper's."""
    regression = Study().labelling.regression
    for name, free_shuffle in (("Within cells", False), ("Free shuffle", True)):
        grid, rng, p = Grid((0.1,), (0.05,)), np.random.default_rng(0), []
        cells = regression.cells * (not free_shuffle)
        for seed in range(RUNS):
            tile = Tile.of(np.arange(100_352), rng.standard_normal((125, 100_352), np.float32))
            r_squared = RSquared.of(regression)(tile.z).numpy()
            observed = grid.count(r_squared[0], r_squared[1:].max(0))
            orders = shuffles(cells, regression.levels, PERMUTATIONS, seed)
            null = null_counter(regression, grid, orders)(tile)
            p.append((1 + (null >= observed).sum()) / (1 + PERMUTATIONS))
        row(name, rate(np.array(p), is_null=not free_shuffle))


def simulated(*numbers):
    row("Stimuli", "Confounds", "Target", *UNITS, "power")
    for case in [CASES[int(number)] for number in numbers] or CASES:
        *null, power = case.p_values([*UNITS, PLANTED], RUNS, SIMULATED_UNITS, PERMUTATIONS).T
        confounds = "1, and 1 of two levels" if case.two_levels else case.confounds
        row(case.stimuli, confounds, case.target, *map(rate, null), rate(power, is_null=False))


def network(folder=None):
    """VGG16's conv13. A target that is made from the confounds and dice tells it nothing new."""
    study = Study(stimuli=import_stimuli(folder) if folder else WholeNumbers(), layers="conv13")
    stimuli, loaded, rng = study.draw(), study.load(), np.random.default_rng(0)
    images = (stimuli[index] for index in range(len(stimuli)))
    responses = np.array([loaded.responses(i, study.chosen_layers)["conv13"] for i in images])
    responses, measured = responses[:, np.ptp(responses, axis=0) > 0], stimuli.measured

    def scaled(values):
        return (values - values.mean()) / values.std()

    def rate_for(make_target, confounds, *, is_null=True):
        targets = (make_target(rng.normal(size=len(stimuli))) for _ in range(RUNS))
        p = [p_value(responses, target, confounds, PERMUTATIONS, rng) for target in targets]
        return rate(np.array(p), is_null=is_null)

    kinds = ["continuous", "5 levels", "skewed", "uneven spread"]
    row("Stimuli", "Confounds", *kinds, "power")
    number = scaled(np.log(measured["count"].to_numpy()))
    for names in (["hull"], ["total_area"], ["hull", "total_area"]):
        each = measured[names].to_numpy()
        z = scaled(scaled(each[:, 0]) + scaled(each[:, -1]))
        null = (rate_for(lambda e, k=k, z=z: TARGETS[k](z, None, e), each) for k in kinds)
        power = rate_for(lambda e: number + 0.2 * e, each, is_null=False)
        row(len(stimuli), " and ".join(names), *null, power)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (paper, simulated, network, impostors)}
    with empty_cache():
        for name in sys.argv[1:2] or parts:
            parts[name](*sys.argv[2:])
