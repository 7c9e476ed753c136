"""Sweeps' tables in the library: one JSON file each."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from numsense_core.recording.steps import METHOD
from numsense_core.runtime.library import SWEEPS, require_format, storing, to_be_replaced
from numsense_core.spec import digest
from numsense_core.sweeps.plan import KEYS, Sweep

FORMAT = 2


@dataclass(frozen=True, eq=False)
class KeptSweep:
    id: str
    sweep: Sweep
    table: pd.DataFrame
    #: The version of the methods that gave its oldest rows.
    method: int

    @property
    def outdated(self) -> bool:
        """Whether it may hold a p from a test that has been replaced."""
        return self.method == 1 and self.sweep.has_imports


def read_sweep(path: Path) -> KeptSweep:
    with SWEEPS.reading(path):
        kept = json.loads(path.read_text("utf-8"))
        require_format(path, kept["format"], FORMAT)
        # Version 0.1.0 stated neither its method nor a checksum.
        if kept.keys() != {"format", "sweep", "table"} and kept.pop("checksum") != digest(kept):
            raise ValueError("The contents do not match their checksum.")
        sweep, table = Sweep(**kept["sweep"]), pd.DataFrame(**kept["table"])
        if sweep.is_of_studies:
            table = table.astype(dict.fromkeys(table.loc[:, "proportion":"p_adjusted"], float))
        return KeptSweep(path.stem, sweep, table, kept.get("method", 1))


def earlier_run(sweep: Sweep) -> KeptSweep | None:
    return to_be_replaced(SWEEPS.path(sweep.id), read_sweep)


def keep(sweep: Sweep, table: pd.DataFrame, earlier: KeptSweep | None) -> None:
    """Store the table so far. A cell keeps its earlier numbers until it has new ones."""
    method = METHOD
    if earlier and not (old := _without(finished(earlier.table), finished(table))).empty:
        table, method = pd.concat([_without(table, old), old]), earlier.method
    rows = json.loads(table.to_json(orient="split", index=False, double_precision=15))
    kept = {
        "format": FORMAT,
        "method": method,
        "sweep": sweep.model_dump(mode="json"),
        "table": rows,
    }
    with storing(SWEEPS.path(sweep.id)) as draft:
        draft.write_text(json.dumps(kept | {"checksum": digest(kept)}), "utf-8")


def finished(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that hold a result."""
    return table[table.drop(columns=[*KEYS, "error"]).notna().any(axis=1)]


def _without(table: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """The table's rows for cells that the other lacks."""
    return table[~table.set_index(KEYS).index.isin(other.set_index(KEYS).index)]
