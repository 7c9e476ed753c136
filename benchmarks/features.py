"""The other commands and the Python statistics, on small and large inputs, cold and again."""

import shlex
import sys
import time

import numpy as np

from benchmarks.common import NUMSENSE, empty_cache, report, run

#: In order, in one cache: later lines build on earlier ones, as a user's would.
LINES = """
--help
stimuli whole --seed 7 --out {folder}/small
stimuli intermixed --seed 7 --shape mixed --dot-scale 0.7 --repeats 16 --out {folder}/large
measure {folder}/small --csv
measure {folder}/large --csv
study whole --network resnet18 --seed 7
study whole --network vit-tiny --seed 7
study {folder}/small --target numerosity --confounds total_area,hull --layers conv13
study nasr --seed 7 --layers conv13
control nasr population --seed 7 --layers conv13
study lines --seed 7
study lines --seed 7 --report {folder}/report.html
study lines --seed 7 --units {folder}/units.parquet
study lines --seed 7 --save {folder}/lines.numsense
open {folder}/lines.numsense
unit lines conv13:3:7:7 --seed 7
unit lines conv6:3:20:20 --seed 7
control lines replication --seed 7
control lines scaling --seed 7
control whole ladder --seed 7
control whole kinds --seed 7
control whole ladder --seed 7 --network blur
control lines stability --seed 7 --layers conv13
control lines readout --seed 7
control lines comparison --seed 7
control lines ablation --seed 7 --silence conv12
control wide perceived --seed 7
control clustering illusion --seed 7
control whole similarity --seed 7
control whole trials --seed 7
scorecard --networks vgg16 --seed 8
counting --seed 7 --experiment 2
counting --seed 7 --experiment 6 --images 4800
"""


def statistics() -> None:
    from numsense_core import permutation_test, sensitivity

    rng = np.random.default_rng(7)
    for stimuli, units in ((60, 300), (600, 200_000)):
        responses = rng.standard_normal((stimuli, units), np.float32)
        number, kind = np.arange(stimuli) % 6, np.arange(stimuli) // 6 % 2
        calls = {
            "sensitivity": (sensitivity,),
            "permutation_test": (permutation_test, {"kind": kind}),
            "permutation_test, continuous": (permutation_test, {"area": rng.random(stimuli)}),
        }
        for name, (function, *confounds) in calls.items():
            start = time.perf_counter()
            function(responses, number, *confounds)
            report(f"{name}: {stimuli} × {units:,}", time.perf_counter() - start, "s")


def main(wanted: list[str]) -> None:
    print(f"{'Cold, s':>8}{'Again, s':>9}{'Peak, GB':>9}")
    with empty_cache() as folder:
        for line in LINES.strip().splitlines():
            if not wanted or any(word in line for word in wanted):
                words = shlex.split(line.format(folder=shlex.quote(str(folder))))
                cold, again = run(*NUMSENSE, *words), run(*NUMSENSE, *words)
                figures = f"{cold.seconds:8.1f}{again.seconds:9.1f}{cold.gigabytes:9.1f}"
                print(figures, line.replace("{folder}/", ""), flush=True)
    if not wanted or "statistics" in wanted:
        statistics()


if __name__ == "__main__":
    main(sys.argv[1:])
