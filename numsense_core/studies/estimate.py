"""Roughly how long jobs will take, before they start."""

import os
from collections.abc import Iterable

from numsense_core.runtime.job import Job
from numsense_core.runtime.store import store
from numsense_core.studies.entries import Entries
from numsense_core.studies.study import Study

#: Seconds to start a job's process and load a network.
START = 6
#: Multiplications a second on an ordinary core, until a network has been timed on this machine.
USUAL_PACE = 5e10
#: A shorter pass says more about overheads than about the processor.
FEWEST_TIMED = 2e11
#: Measuring a unit costs about as much as this many multiplications an image, and its null more.
MEASURING, SHUFFLING = 160, 960


def seconds_for(jobs: Iterable[Job]) -> float:
    """On this machine. Nearly all of it is showing images to networks."""
    total, shown, pace = 0.0, set(), _pace()
    for job in (job for job in jobs if not job.is_done()):
        study: Study = getattr(job, "other", None) or job.study  # type: ignore[attr-defined]
        entries, layers = Entries(study), study.chosen_layers
        work = getattr(job, "multiplications", 0)
        if not work:
            work = sum(layer.units for layer in layers)
            work *= MEASURING + SHUFFLING * bool(getattr(job, "grids", ()))
            if study not in shown and any(f"responses/{n.name}" not in entries for n in layers):
                work += study.model.architecture.multiplications_to(layers[-1])
        total += START + len(study.draw()) * work / pace
        shown.add(study)
    return total


def note_pace(multiplications: float, seconds: float) -> None:
    """Remember how fast a network ran. A trial of its own would only time a busy machine."""
    if multiplications >= FEWEST_TIMED:
        store().put("pace", {"pace": multiplications / seconds})


def _pace() -> float:
    timed = store().get("pace")
    return float(timed["pace"]) if timed else USUAL_PACE * min(4, os.cpu_count() or 1)
