"""Recording against a plain loop: python -m benchmarks.extraction [NETWORK...]"""

import sys
import time

import numpy as np
import torch

from benchmarks.common import NUMSENSE, empty_cache, report, run
from numsense_core import Study
from numsense_core.networks.network import normalise

NETWORKS = ["resnet18", "convnext_tiny-untrained", "facebook/dinov2-small"]
BATCH = 16


@torch.inference_mode()
def plain_loop(study: Study, images: torch.Tensor) -> float:
    """Seconds to keep each layer's output, batch by batch, with forward hooks."""
    module, kept = study.load().module, []
    paths = {layer.path for layer in study.chosen_layers}
    hooks = [
        module.get_submodule(path).register_forward_hook(lambda *seen: kept.append(seen[2].clone()))
        for path in paths
    ]
    start = time.perf_counter()
    for batch in images.split(BATCH):
        module(normalise(batch, study.model.architecture))
    seconds = time.perf_counter() - start
    for hook in hooks:
        hook.remove()
    return seconds


def main(names: list[str]) -> None:
    for name in names:
        with empty_cache():
            stimuli = (study := Study(network=name)).draw()
            images = torch.tensor(np.stack([stimuli[index] for index in range(len(stimuli))]))
            layers = study.model.architecture.names
            study.restyled(numerosities=(1, 2), levels=2).record(layers)  # Loads everything.
            plain, start = plain_loop(study, images), time.perf_counter()
            study.record(layers)
            ours = time.perf_counter() - start
            report(f"{name}: a plain loop", plain, "s")
            report(f"{name}: faster by", plain / ours, "×", least=1)
            whole = run(*NUMSENSE, "study", "whole", "--network", name)
            report(f"{name}: a whole study", whole.seconds, "s")
            report(f"{name}: its peak memory", whole.gigabytes, "GB", most=3)


if __name__ == "__main__":
    main(sys.argv[1:] or NETWORKS)
