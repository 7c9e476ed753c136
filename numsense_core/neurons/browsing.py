"""Ways to come upon a unit."""

import numpy as np
import pandas as pd

from numsense_core.analyses.selectivity.result import StudyResult
from numsense_core.errors import InputError
from numsense_core.networks.layer import Layer
from numsense_core.networks.unit import Unit

#: A map has at most this many cells a side; larger layers are pooled.
MAP_CELLS = 28


def ranked(results: StudyResult, layer: str) -> pd.DataFrame:
    """The layer's selective units, the most sensitive first, indexed by their numbers."""
    units = results.units(layer, selective_only=True).drop(columns="selective")
    units = units.sort_values(f"r2_{results.study.roles.target}", ascending=False, kind="stable")
    return units.assign(rank=np.arange(1, len(units) + 1))


def best_unit(results: StudyResult, layer: str) -> Unit:
    """The first in rank or, if none is selective, the most sensitive of those that vary."""
    units, shape = ranked(results, layer), results.study.layer(layer)
    if units.empty and not (units := results.units(layer)).empty:
        units = units.nlargest(1, f"r2_{results.study.roles.target}")
    return Unit.numbered(shape, units.index[0] if len(units) else shape.units // 2)


def places(units: pd.DataFrame, layer: Layer) -> pd.DataFrame:
    """How many of the ranked units lie in each cell of the image, and the best one there."""
    step = -(-max(layer.grid) // MAP_CELLS)
    row, column = layer.on_grid(units["row"], units["column"])
    cells = units.assign(row=row // step * step, column=column // step * step)
    return _best_of(cells, ["row", "column"]).assign(step=step)


def channels(units: pd.DataFrame) -> pd.DataFrame:
    return _best_of(units, ["channel"])


def random_unit(
    results: StudyResult, layer: str, rng: np.random.Generator, *, selective: bool
) -> Unit:
    """An unselective one is still one that varies."""
    units = results.units(layer)
    if not len(numbers := units.index[units["selective"] == selective]):
        raise InputError(f"{layer} has no such unit at these thresholds. Try another layer.")
    return Unit.numbered(results.study.layer(layer), rng.choice(numbers))


def _best_of(units: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    groups = units.reset_index(names="best").groupby(keys)["best"]
    return groups.agg(units="size", best="first").reset_index()
