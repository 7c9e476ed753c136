"""Cold VGG16 studies against plain batched PyTorch: python -m benchmarks.study [STIMULI...]"""

import json
import sys
import time

from benchmarks.common import NUMSENSE, empty_cache, megabytes_in, report, run
from numsense_core.analyses.selectivity.analysis import run_study
from numsense_core.runtime.progress import silent
from numsense_core.stimuli.catalogue import FRACTION_FORMATS
from numsense_core.studies.study import Study

DEEPEST = "conv11,conv12,conv13"


def timed_study(stimuli: str) -> None:
    """Prints the seconds from the first image shown to the last layer's proportion."""
    began = {}

    def progress(stage: str, done: float) -> None:
        began.setdefault(stage.split()[0], time.perf_counter())

    run_study(stimuli=stimuli, progress=progress)
    early = began["Shuffling"] - began["Showing"]
    print(json.dumps({"proportions": early}))


def main(names: list[str]) -> None:
    Study().model.weights.fetch(silent)
    with empty_cache():
        run(*NUMSENSE, "study", "whole", "--network", "alexnet-untrained")  # Compiles the kernel.
        plain = run(sys.executable, "-m", "benchmarks.plain_torch")
    bare = plain.result["bare_pass"]
    report("Bare forward pass", bare, "s")
    report("Plain batched PyTorch", baseline := plain.seconds - bare, "s")
    report("Plain batched PyTorch: peak memory", plain.gigabytes, "GB")

    for name in names:
        with empty_cache() as cache:
            cold = run(sys.executable, "-m", "benchmarks.study", "--child", name)
            report(f"{name}: cold study", cold.seconds, "s")
            report(f"{name}: faster than plain PyTorch by", baseline / cold.seconds, "×", least=3)
            early = cold.result["proportions"] / bare
            report(f"{name}: every proportion, over a bare pass", early, "×", most=1.5)
            report(f"{name}: peak memory", cold.gigabytes, "GB", most=3)
            report(f"{name}: cache", megabytes_in(cache), "MB", most=600)
            again = run(*NUMSENSE, "study", name, "--csv")
            report(f"{name}: cached, from the command line", again.seconds, "s")
            if name in FRACTION_FORMATS:
                other = ("--ratio-thresholds", "0.15,0.05,0.2")
                ratio = run(*NUMSENSE, "control", name, "ratio", *other)
                report(f"{name}: ratio test at new thresholds", ratio.seconds, "s", most=15)

    if "whole" in names:
        with empty_cache():
            usual, tenfold = (
                run(*NUMSENSE, "study", "whole", "--layers", DEEPEST, "--repeats", repeats)
                for repeats in ("1", "10")
            )
        report(
            "1,250 images on three layers, over 125", tenfold.seconds / usual.seconds, "×", most=11
        )
        report("1,250 images on three layers: peak memory", tenfold.gigabytes, "GB", most=3)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        timed_study(sys.argv[2])
    else:
        main(sys.argv[1:] or ["whole", *FRACTION_FORMATS])
