"""A layer's responses as a value: an array that knows its stimuli and its units."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.runtime.progress import Progress, silent
from numsense_core.studies.responses import record_and_keep
from numsense_core.studies.study import Study

#: Stimuli × units: 2 GB of float32, which is also as much as a MATLAB file's array holds.
MOST_VALUES = 5 * 10**8


@dataclass(frozen=True, eq=False, repr=False)
class Responses:
    """Responses with their labels. ``np.asarray`` gives them, with the shape (stimuli, units)."""

    values: np.ndarray
    #: A row per stimulus.
    labels: pd.DataFrame
    #: A row per unit, with its ``channel``, ``row`` and ``column``.
    units: pd.DataFrame

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.values, dtype, copy=copy)

    def __repr__(self) -> str:
        stimuli, units = self.values.shape
        return f"Responses({stimuli:,} stimuli × {units:,} units, with {', '.join(self.labels)})"


def responses(study: Study, layer: str, *, progress: Progress = silent) -> Responses:
    """Every unit's response to every stimulus, in float32. Units that never vary are included."""
    shape, labels = study.layer(layer).shape, study.draw().labels
    numbers = np.arange(study.layer(layer).units)
    if len(labels) * len(numbers) > MOST_VALUES:
        raise InputError(
            f"{len(labels):,} images × {len(numbers):,} units is more than one array may hold. "
            f"Choose a deeper layer, or at most {MOST_VALUES // len(numbers):,} images."
        )
    values = record_and_keep(study, layer, progress).of_units(numbers)
    row, column, channel = np.unravel_index(numbers, shape)
    units = pd.DataFrame({"channel": channel, "row": row, "column": column}, dtype=np.int32)
    return Responses(values, labels, units)
