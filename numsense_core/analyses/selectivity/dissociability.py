"""The paper's test of whether fraction units ignore the numerator and the denominator."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from numsense_core.results.figure import Figure
from numsense_core.roles import PARTS
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.stats.labels import basis, dummies

if TYPE_CHECKING:
    from numsense_core.analyses.selectivity.result import StudyResult


@dataclass(frozen=True)
class Dissociability:
    """The paper's criterion in one layer, and how an ideal fraction unit fares under it."""

    units: int
    #: The numerator's and the denominator's R² in a unit whose response is the value itself.
    ideal: dict[str, float]


def dissociability(result: "StudyResult", layer: str) -> Dissociability:
    """Units with a value R² above 0.1, and numerator and denominator R² under 0.001."""
    units = result.statistics(layer)
    parts = np.maximum(*(units[f"r2_{part}"] for part in PARTS))
    count = Thresholds.as_printed().alone.count(units["r2_value"], parts).item()
    return Dissociability(count, _ideal(result))


def _ideal(result: "StudyResult") -> dict[str, float]:
    labels = result.study.labelling.labels
    value = basis(labels[["value"]].to_numpy())
    return {
        p: float(np.square(basis(dummies(labels[p].to_numpy())).T @ value).sum()) for p in PARTS
    }


def dissociability_figures(result: "StudyResult", layer: str) -> dict[str, Figure]:
    """The paper's Figure 5, for the numerator and for the denominator."""
    from numsense_core.charts.selectivity import density

    figures, ideal, printed = {}, _ideal(result), Thresholds.as_printed()
    for part in PARTS:
        table = result.density(layer, part)
        chart = density(table, "value", part, (printed.confound, printed.target), ideal[part])
        caption = f"The units of {layer}, by their R² for the value and for the {part}"
        figures[part] = Figure(f"dissociability-{part}", caption, chart, table)
    return figures
