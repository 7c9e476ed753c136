"""The selected units as one signal, which is then followed onto images that did not select them.

Each unit gets the sign of its slope on the log of the target, and is divided by its standard
deviation, both from the study's images. The signal is their sum.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from numsense_core.analyses.steps import Selection
from numsense_core.networks.layer import Layer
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
        import torch

        from numsense_core.networks.passes import Maps, sample_of

        study, network = self.source, self.source.load()
        stimuli = self.shown.draw(network.architecture.side)
        groups = []
        for selection in self._selections():
            advance(0)  # So that cancelling need not wait for them all.
            groups.append(selection.groups(self.stops))
        # Filled in place, since small arrays made along the way would pin the large ones' memory.
        signal = np.zeros((len(self.names), *self.stops.shape, len(stimuli)))
        followed = {
            study.layer(name): (row, each, UnitWeights(study, name).load()["weights"][each.places])
            for name, row, each in zip(self.names, signal, groups, strict=True)
            if len(each.units)
        }

        def add_up(images: range, layer: Layer, maps: Maps) -> None:
            row, each, weights = followed[layer]
            found = maps.of_units(torch.from_numpy(each.units).to(network.device))
            for image, responses in zip(images, found.cpu().numpy(), strict=True):
                row[..., image] = each.sum(weights * responses)

        if followed:
            showing = network.pass_for(sample_of(stimuli), followed, relu=study.relu)
            for done in showing.over(stimuli, add_up):
                advance(done)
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
