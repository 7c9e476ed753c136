"""A readout's estimates for images that are shown once, and never recorded."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from numsense_core.analyses.decoders import Decoders, measurements
from numsense_core.networks.layer import Layer
from numsense_core.recording.steps import Advance, Recordings, Step
from numsense_core.runtime.store import Arrays
from numsense_core.stats.labels import FOLDS
from numsense_core.studies.study import Study


@dataclass(frozen=True)
class Estimates(Step):
    """In log2 units, shape (layers, folds, images), by the decoders of the ``training`` study.

    ``cues`` are each image's measured total area and hull.
    """

    source: Study
    names: tuple[str, ...]
    training: Study
    seed: int

    @property
    def stage(self) -> str:
        return f"Showing the network {len(self.source.labelling):,} test images"

    @property
    def cost(self) -> float:
        return self.source.model.architecture.multiplications_to(self.source.layer(self.names[-1]))

    def needs(self) -> Sequence[Decoders]:
        return [Decoders(self.training, name, self.seed) for name in self.names]

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        import torch

        from numsense_core.networks.passes import Maps, sample_of

        study, network, stimuli = self.source, self.source.load(), self.source.draw()
        estimates, readouts = np.zeros((len(self.names), FOLDS, len(stimuli))), {}
        for step, found in zip(self.needs(), estimates, strict=True):
            decoders = step.of_folds()
            units = np.unique(np.concatenate([each.units for each in decoders]))
            weights = np.zeros((FOLDS, len(units)))
            for fold, each in enumerate(decoders):
                weights[fold, np.searchsorted(units, each.units)] = each.weights
                found[fold] = each.intercept
            readouts[study.layer(step.input)] = found, torch.from_numpy(units), weights

        def read(images: range, layer: Layer, maps: Maps) -> None:
            found, units, weights = readouts[layer]
            chosen = maps.of_units(units.to(network.device)).cpu().numpy()
            found[:, images.start : images.stop] += np.einsum("fu,iu->fi", weights, chosen)

        for done in network.pass_for(sample_of(stimuli), readouts, relu=study.relu).over(
            stimuli, read
        ):
            advance(done)
        return {"estimates": estimates, "cues": measurements(study, ["total_area", "hull"])}
