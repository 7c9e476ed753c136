"""Centring and scaling a tile's responses on a CPU, a strip at a time so that it stays in cache."""

import numpy as np

from numsense_core.compiled import compiled

STRIP = 512
#: About this many stimuli choose the baseline. A poor choice would only cost time.
VOTERS = 16


@compiled
def standardise(responses: np.ndarray) -> np.ndarray:
    """Give each column of (stimuli, units) a mean of 0 and a length of 1, in place. Each must vary.

    Returns each one's baseline: one of its new values, and usually the commonest.
    """
    stimuli, units = responses.shape
    baseline = np.empty(units, np.float32)
    for start in range(0, units, STRIP):
        stop = min(units, start + STRIP)
        # Boyer and Moore's vote: a value that has a majority outlasts all the others together.
        usual, lead = np.empty(stop - start, np.float32), np.zeros(stop - start, np.int32)
        for stimulus in range(0, stimuli, max(1, stimuli // VOTERS)):
            row = responses[stimulus, start:stop]
            for unit in range(len(row)):
                usual[unit] = usual[unit] if lead[unit] else row[unit]
                lead[unit] += 1 if row[unit] == usual[unit] else -1
        # Taking that out first keeps a large offset from swamping a unit. In float64, the squares
        # of very faint and very loud responses stay in range.
        total, squares = np.zeros(stop - start), np.zeros(stop - start)
        for stimulus in range(stimuli):
            row = responses[stimulus, start:stop]
            for unit in range(len(row)):
                departure = np.float64(row[unit] - usual[unit])
                total[unit] += departure
                squares[unit] += departure * departure
        scale = np.minimum(1 / np.sqrt(squares - total**2 / stimuli), 1e37).astype(np.float32)
        shift = baseline[start:stop]
        shift[:] = -total / stimuli * scale
        for stimulus in range(stimuli):
            row = responses[stimulus, start:stop]
            for unit in range(len(row)):
                row[unit] = (row[unit] - usual[unit]) * scale[unit] + shift[unit]
    return baseline
