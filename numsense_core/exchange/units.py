"""Every unit's sensitivities as Parquet."""

import re
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from numsense_core.analyses.selectivity.result import StudyResult
from numsense_core.runtime.writing import Export

ROWS_AT_ONCE = 2**19


def _is_units(path: Path) -> bool:
    """Columns in another order, or one more, show that someone has worked on the table."""
    names = ",".join(pq.read_schema(path).names)
    return bool(re.fullmatch(r"layer,channel,row,column,(r2_\w+,)+preferred,selective", names))


UNITS_FILE = Export("a table of units", _is_units)


def save_units(results: StudyResult, path: Path) -> None:
    with UNITS_FILE.writing(path) as draft:
        write_units(results, draft)


def write_units(results: StudyResult, destination: Path | BinaryIO) -> None:
    """A row for each unit that varies, with its layer and coordinates. Any other has no R²."""
    writer = None
    for layer in results.layers:
        units = results.units(layer.name).astype(
            dict.fromkeys(["channel", "row", "column"], "int32")
        )
        for start in range(0, max(1, len(units)), ROWS_AT_ONCE):
            part = pa.Table.from_pandas(
                units.iloc[start : start + ROWS_AT_ONCE], preserve_index=False
            )
            part = part.add_column(0, "layer", pa.repeat(layer.name, len(part)))
            writer = writer or pq.ParquetWriter(destination, part.schema, compression="zstd")
            writer.write_table(part)
    if writer:
        writer.close()
