"""Running a sweep into one table."""

import os
from pathlib import Path

import pandas as pd

from numsense_core.analyses.selectivity.result import COLUMNS, StudyResult
from numsense_core.analyses.tables import readable
from numsense_core.errors import NumsenseError
from numsense_core.networks.names import Name
from numsense_core.results.figure import Figure
from numsense_core.results.result import Result
from numsense_core.runtime.progress import Progress, part_of, silent
from numsense_core.studies.cluster import run_on_cluster
from numsense_core.sweeps.kept import earlier_run, finished, keep
from numsense_core.sweeps.plan import KEYS, Cell, Sweep
from numsense_core.text import ALPHA, percent


def run_sweep(
    sweep: Sweep, scheduler: str | None = None, progress: Progress = silent
) -> pd.DataFrame:
    """Each cell's table, under its ``network``, ``stimuli`` and ``seed``.

    A cell that failed has one row, with its cause under ``error``. A study without a valid test
    has its proportions, and the reason there. Any other analysis also has each cell's ``finding``.

    Finished cells are in the cache, so a sweep that was interrupted carries on where it stopped.
    With the address of a Dask ``scheduler``, the cells run on its cluster. The table so far is
    kept for the dashboard.
    """
    sweep.check()
    earlier = earlier_run(sweep)
    failures = _on_cluster(sweep, scheduler, progress) if scheduler else {}
    tables, cells = [], sweep.cells
    for number, cell in enumerate(cells):
        try:
            if cell in failures:
                raise failures[cell]
            within = part_of(progress, number, len(cells))
            table = _rows(sweep.analysis_of(cell).compute(within), sweep.analysis)
        except Exception as error:  # One cell's failure must not lose the others.
            table = pd.DataFrame({"error": [_cause(error)]})
        tables.append(table.assign(**dict(zip(KEYS, cell, strict=True))))
        whole = pd.concat(tables, ignore_index=True)
        own = (
            COLUMNS
            if sweep.is_of_studies
            else whole.columns.drop([*KEYS, "error"], errors="ignore")
        )
        whole = whole.reindex(columns=[*KEYS, *own, "error"])
        counts = {name for table in tables for name in table.select_dtypes("int")} - {"seed"}
        whole = whole.astype(dict.fromkeys(counts, "Int64"))
        keep(sweep, whole, earlier)
    return whole


def readable_sweep(sweep: Sweep, table: pd.DataFrame) -> pd.DataFrame:
    """The cells that finished, worded for reading."""
    done = finished(table)
    if not sweep.is_of_studies:
        return done.reindex(columns=[*KEYS, "finding"]).drop_duplicates().rename(columns=str.title)
    worded = readable(done)[["Layer", "Selective", "Proportion", "Null median", "p"]]
    return done[KEYS].rename(columns=str.capitalize).join(worded)


def by_checkpoint(sweep: Sweep, table: pd.DataFrame) -> pd.DataFrame | None:
    """For a sweep of checkpoints: the deepest rows, with their ``checkpoint`` and ``series``."""
    deepest = finished(table).groupby(KEYS, sort=False).tail(1)
    if len(sweep.networks) > 1 or sweep.networks[0] in set(deepest["network"]):
        return None
    folder = Name.read(sweep.networks[0]).file
    names = [
        os.path.relpath(Name.read(name).file, Path(folder).expanduser())
        if folder
        else name.split("-")[-1]
        for name in deepest["network"]
    ]
    seeds = ", seed " + deepest["seed"].astype(str) if len(sweep.seeds) > 1 else ""
    return deepest.assign(checkpoint=names, series=deepest["stimuli"] + seeds)


def sweep_figures(sweep: Sweep, table: pd.DataFrame) -> list[Figure]:
    from numsense_core.charts import controls, training

    if (done := finished(table)).empty or not sweep.is_of_studies:
        return []
    course = by_checkpoint(sweep, done)
    chart = controls.sweep(done) if course is None else training.by_checkpoint(course)
    return [Figure("sweep-chart", "Selective units in each study's deepest layer.", chart, done)]


def sweep_finding(sweep: Sweep, table: pd.DataFrame) -> str:
    deepest = finished(table).groupby(KEYS, sort=False).tail(1)
    if deepest.empty:
        return "Every cell of this sweep failed."
    if not sweep.is_of_studies:
        cells = len(table.drop_duplicates(KEYS))
        return f"{len(deepest)} of {cells} cells have a result, each with its finding."
    means = deepest.groupby(["network", "stimuli"])["proportion"].mean()
    best = " on ".join(means.idxmax())
    return (
        f"In the deepest layer studied, {(deepest['p'] <= ALPHA).sum()} of {len(deepest)} studies "
        f"have more selective units than chance; {best} has the most ({percent(means.max())})."
    )


def _on_cluster(sweep: Sweep, scheduler: str, progress: Progress) -> dict[Cell, Exception]:
    """Returns the cells that failed."""
    works, failures = {}, {}
    for cell in sweep.cells:
        try:
            (analysis := sweep.analysis_of(cell)).check()
            works[cell] = analysis.portable
        except Exception as error:
            failures[cell] = error
    return failures | dict(run_on_cluster(works, scheduler, progress))


def _rows(result: Result, analysis: str) -> pd.DataFrame:
    table = result.table.rename(columns={key: f"{analysis}_{key}" for key in KEYS})
    if not isinstance(result, StudyResult):
        return table.reindex(table.index if len(table) else [0]).assign(finding=result.finding)
    if result.caveat:
        table.loc[table.index[-1], "error"] = result.caveat
    return table


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, NumsenseError) else f"{type(error).__name__}: {error}"
