"""False positives and power: in the paper's design, and beside a correlated continuous confound."""

import numpy as np

from numsense_core import Study, permutation_test
from numsense_core.stats.null import null_counter
from numsense_core.stats.sensitivity import RSquared
from numsense_core.stats.thresholds import Grid
from numsense_core.stats.tiles import Tile

IMAGES = 120
#: What every unit adds to its noise; for number, what a tenth of them add.
SCENARIOS = {
    "noise": lambda number, area: 0 * area,
    "weak confound": lambda number, area: 0.25 * area,
    "strong confound": lambda number, area: area,
    "curved confound": lambda number, area: np.maximum(area, 0),
    "number": lambda number, area: 0.8 * (number - 3) / np.sqrt(2),
}


def correlated_design(rng):
    number = rng.integers(1, 6, IMAGES)
    return number, 0.5 * (number - 3) / np.sqrt(2) + np.sqrt(0.75) * rng.normal(size=IMAGES)


def simulate(scenario, runs, units, permutations):
    """Each run's p, and its count of selective units."""
    rng, found = np.random.default_rng(0), []
    for seed in range(runs):
        number, area = correlated_design(rng)
        responses = rng.normal(size=(IMAGES, units))
        carriers = units // 10 if scenario == "number" else units
        responses[:, :carriers] += SCENARIOS[scenario](number, area)[:, None]
        test = permutation_test(
            responses, number, {"area": area}, permutations=permutations, seed=seed
        )
        found.append((test.p, test.observed))
    return np.transpose(found)


def noise_passes(free_shuffle, runs, units, permutations):
    """The share of runs in the paper's design that find pure noise selective, at p <= .05."""
    regression, grid = Study().regression, Grid((0.1,), (0.05,), free_shuffle)
    rng, passed = np.random.default_rng(0), 0
    for seed in range(runs):
        tile = Tile.of(np.arange(units), rng.standard_normal((125, units), np.float32))
        r_squared = RSquared.of(regression)(tile.z).numpy()
        observed = grid.count(r_squared[0], r_squared[1:].max(0))
        null = null_counter(regression, grid, permutations, seed)(tile)
        passed += (1 + (null >= observed).sum()) / (1 + permutations) <= 0.05
    return passed / runs


if __name__ == "__main__":
    for name, free in (("within cells", False), ("free shuffle", True)):
        share = noise_passes(free, runs=200, units=100_352, permutations=99)
        print(f"{name:16} p <= .05 in {share:6.1%}")
    for name in SCENARIOS:
        p, selective = simulate(name, runs=200, units=2000, permutations=99)
        print(f"{name:16} p <= .05 in {np.mean(p <= 0.05):6.1%}; {selective.mean():6.1f} selective")
