"""Roughly how long jobs will take, before they start."""

import time
from collections.abc import Iterable
from functools import cache

import numpy as np

from numsense_core.runtime.job import Job
from numsense_core.studies.entries import Entries
from numsense_core.studies.study import Study

#: Seconds to start a job's process and load a network.
START = 6


def seconds_for(jobs: Iterable[Job]) -> float:
    """On this machine's CPU. Nearly all of it is showing images to networks."""
    total, shown = 0.0, set()
    for job in (job for job in jobs if not job.is_done()):
        study: Study = getattr(job, "other", None) or job.study  # type: ignore[attr-defined]
        entries = Entries(study)
        kept = all(f"responses/{layer.name}" in entries for layer in study.chosen_layers)
        passes = getattr(job, "passes", 0) + (not kept and study not in shown)
        # Measuring a unit costs about 160 multiplications an image, and its null six times that.
        units = sum(layer.units for layer in study.chosen_layers) * (
            1 + 6 * bool(getattr(job, "grids", ()))
        )
        work = passes * study.model.architecture.multiplications + 160 * units
        total += START + len(study.draw()) * work / _multiplications_per_second()
        shown.add(study)
    return total


@cache
def _multiplications_per_second() -> float:
    square, times = np.ones((700, 700), np.float32), []
    for _ in range(4):
        start = time.perf_counter()
        square @ square
        times.append(time.perf_counter() - start)
    return 700**3 / min(times)
