"""Are the units that one set of images selected selective on another, more than chance gives?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from numsense_core.analyses.steps import Selection, over_tiles
from numsense_core.networks.device import best_device
from numsense_core.recording.source import Source
from numsense_core.recording.steps import Advance, Recordings, Step
from numsense_core.runtime.store import Arrays
from numsense_core.stats.criteria.criterion import Criterion, Stops
from numsense_core.stats.inference import PermutationResult


@dataclass(frozen=True)
class SelectiveAgain(Step):
    """At each stop: the units ``picked`` in another source, and the ``counts`` of those that are
    selective in this one, with the true labels and then with each shuffle.

    Units are no independent evidence, so the test shuffles the labels, as the study's own does.
    """

    layer: str
    picking: Source
    stops: Stops
    permutations: int
    seed: int

    @property
    def stage(self) -> str:
        return "Testing the same units on fresh images"

    def needs(self) -> Sequence[Step]:
        return [Selection(self.picking, self.layer, self.stops.criterion).statistics]

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        from numsense_core.stats.tiles import ArrayTiles, Tile

        criterion, axes, labelling = self.stops.criterion, self.stops.axes, self.source.labelling
        groups = Selection(self.picking, self.layer, criterion).groups(self.stops)
        measure = criterion.statistics(labelling, best_device())
        orders = criterion.shuffles(labelling, self.permutations, self.seed)
        null = criterion.null(labelling, axes, orders, best_device())

        def count(tile: Tile) -> np.ndarray:
            observed = criterion.count(measure(tile.z), labelling, axes)
            return np.concatenate([observed[..., None], null(tile)], axis=-1)

        values = responses[self.layer].of_units(groups.units)
        counts = np.zeros((*self.stops.shape, 1 + self.permutations), np.int32)
        for number, selected in enumerate(np.moveaxis(groups.selected, -1, 0).astype(bool)):
            advance(number / groups.selected.shape[-1])
            tiles = ArrayTiles(values[:, groups.group == number], len(values))
            counts += selected[..., None] * sum(over_tiles(count, tiles, lambda done: None))
        return {"picked": groups.sum(np.ones(len(groups.units))), "counts": counts}

    def test(self, criterion: Criterion) -> PermutationResult:
        """Its ``units`` are those that were picked."""
        found, stop = self.load(), self.stops.index(criterion) or ()
        observed, *null = found["counts"][stop]
        return PermutationResult(int(observed), np.array(null), int(found["picked"][stop]))
