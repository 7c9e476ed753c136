"""Networks × stimulus sets × seeds, as one table: on this machine, or on a Dask cluster."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from numsense_core.errors import InputError, NumsenseError
from numsense_core.runtime.folders import borrowing_cache, kept_folder, writing
from numsense_core.runtime.progress import Progress, part_of, silent
from numsense_core.runtime.store import Arrays
from numsense_core.spec import Listed, Ranged, Seed, Spec, command_line, digest
from numsense_core.stats.thresholds import Thresholds
from numsense_core.studies.entries import Entries
from numsense_core.studies.results import COLUMNS, Results
from numsense_core.studies.study import Study
from numsense_core.studies.study_job import StudyJob, run_study
from numsense_core.studies.tables import readable
from numsense_core.text import counted, percent

KEYS = ["network", "stimuli", "seed"]
Cell = tuple[str, str, int]


class Sweep(Spec):
    networks: Annotated[tuple[str, ...], Listed, Field(min_length=1)] = ("vgg16",)
    stimuli: Annotated[tuple[str, ...], Listed, Field(min_length=1)] = ("whole",)
    seeds: Annotated[tuple[Seed, ...], Ranged, Field(min_length=1)] = (0,)
    #: Settings of the studies and their stimuli, as name and text.
    settings: tuple[tuple[str, str], ...] = ()
    thresholds: Thresholds = Thresholds()

    @property
    def cells(self) -> list[Cell]:
        return list(dict.fromkeys(product(self.networks, self.stimuli, self.seeds)))

    @property
    def label(self) -> str:
        axes = (
            self.networks,
            self.stimuli,
            [counted(len(self.seeds), "seed")],
            [" ".join(s) for s in self.settings],
        )
        return " × ".join(", ".join(axis) for axis in axes if axis)

    @property
    def command(self) -> str:
        options = {"networks": self.networks, "stimuli": self.stimuli, "seeds": self.seeds}
        limits = {
            "threshold": self.thresholds.target,
            "confound_threshold": self.thresholds.confound,
        }
        return command_line(["sweep"], {**options, **dict(self.settings), **limits})

    def study(self, cell: Cell) -> Study:
        network, stimuli, seed = cell
        return Study.from_settings(
            stimuli, {**dict(self.settings), "network": network, "seed": seed}
        )


def run_sweep(
    sweep: Sweep, scheduler: str | None = None, progress: Progress = silent
) -> pd.DataFrame:
    """A row per cell and layer. A cell that failed has one row, with its cause under ``error``.

    Finished cells are in the cache, so a sweep that was interrupted carries on where it stopped.
    The table so far is kept for the dashboard.
    """
    failures = dict(_run_on_cluster(sweep, scheduler, progress)) if scheduler else {}
    tables = []
    for number, cell in enumerate(sweep.cells):
        try:
            if cell in failures:
                raise failures[cell]
            within = part_of(progress, number, len(sweep.cells))
            table = run_study(sweep.study(cell), sweep.thresholds, progress=within).table
        except Exception as error:  # One cell's failure must not lose the others.
            table = pd.DataFrame({"error": [_cause(error)]})
        tables.append(table.assign(**dict(zip(KEYS, cell, strict=True))))
        whole = pd.concat(tables, ignore_index=True).reindex(columns=[*KEYS, *COLUMNS, "error"])
        whole = whole.astype(dict.fromkeys(["units", "constant", "selective"], "Int64"))
        _keep(sweep, whole)
    return whole


def kept_sweeps() -> dict[Sweep, pd.DataFrame]:
    """The latest first."""
    found = {}
    paths = (kept_folder() / "sweeps").glob("*.json")
    for path in sorted(paths, key=lambda path: -path.stat().st_mtime):
        with suppress(ValueError, KeyError):
            kept = json.loads(path.read_text())
            found[Sweep(**kept["sweep"])] = pd.DataFrame(**kept["table"])
    return found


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
        f"In the deepest layer, {(deepest['p'] <= 0.05).sum()} of {len(deepest)} studies have more "
        f"selective units than chance; {best} has the most ({percent(means.max())})."
    )


def _keep(sweep: Sweep, table: pd.DataFrame) -> None:
    rows = json.loads(table.to_json(orient="split", index=False, double_precision=15))
    with writing(kept_folder() / "sweeps" / f"{digest(sweep)[:16]}.json") as draft:
        draft.write_text(
            json.dumps({"format": 1, "sweep": sweep.model_dump(mode="json"), "table": rows})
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
