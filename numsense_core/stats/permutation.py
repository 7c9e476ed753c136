"""The permutation test for selective units, on any array of responses."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.stats.inference import PermutationResult
from numsense_core.stats.labels import Labels
from numsense_core.stats.null import null_counter
from numsense_core.stats.regression import regress
from numsense_core.stats.sensitivity import RSquared
from numsense_core.stats.tiles import ArrayTiles, Tile, map_tiles


def permutation_test(
    responses: Any,
    target: Labels,
    confounds: Mapping[str, Labels] | None,
    *,
    within: Mapping[str, Labels] | None = None,
    threshold: float = 0.1,
    confound_threshold: float = 0.05,
    permutations: int = 3000,
    seed: int = 0,
) -> PermutationResult:
    """Are more units selective for the target than chance would give?

    A unit is selective if its R² for the target is above ``threshold`` and that for every confound
    is under ``confound_threshold``. The target is shuffled among stimuli that share their
    confounds. An unbalanced set is tested with partial R², and a continuous feature as a spline.
    ``within`` names further factors that the shuffle must respect, and that units need not ignore.

    ``responses`` has the shape (stimuli, units); ``target`` and each confound, (stimuli,). The
    result's ``observed`` and ``null`` are counts of units. Where the labels allow no valid test,
    the result has ``observed``, and its ``refusal`` says why it has no p.

    >>> number, size = np.tile([1, 2, 3], 12), np.repeat([1, 2, 3], 12)
    >>> permutation_test(np.column_stack([number, size]), number, {"size": size}).observed
    1
    """
    grid = Thresholds(target=threshold, confound=confound_threshold).alone
    regression = regress(target, confounds, within)
    regression.require_room(permutations)
    tiles = ArrayTiles(responses, len(regression.levels))
    r_squared = RSquared.of(regression)
    refusal = regression.refusal_at(grid.targets[0])
    orders = None if refusal else regression.shuffles(permutations, seed)
    shuffled = None if orders is None else null_counter(regression, grid, orders)

    def count(tile: Tile) -> np.ndarray:
        values = r_squared(tile.z).numpy()
        observed = grid.count(values[0], values[1:].max(0, initial=0))
        return np.append(observed, shuffled(tile)) if shuffled else observed.ravel()

    counts = np.sum(list(map_tiles(count, tiles)), axis=0)
    return PermutationResult(int(counts[0]), counts[1:], tiles.units, refusal)
