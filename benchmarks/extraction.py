"""Recording against a plain loop: python -m benchmarks.extraction [NETWORK...]"""

import sys
import time

import numpy as np
import torch

from benchmarks.common import NUMSENSE, empty_cache, report, run
from numsense_core import Study
from numsense_core.networks.network import normalise

NETWORKS = ["resnet50", "convnext_tiny-untrained", "google/vit-base-patch16-224"]
BATCH = 16


@torch.inference_mode()
def plain_loop(study: Study) -> float:
    """Seconds to draw the images and keep each layer's output, with forward hooks."""
    module, kept = study.load().module, []
    paths = {layer.path for layer in study.chosen_layers}
    hooks = [
        module.get_submodule(path).register_forward_hook(lambda *seen: kept.append(seen[2].clone()))
        for path in paths
    ]
    start = time.perf_counter()
    for batch in torch.tensor(np.stack(list(study.draw()))).split(BATCH):
        module(normalise(batch, study.model.architecture))
    seconds = time.perf_counter() - start
    for hook in hooks:
        hook.remove()
    return seconds


def main(names: list[str]) -> None:
    for name in names:  # First, since a child's peak memory starts from its parent's.
        with empty_cache():
            whole = run(*NUMSENSE, "study", "whole", "--network", name)
        report(f"{name}: a whole study", whole.seconds, "s")
        report(f"{name}: its peak memory", whole.gigabytes, "GB", most=3)
    for name in names:
        with empty_cache():
            layers = (study := Study(network=name)).model.architecture.names
            study.restyled(numerosities=(1, 2), levels=2).record(layers)  # Loads everything.
            plain, start = plain_loop(study), time.perf_counter()
            study.record(layers)
            report(f"{name}: faster by", plain / (time.perf_counter() - start), "×", least=1)
            report(f"{name}: the plain loop", plain, "s")


if __name__ == "__main__":
    main(sys.argv[1:] or NETWORKS)
