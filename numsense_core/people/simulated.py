"""Simulated people, for examples. The project ships nobody's real data."""

import numpy as np
import pandas as pd

from numsense_core.stimuli.pairs import SIDES

#: The ratios of number, and of size and spacing, in a trial.
RATIOS, CUE_RATIOS = (8 / 7, 4 / 3, 1.5, 2), (1 / 3, 3)


def simulated_trials(people: int = 12, seed: int = 0) -> pd.DataFrame:
    """A table of trials by simulated people, who choose by DeWind's model with random weights."""
    rng = np.random.default_rng(seed)
    ratio, size, spacing = (
        np.array(np.meshgrid(RATIOS, CUE_RATIOS, CUE_RATIOS)).reshape(3, -1).repeat(6, 1)
    )
    fewer = rng.integers(8, 17, len(ratio))
    counts = np.array([fewer, (fewer * ratio).round()])
    halves = np.array([[-0.5], [0.5]])
    features = {
        "count": counts,
        "total_area": (450 * np.sqrt(counts * size**halves)).round(),
        "hull": (15_000 * np.sqrt(counts * spacing**halves)).round(),
    }
    swapped = np.arange(len(ratio)) % 2
    trials = pd.DataFrame(
        {
            f"{side}_{name}": values[swapped ^ place, np.arange(len(ratio))].astype(int)
            for name, values in features.items()
            for place, side in enumerate(SIDES)
        }
    )
    logs = np.log2([counts[1] / counts[0], size, spacing]).T * (1 - 2 * swapped[:, None])
    tables = []
    for number in range(1, people + 1):
        weights = rng.lognormal(1, 0.3), rng.normal(0, 0.08), rng.normal(0.2, 0.1)
        right = np.tile(logs @ weights, 2) > rng.normal(size=2 * len(trials))
        table = pd.concat([trials, trials]).assign(choice=np.where(right, "right", "left"))
        table.insert(0, "participant", f"simulated {number}")
        tables.append(table)
    return pd.concat(tables, ignore_index=True)
