"""The baseline: every activation in memory, then a matrix product per tile, for one threshold."""

import json
import time

import numpy as np
import torch

from numsense_core import Study
from numsense_core.networks.network import normalise
from numsense_core.stats.shuffles import shuffles

#: The quickest sizes on two cores.
BATCH, TILE = 5, 64


def inputs(study: Study) -> list[torch.Tensor]:
    stimuli = study.draw()
    images = torch.tensor(np.stack([stimuli[i] for i in range(len(stimuli))]))
    return [normalise(batch, study.model.architecture) for batch in images.split(BATCH)]


def activations(study: Study) -> list[torch.Tensor]:
    """For each layer, shape (stimuli, units)."""
    layers = [torch.empty(len(study.draw()), layer.units) for layer in study.chosen_layers]
    for number, signal in enumerate(inputs(study)):
        rows, waiting = slice(number * BATCH, (number + 1) * BATCH), iter(layers)
        for module in study.load().module:
            signal = module(signal)
            if isinstance(module, torch.nn.ReLU):
                next(waiting)[rows] = signal.permute(0, 2, 3, 1).flatten(1)
    return layers


@torch.inference_mode()
def main() -> None:
    study = Study()
    stimuli, regression, network = study.draw(), study.labelling.regression, study.load().module
    batches = inputs(study)
    network(batches[0])
    start = time.perf_counter()
    for batch in batches:
        network(batch)
    bare_pass = time.perf_counter() - start

    layers = activations(study)
    draws = shuffles(regression.cells, regression.levels, study.permutations, 0)
    orders = np.vstack([np.arange(len(stimuli)), draws])
    target = torch.tensor(regression.target[orders].transpose(2, 0, 1), dtype=torch.float32)
    confounds = torch.tensor(np.stack(regression.confounds).mT, dtype=torch.float32)
    rows = target.flatten(0, 1).contiguous()
    for responses in layers:
        counts = torch.zeros(len(orders), dtype=torch.int64)
        for tile in responses.split(TILE, 1):
            z = tile - tile[0]
            z -= z.mean(0)
            z /= z.norm(dim=0).clamp(min=1e-30)
            clean = (confounds @ z).square().sum(1).amax(0) < 0.05
            r_squared = (rows @ z).square_().view(len(target), len(orders), -1).sum(0)
            counts += ((r_squared > 0.1) & clean).sum(1)
    print(json.dumps({"bare_pass": bare_pass}))


if __name__ == "__main__":
    main()
