"""Matrices in a table: squares one under another, or a condensed matrix in each row or column."""

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.people.arrays import Contents
from numsense_core.stimuli.own import cells
from numsense_core.stimuli.own.files import File
from numsense_core.stimuli.own.sheets import Rows, sheets
from numsense_core.text import column_name

#: Names of a column that says whose matrix a row is, and of one that says where it is from.
PERSON = r"(participant|subject|subj|sub|person|pp|id)s?(_?(id|nr|number|code))?"
REGION = r"(region|roi|area)s?(_?name)?"


def read_grids(file: File) -> list[Contents]:
    """One for each sheet."""
    return [_read(rows, name, file.name) for name, rows in sheets(file).items()] or [Contents({})]


def _read(rows: Rows, sheet: str, table: str) -> Contents:
    width = max(max(n for n, cell in enumerate(row, 1) if cell) for row in rows)
    grid = pd.DataFrame([(row + [""] * width)[:width] for row in rows], dtype=str)
    numeric = grid.map(cells.is_number)
    # A title is in the first column alone, and a header may count the columns.
    is_body = numeric.any(axis=1) & (numeric.iloc[:, 1:].any(axis=1) | (width == 1))
    is_body |= numeric[0] & (grid.iloc[:, 1:] == "").all(axis=1)
    if not is_body.any():
        return Contents({})
    first = is_body.idxmax()
    is_body[first] = not _counts(grid.loc[first], corner=True)
    above = grid[: is_body.idxmax()]
    header = above.iloc[-1].map(column_name) if len(above) else pd.Series("", grid.columns)
    body, about = grid[is_body].reset_index(drop=True), {}
    is_named = header.str.fullmatch(f"{PERSON}|{REGION}")
    for column in grid.columns[:-1]:
        is_text = not body[column].map(cells.is_number).any() and (body[column] != "").all()
        if not (is_named[column] or is_text or (column == 0 and _counts(body[column]))):
            break
        about[header[column] or f"column {column}"] = body.pop(column)

    flat = pd.Series(body.to_numpy().ravel(), dtype=str, name="of dissimilarities")
    values = cells.parse(flat, cells.has_decimal_commas(body))
    if complaint := cells.complaint(values, least=0):
        raise InputError(f"{table}: {complaint}")
    return Contents(
        {sheet: values.to_numpy(float).reshape(body.shape)}, pd.DataFrame(about, body.index)
    )


def _counts(line: pd.Series, *, corner: bool = False) -> bool:
    """Whether it is 0, 1, 2 … or 1, 2, 3 …, as a table's own numbering is."""
    given = line[line.map(cells.is_number)].tolist() if corner else line.tolist()
    runs = (list(map(str, np.arange(len(given)) + start)) for start in (0, 1))
    return len(given) > 1 and given in runs
