"""How often each model passes cue conflict and scaling, as rows of a Markdown table.

Run it as a part of the validity benchmark: python -m benchmarks.validity impostors [STIMULI ...]
"""

from collections import Counter

from scipy.stats import binom
from torch import nn

from numsense_core import Study, conflict, register_network, scaling
from numsense_core.networks.families.references import NUMBER_BLIND, Reference
from numsense_core.stimuli.catalogue import DESIGNS, FRACTION_FORMATS, plain_designs
from tests.planted import Cue

#: The designs were worked out on seeds below these.
SEEDS = range(200, 240, 2)
CUES = ("hull", "density")


def impostors(*designs):
    """Each cell counts the seeds that pass, and in brackets those with too few to tell."""
    networks = {name: name for name in Reference.offered()}
    networks |= {name: register_network(nn.Sequential(Cue(name))) for name in CUES}
    print("| Stimuli |", " | ".join(networks), "|")
    for design in designs or plain_designs():
        test, able = (scaling, "divider") if design in FRACTION_FORMATS else (conflict, "counter")
        counts = {name: Counter() for name in networks}
        for seed in SEEDS:
            for name, network in networks.items():
                study = Study(stimuli=DESIGNS[design](seed=seed), network=network)
                counts[name][test(study).verdict] += 1
        cells = []
        for name, count in counts.items():
            too_many = count["passes"] > binom.ppf(0.99, len(SEEDS), 0.05)
            missed = count["passes"] < 0.9 * len(SEEDS) if name == able else too_many
            missed &= name in (able, *NUMBER_BLIND, *CUES)
            undecided = f" ({count['too few to tell']})" * bool(count["too few to tell"])
            cells.append(f"{count['passes']}{undecided}" + " MISSED" * bool(missed))
        print(f"| {design} |", " | ".join(cells), "|", flush=True)
