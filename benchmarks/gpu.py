"""Whole studies on a GPU, in a process that is ready, as the dashboard's worker is.

python -m benchmarks.gpu [NETWORK [STIMULI...]]. The same studies then run on the CPU.
"""

import os
import sys
import time

import torch

from benchmarks.common import NUMSENSE, empty_cache, report, run
from numsense_core import Study, run_study
from numsense_core.networks.device import best_device
from numsense_core.stimuli.catalogue import FRACTION_FORMATS


def timed(study: Study, device: str):
    os.environ["NUMSENSE_DEVICE"] = device
    with empty_cache():
        run_study(study.restyled(seed=1).only(study.chosen_layers[-1].name))
        start = time.perf_counter()
        table = run_study(study).table
        return time.perf_counter() - start, table


def main(network: str = "vgg16-untrained", *names: str) -> None:
    if (gpu := best_device().type) == "cpu":
        sys.exit("There is no GPU.")
    for name in names or ("whole", *FRACTION_FORMATS):
        study = Study(stimuli=name, network=network)
        (seconds, found), (on_cpu, expected) = timed(study, gpu), timed(study, "cpu")
        report(f"{name}: on the GPU", seconds, "s", most=3)
        report(f"{name}: on {torch.get_num_threads()} cores", on_cpu, "s")
        for column in ("selective", "constant"):
            apart = (found[column] - expected[column]).abs()
            report(f"{name}: {column} units apart, of {expected[column].sum():,}", apart.sum(), "")
    if gpu == "cuda":
        report("Peak memory on the GPU", torch.cuda.max_memory_allocated() / 1e9, "GB")
    os.environ["NUMSENSE_DEVICE"] = gpu
    with empty_cache():
        report(
            "whole: the command",
            run(*NUMSENSE, "study", "whole", "--network", network).seconds,
            "s",
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
