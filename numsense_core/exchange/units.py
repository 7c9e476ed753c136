"""Every unit's sensitivities as Parquet."""

from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from numsense_core.studies.results import Results

ROWS_AT_ONCE = 2**19


def write_units(results: Results, destination: Path | BinaryIO) -> None:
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
