"""The paper's test of whether fraction units ignore the numerator and the denominator."""

from dataclasses import dataclass

import numpy as np

from numsense_core.analyses.selectivity.result import StudyResult
from numsense_core.roles import PARTS
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.stats.labels import basis, dummies


@dataclass(frozen=True)
class Dissociability:
    """The paper's criterion in one layer, and how an ideal fraction unit fares under it."""

    units: int
    #: The numerator's and the denominator's R² in a unit whose response is the value itself.
    ideal: dict[str, float]


def dissociability(result: StudyResult, layer: str) -> Dissociability:
    """Units with a value R² above 0.1, and numerator and denominator R² under 0.001."""
    units, labels = result.statistics(layer), result.study.labelling.labels
    parts = np.maximum(*(units[f"r2_{part}"] for part in PARTS))
    count = Thresholds.as_printed().alone.count(units["r2_value"], parts).item()
    value = basis(labels[["value"]].to_numpy())
    ideal = {
        p: float(np.square(basis(dummies(labels[p].to_numpy())).T @ value).sum()) for p in PARTS
    }
    return Dissociability(count, ideal)
