"""Running a sweep into one table: on this machine, or on a Dask cluster."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from numsense_core.controls.kept_sweeps import earlier_run, keep
from numsense_core.controls.sweep_plan import KEYS, Cell, Sweep
from numsense_core.errors import InputError, NumsenseError
from numsense_core.runtime.folders import borrowing_cache
from numsense_core.runtime.progress import Progress, part_of, silent
from numsense_core.runtime.store import Arrays
from numsense_core.studies.entries import Entries
from numsense_core.studies.results import COLUMNS, Results
from numsense_core.studies.study_job import StudyJob, run_study
from numsense_core.studies.tables import readable
from numsense_core.text import percent


def run_sweep(
    sweep: Sweep, scheduler: str | None = None, progress: Progress = silent
) -> pd.DataFrame:
    """A row per cell and layer. A cell that failed has one row, with its cause under ``error``.
    A cell without a valid test has its proportions, and the reason there.

    Finished cells are in the cache, so a sweep that was interrupted carries on where it stopped.
    The table so far is kept for the dashboard.
    """
    if axes := sorted(dict(sweep.settings).keys() & {"network", "seed"}):
        raise InputError(f"A sweep varies the {axes[0]} itself. Give it as --{axes[0]}s.")
    earlier = earlier_run(sweep)
    failures = dict(_run_on_cluster(sweep, scheduler, progress)) if scheduler else {}
    tables = []
    for number, cell in enumerate(sweep.cells):
        try:
            if cell in failures:
                raise failures[cell]
            within = part_of(progress, number, len(sweep.cells))
            results = run_study(sweep.study(cell), sweep.thresholds, progress=within)
            table = results.table.copy()
            if results.caveat:
                table.loc[table.index[-1], "error"] = results.caveat
        except Exception as error:  # One cell's failure must not lose the others.
            table = pd.DataFrame({"error": [_cause(error)]})
        tables.append(table.assign(**dict(zip(KEYS, cell, strict=True))))
        whole = pd.concat(tables, ignore_index=True).reindex(columns=[*KEYS, *COLUMNS, "error"])
        whole = whole.astype(dict.fromkeys(["units", "constant", "selective"], "Int64"))
        keep(sweep, whole, earlier)
    return whole


def readable_sweep(table: pd.DataFrame) -> pd.DataFrame:
    """The cells that finished, worded for reading."""
    done = table.dropna(subset="proportion")
    worded = readable(done)[["Layer", "Selective", "Proportion", "Null median", "p"]]
    return done[KEYS].rename(columns=str.capitalize).join(worded)


def sweep_finding(table: pd.DataFrame) -> str:
    deepest = table.dropna(subset="proportion").groupby(KEYS, sort=False).tail(1)
    if deepest.empty:
        return "Every cell of this sweep failed."
    means = deepest.groupby(["network", "stimuli"])["proportion"].mean()
    best = " on ".join(means.idxmax())
    return (
        f"In the deepest layer studied, {(deepest['p'] <= 0.05).sum()} of {len(deepest)} studies "
        f"have more selective units than chance; {best} has the most ({percent(means.max())})."
    )


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, NumsenseError) else f"{type(error).__name__}: {error}"


def _run_on_cluster(
    sweep: Sweep, scheduler: str, progress: Progress
) -> Iterator[tuple[Cell, Exception]]:
    """Fill the cache from the cluster, and yield the failed cells. Only this process writes."""
    try:
        from distributed import Client, as_completed

        client = Client(scheduler, timeout=15, set_as_default=False)
    except ImportError:
        raise InputError(
            'A cluster needs Dask: pip install ".[cluster]" in the checkout.'
        ) from None
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}. Check the address.") from error

    with client:
        pending = {}
        for cell in sweep.cells:
            try:
                study = sweep.study(cell)
                study.check()
                entries = Entries.for_writing(study, progress)
                if not (job := StudyJob(study=study, grids=(sweep.thresholds.grid,))).is_done():
                    order = job.model_dump(mode="json")
                    pending[client.submit(compute_cell, order, pure=False)] = cell, entries
            except Exception as error:
                yield cell, error
        total = len(pending)
        for number, future in enumerate(as_completed(list(pending), loop=client.loop)):
            cell, entries = pending.pop(future)
            try:
                source, computed = future.result()
                if source != entries.source:
                    raise InputError(
                        "A worker has other weights or libraries. Install the same everywhere."
                    )
                for name, arrays in computed.items():
                    entries.put(name, arrays)
            except Exception as error:
                yield cell, error
            future.release()
            progress("Running on the cluster", (number + 1) / total)


def compute_cell(order: dict[str, Any]) -> tuple[str | None, dict[str, Arrays]]:
    """On a worker: run a study in a cache of its own, and hand its entries back."""
    with tempfile.TemporaryDirectory() as folder, borrowing_cache(Path(folder)):
        job = StudyJob(**order)
        job.run()
        entries = Results(job.study).entries
        return entries.source, {name: entries.require(name) for name in job.entry_names()}
