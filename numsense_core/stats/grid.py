"""Pairs of thresholds on R², which the kernels count all at once."""

from dataclasses import dataclass

import numpy as np

#: An R² this close to a threshold equals it, and so does not pass. Otherwise rounding would settle
#: the exact ties of sparse or whole-numbered responses, and not alike in data and shuffles.
TIE = 1e-6


@dataclass(frozen=True)
class Grid:
    """Threshold pairs whose nulls come from one pass over the units. Both axes ascend."""

    targets: tuple[float, ...]
    confounds: tuple[float, ...]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.targets), len(self.confounds)

    @property
    def floors(self) -> np.ndarray:
        """The target R² that a unit must exceed."""
        return np.array(self.targets, np.float32) + np.float32(TIE)

    @property
    def ceilings(self) -> np.ndarray:
        """The confound R² that a unit must stay under."""
        confounds = np.array(self.confounds, np.float32)
        return confounds - np.minimum(np.float32(TIE), confounds / 2)

    def count(self, target: np.ndarray, confound: np.ndarray) -> np.ndarray:
        """Selective units at each pair, from each unit's target R² and largest confound R²."""
        candidates = np.flatnonzero(target > self.floors[0])
        target, confound = target[candidates], confound[candidates]
        passing = (confound[target > floor] for floor in self.floors)
        return np.array([np.searchsorted(np.sort(r2), self.ceilings) for r2 in passing])


#: The stops of the dashboard's sliders.
STOPS = Grid(
    targets=(0.05, 0.075, 0.1, 0.125, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5),
    confounds=(0.001, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.075, 0.1, 0.15, 0.2, 1.0),
)
