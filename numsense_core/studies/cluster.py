"""Filling the cache from a Dask cluster. Only this process writes to it."""

import pkgutil
import time
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from numsense_core.errors import InputError
from numsense_core.networks import offering
from numsense_core.runtime.progress import Progress
from numsense_core.runtime.store import Arrays, temporary_cache
from numsense_core.studies.work import Work

Key = TypeVar("Key")

#: Seconds in which the scheduler must answer.
PATIENCE = 15


def run_on_cluster(
    cells: Mapping[Key, Work], scheduler: str, progress: Progress
) -> Iterator[tuple[Key, Exception]]:
    """Yields the cells that failed."""
    try:
        from distributed import Client, as_completed

        client = Client(scheduler, timeout=PATIENCE, set_as_default=False)
    except ImportError:
        raise InputError(
            'A cluster needs Dask: pip install ".[cluster]" in the checkout.'
        ) from None
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}. Check the address.") from error

    with client:
        pending = {}
        for cell, work in cells.items():
            try:
                work.fetch(progress)
                if not work.is_done():
                    order = work.as_order(), offering.named()
                    pending[client.submit(compute_cell, *order, pure=False)] = cell, work
            except Exception as error:
                yield cell, error
        total = len(pending)
        # Some clusters start workers only once they have tasks, which can take minutes.
        while pending and not client.nthreads():
            progress("Waiting for a worker. Start one with `dask worker ADDRESS`", 0)
            time.sleep(0.5)
        progress("Running on the cluster", 0)
        for number, future in enumerate(as_completed(list(pending), loop=client.loop)):
            cell, work = pending.pop(future)
            try:
                _store(work, future.result())
            except Exception as error:
                yield cell, error
            future.release()
            progress("Running on the cluster", (number + 1) / total)


def compute_cell(order: dict[str, Any], networks: list[str]) -> dict[str | None, Arrays]:
    """On a worker: do the work in a cache of its own, and hand its steps' arrays back."""
    offering.offer(networks)
    with temporary_cache():
        (work := pkgutil.resolve_name(order["kind"])(**order["settings"])).run()
        return {step.fingerprint(): step.load() for step in work.steps()}


def _store(work: Work, computed: dict[str | None, Arrays]) -> None:
    steps = {step.fingerprint(): step for step in work.steps()}
    if steps.keys() != computed.keys():
        raise InputError("A worker has other weights or libraries. Install the same everywhere.")
    for fingerprint, step in steps.items():
        step.put(computed[fingerprint])
