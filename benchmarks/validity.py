"""False positives and power with a continuous confound that correlates 0.5 with the target."""

import numpy as np

from numsense_core import permutation_test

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


if __name__ == "__main__":
    for name in SCENARIOS:
        p, selective = simulate(name, runs=200, units=2000, permutations=99)
        print(f"{name:16} p <= .05 in {np.mean(p <= 0.05):6.1%}; {selective.mean():6.1f} selective")
