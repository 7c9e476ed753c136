"""Each other command on a small and a large input, cold and again, with its peak memory."""

import shlex
import sys

from benchmarks.common import NUMSENSE, empty_cache, run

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
control lines stability --seed 7 --layers conv13
control lines readout --seed 7
control lines comparison --seed 7
control lines ablation --seed 7 --silence conv12
counting --seed 7 --experiment 2
counting --seed 7 --experiment 6 --images 4800
"""


def main(wanted: list[str]) -> None:
    print(f"{'Cold, s':>8}{'Again, s':>9}{'Peak, GB':>9}")
    with empty_cache() as folder:
        for line in LINES.strip().splitlines():
            if not wanted or any(word in line for word in wanted):
                words = shlex.split(line.format(folder=shlex.quote(str(folder))))
                cold, again = run(*NUMSENSE, *words), run(*NUMSENSE, *words)
                figures = f"{cold.seconds:8.1f}{again.seconds:9.1f}{cold.gigabytes:9.1f}"
                print(figures, line.replace("{folder}/", ""), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
