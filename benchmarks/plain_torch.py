"""The baseline: what a careful engineer would write in plain PyTorch, for one pair of thresholds.

It holds every activation in memory. It shuffles only the units that vary and pass the confounds,
with whichever of torch's two matrix products is faster on this processor.
"""

import time
from collections.abc import Callable

import numpy as np
import torch
from torch.nn.functional import conv2d

from numsense_core import Study
from numsense_core.networks.network import normalise
from numsense_core.stats.shuffles import shuffles

#: The quickest sizes on two cores.
BATCH, TILE, BLOCK = 5, 4096, 256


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
def bare_pass() -> float:
    """Seconds for VGG16's convolutions over the 125 images, with nothing kept."""
    network, batches = Study().load().module, inputs(Study())
    network(batches[0])
    return _seconds(lambda: [network(batch).shape for batch in batches])


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def fastest_product(rows: torch.Tensor) -> Callable[[torch.Tensor], torch.Tensor]:
    """``rows @ z``. On some processors a convolution's library does it twice as fast."""
    as_pixels = rows[None, None].permute(0, 3, 1, 2)

    def by_convolution(z: torch.Tensor) -> torch.Tensor:
        return conv2d(as_pixels, z.T[..., None, None])[0, :, 0].T

    z = torch.rand(rows.shape[1], BLOCK)
    products = rows.matmul, by_convolution
    return min(products, key=lambda each: min(_seconds(lambda: each(z)) for _ in range(5)))


@torch.inference_mode()
def main() -> None:
    study = Study()
    regression, layers = study.labelling.regression, activations(study)
    draws = shuffles(regression.cells, regression.levels, study.permutations, 0)
    orders = np.vstack([np.arange(len(study.draw())), draws])
    target = torch.tensor(regression.target[orders].transpose(2, 0, 1), dtype=torch.float32)
    confounds = torch.tensor(np.stack(regression.confounds).mT, dtype=torch.float32)
    project = fastest_product(target.flatten(0, 1).contiguous())
    for responses in layers:
        kept = []
        for tile in responses.split(TILE, 1):
            z = tile - tile[0]
            z = z[:, z.abs().amax(0) > 0]
            z -= z.mean(0)
            z /= z.square().sum(0).sqrt()
            kept.append(z[:, (confounds @ z).square().sum(1).amax(0) < 0.05].T)
        counts = torch.zeros(len(orders))
        for z in torch.cat(kept).split(BLOCK):
            r_squared = project(z.T).square_().view(len(target), len(orders), -1).sum(0)
            counts += r_squared.gt_(0.1).sum(1)
        print(int(counts[0]))


if __name__ == "__main__":
    main()
