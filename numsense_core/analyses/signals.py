"""The selected units as one signal, which is then followed onto images that did not select them.

Each unit gets the sign of its slope on the log of the target, and is divided by its standard
deviation, both from the study's images. The signal is their sum.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from numsense_core.analyses.steps import Selection
from numsense_core.recording.steps import Advance, Recordings, Step
from numsense_core.runtime.store import Arrays
from numsense_core.stats.criteria.criterion import Criterion, Stops
from numsense_core.stimuli.design import Design
from numsense_core.studies.study import Study

METHODS = (
    "Each selected unit was given the sign of its slope on the log of the target and divided by "
    "its standard deviation, both from those images, and the units were summed into one signal."
)


@dataclass(frozen=True)
class UnitWeights(Step):
    """Each varying unit's weight in the signal."""

    large = True

    layer: str

    @property
    def stage(self) -> str:
        return "Measuring each unit's sensitivity"

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        logs, tiles, weights = self.source.labelling.log_target(), responses[self.layer], []
        for number in range(len(tiles)):
            values = tiles.tile(number)[1].astype(float)
            weights.append(np.sign((logs - logs.mean()) @ (values - values[0])) / values.std(0))
            advance((number + 1) / len(tiles))
        return {"weights": np.concatenate(weights)}


@dataclass(frozen=True)
class Signals(Step):
    """For each layer and stop, the ``signal`` for each of the ``shown`` images, and its ``units``.

    Only the sums are kept, so any number of images fits in memory, and a slider needs no new pass.
    """

    source: Study
    names: tuple[str, ...]
    stops: Stops
    #: It counts by its settings, since drawing it takes seconds. If its pixels change, so must
    #: ``METHOD``.
    shown: Design
    #: For estimating times.
    images: int

    @property
    def stage(self) -> str:
        return f"Showing the network {self.images:,} test images"

    @property
    def cost(self) -> float:
        deepest = self.source.layer(self.names[-1])
        per_image = self.source.model.architecture.multiplications_to(deepest)
        return per_image * self.images / len(self.source.labelling)

    def needs(self) -> Sequence[Step]:
        statistics = [each.statistics for each in self._selections()]
        return [*statistics, *(UnitWeights(self.source, layer) for layer in self.names)]

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        from numsense_core.networks.network import require_numbers
        from numsense_core.stats.tiles import map_on_cores

        study, network = self.source, self.source.load()
        stimuli, layers = (
            self.shown.draw(network.architecture.side),
            [*map(study.layer, self.names)],
        )
        groups = [each.groups(self.stops) for each in self._selections()]
        weights = [
            UnitWeights(study, layer).load()["weights"][each.places]
            for layer, each in zip(self.names, groups, strict=True)
        ]

        # Filled in place, since small arrays made along the way would pin the large ones' memory.
        signal = np.zeros((len(layers), *self.stops.shape, len(stimuli)))

        def show(index: int) -> int:
            found = network.responses(stimuli[index], layers, relu=study.relu)
            for row, layer, each, weight in zip(signal, self.names, groups, weights, strict=True):
                row[..., index] = each.sum(
                    weight * require_numbers(found[layer][each.units], layer)
                )
            return index

        if any(len(each.units) for each in groups):
            for index in map_on_cores(show, range(len(stimuli)), 1 + network.reentrant):
                advance(index / len(stimuli))
        return {
            "signal": signal,
            "units": np.array([each.sum(np.ones(len(each.units))) for each in groups], int),
            "usable": stimuli.labels.get("usable", np.ones(len(stimuli), bool)),
        }

    def at(self, criterion: Criterion) -> dict[str, tuple[int, np.ndarray]]:
        """For each layer: the number of units that the criterion selects, and their signal."""
        found, stop = self.load(), self.stops.index(criterion) or ()
        rows = zip(self.names, found["units"], found["signal"], strict=True)
        return {layer: (int(units[stop]), signal[stop]) for layer, units, signal in rows}

    def _selections(self) -> list[Selection]:
        return [Selection(self.source, layer, self.stops.criterion) for layer in self.names]
