"""Roughly how long steps will take, before they start."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from numsense_core.recording.steps import Step, still_to_do
from numsense_core.runtime.cache import Entry

#: Seconds to start a job's process and load a network.
START = 6
#: Multiplications a second on an ordinary core, until a network has been timed on this machine.
USUAL_PACE = 5e10
#: A shorter pass says more about overheads than about the processor.
FEWEST_TIMED = 2e11


@dataclass(frozen=True)
class _Pace(Entry):
    """Multiplications a second in the latest pass."""


def seconds_for(steps: Iterable[Step]) -> float:
    """On this machine. Nearly all of it is showing images to networks."""
    work = 0.0
    for run in still_to_do(steps):
        source, layers = run[0].source, {name for step in run for name in step.layers}
        work += len(source.labelling) * (source.recording_cost(layers) + sum(s.cost for s in run))
    timed = _Pace().read()
    return START + work / (
        float(timed["pace"]) if timed else USUAL_PACE * min(4, os.cpu_count() or 1)
    )


def note_pace(multiplications: float, seconds: float) -> None:
    """Remember how fast a network ran. A trial of its own would only time a busy machine."""
    if multiplications >= FEWEST_TIMED:
        _Pace().put({"pace": multiplications / seconds})
