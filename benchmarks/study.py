"""Cold VGG16 studies from the command line: python -m benchmarks.study [STIMULI...]"""

import sys

from benchmarks.common import NUMSENSE, empty_cache, megabytes_in, report, run
from benchmarks.plain_torch import bare_pass
from numsense_core.stimuli.catalogue import FRACTION_FORMATS

#: Bare passes for a whole command, where fewer than the fractions' 3.25.
MOST = {"whole": 1.75}
DEEPEST = "conv11,conv12,conv13"


def main(names: list[str]) -> None:
    report("Bare forward pass", bare := bare_pass(), "s")
    with empty_cache():
        run(*NUMSENSE, "study", "whole", "--network", "alexnet-untrained")  # Compiles the loops.
        plain = run(sys.executable, "-m", "benchmarks.plain_torch")
    report("Careful plain PyTorch", plain.seconds, "s")
    report("Careful plain PyTorch: peak memory", plain.gigabytes, "GB")

    for name in names:
        with empty_cache() as cache:
            cold = run(*NUMSENSE, "study", name, "--csv")
            report(f"{name}: cold study", cold.seconds, "s")
            report(f"{name}: cold study", cold.seconds / bare, "passes", most=MOST.get(name, 3.25))
            if name == "whole":
                report(f"{name}: faster than plain", plain.seconds / cold.seconds, "×", least=6)
            report(f"{name}: peak memory", cold.gigabytes, "GB", most=3)
            report(f"{name}: cache", megabytes_in(cache), "MB", most=600)
            report(f"{name}: cached", run(*NUMSENSE, "study", name, "--csv").seconds, "s")
            for other in (("--threshold", "0.12"), ("--permutations", "4000")):
                again = run(*NUMSENSE, "study", name, *other)
                report(f"{name}: then with {' '.join(other)}", again.seconds / bare, "passes")
            test, most = ("scaling", 2) if name in FRACTION_FORMATS else ("conflict", 4)
            third = run(*NUMSENSE, "control", name, test)
            report(f"{name}: then {test}", third.seconds / bare, "passes", most=most)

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
    main(sys.argv[1:] or ["whole", *FRACTION_FORMATS])
