"""The inner loop of the conditional shuffle."""

import numpy as np

from numsense_core.compiled import compiled


@compiled
def walk(
    start: np.ndarray,
    chains: int,
    steps: int,
    first: np.ndarray,
    stop: np.ndarray,
    target: np.ndarray,
    confounds: np.ndarray,
    start_gap: np.ndarray,
    variance: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Where Metropolis chains end that swap pairs of labels, shape (chains, stimuli).

    Stimulus i swaps with one of ``first[i]`` up to ``stop[i]``. A state's weight is
    exp(−|gap|² / 2·variance). Swapping the labels a of i and b of j adds to the gap, shape (d, k),
    the outer product of target[b] − target[a] and confounds[i] − confounds[j].
    """
    ends = np.empty((chains, len(start)), np.int32)
    rows, columns = start_gap.shape
    across = np.empty(columns)
    for shuffle in ends:
        shuffle[:], gap = start, start_gap.copy()
        for _ in range(steps):
            # The whole part picks one stimulus, and the rest picks the other.
            place = rng.random() * len(start)
            i = int(place)
            j = first[i] + int((place - i) * (stop[i] - first[i]))
            if i == j:
                continue
            a, b, growth = shuffle[i], shuffle[j], 0.0
            for column in range(columns):
                across[column] = confounds[i, column] - confounds[j, column]
            for row in range(rows):
                down = target[b, row] - target[a, row]
                for column in range(columns):
                    change = down * across[column]
                    growth += change * (gap[row, column] + change / 2)
            if growth < variance * rng.standard_exponential():
                shuffle[i], shuffle[j] = b, a
                for row in range(rows):
                    down = target[b, row] - target[a, row]
                    for column in range(columns):
                        gap[row, column] += down * across[column]
    return ends
