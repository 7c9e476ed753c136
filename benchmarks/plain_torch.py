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


@torch.inference_mode()
def main() -> None:
    study = Study()
    stimuli, regression, network = study.draw(), study.regression, study.load()
    batches = torch.tensor(np.stack([stimuli[i] for i in range(len(stimuli))])).split(BATCH)
    network.module(normalise(batches[0], network.architecture))

    start = time.perf_counter()
    for batch in batches:
        network.module(normalise(batch, network.architecture))
    bare_pass = time.perf_counter() - start

    layers = [torch.empty(len(stimuli), layer.units) for layer in study.chosen_layers]
    for number, batch in enumerate(batches):
        signal, waiting = normalise(batch, network.architecture), iter(layers)
        for module in network.module:
            signal = module(signal)
            if isinstance(module, torch.nn.ReLU):
                rows = slice(number * BATCH, (number + 1) * BATCH)
                next(waiting)[rows] = signal.permute(0, 2, 3, 1).flatten(1)

    draws = shuffles(regression.cells, regression.levels, study.permutations, 0)
    donors = np.vstack([np.arange(len(stimuli)), draws])
    target = torch.tensor(regression.target[donors].transpose(2, 0, 1), dtype=torch.float32)
    confounds = torch.tensor(np.stack(regression.confounds).mT, dtype=torch.float32)
    rows, selective = target.flatten(0, 1).contiguous(), []
    for responses in layers:
        counts = torch.zeros(len(donors), dtype=torch.int64)
        for tile in responses.split(TILE, 1):
            z = tile - tile[0]
            z -= z.mean(0)
            z /= z.norm(dim=0).clamp(min=1e-30)
            clean = (confounds @ z).square().sum(1).amax(0) < 0.05
            r_squared = (rows @ z).square_().view(len(target), len(donors), -1).sum(0)
            counts += ((r_squared > 0.1) & clean).sum(1)
        selective.append(int(counts[0]))
    print(json.dumps({"bare_pass": bare_pass, "selective": selective}))


if __name__ == "__main__":
    main()
