"""A layer's sensitivities boiled down to what charts need."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from numsense_core.analyses.steps import UnitStatistics
from numsense_core.recording.steps import Advance, Recordings, Step
from numsense_core.runtime.store import Arrays
from numsense_core.stats.criteria.thresholds import SENSITIVITIES, tested_pair

_BINS, _SIDE = 40, 32
_AXES = {
    "varying": (),
    "histograms": ("feature", "band of R²"),
    "histogram_edges": ("edge",),
    "densities": ("largest confound, then each other feature", "target's band", "its band"),
    "density_edges": ("edge",),
}


@dataclass(frozen=True)
class Summary(Step):
    """The number of ``varying`` units, and those units binned by one R² and by two."""

    quick = True

    layer: str

    def axes(self, array: str) -> tuple[str, ...]:
        return _AXES[array]

    def needs(self) -> Sequence[Step]:
        return [UnitStatistics(self.source, self.layer, SENSITIVITIES)]

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        statistics, roles = self.needs()[0].load(), self.source.roles
        r_squared = [statistics[f"r2_{name}"] for name in roles.features]
        target, worst = tested_pair(statistics, roles)
        # Bands even in √R² spread out the range where chance and the thresholds lie.
        rows = _bin(np.sqrt(target), _SIDE) * _SIDE
        pairs = (rows + _bin(np.sqrt(other), _SIDE) for other in (worst, *r_squared[1:]))
        densities = [np.bincount(pair, minlength=_SIDE**2) for pair in pairs]
        return {
            "varying": np.array(len(target)),
            "histograms": np.array([np.bincount(_bin(r, _BINS), None, _BINS) for r in r_squared]),
            "histogram_edges": np.linspace(0, 1, _BINS + 1),
            "densities": np.reshape(densities, (-1, _SIDE, _SIDE)),
            "density_edges": np.linspace(0, 1, _SIDE + 1) ** 2,
        }


def _bin(shares: np.ndarray, bins: int) -> np.ndarray:
    return np.minimum((shares * bins).astype(np.int16), bins - 1)
