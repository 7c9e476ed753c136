"""The rows of a table, as people and spreadsheets save it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Mapping

import pandas as pd
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from numsense_core.errors import InputError
from numsense_core.stimuli.own.cells import is_number
from numsense_core.stimuli.own.files import File, as_unicode

MOST_TABLE_BYTES = 20 * 10**6
WORKBOOKS = (".xlsx", ".xls", ".ods")
#: A header is looked for in this many rows.
TOP = 50
#: A cell of a rule, or of a row of units under the header.
_NO_DATA = re.compile(r"\W*((px|pixels|deg|ms|cm|mm)(\^?[2²])?\W*)?", re.IGNORECASE)

Rows = list[list[str]]


def sheets(file: File) -> dict[str, Rows]:
    """The rows that say something, on each visible sheet. A text file has one sheet, unnamed."""
    if file.size > MOST_TABLE_BYTES:
        raise InputError(f"{file.name} is over 20 MB. Keep only the columns that are needed.")
    try:
        content = file.read()
        raw = _visible_sheets(content) if file.suffix in WORKBOOKS else {"": _separated(content)}
    except Exception as error:  # Each spreadsheet format fails in its own way.
        raise InputError(f"{file.name} cannot be read as a table. Save it as CSV.") from error
    stripped = {name: ([cell.strip() for cell in row] for row in raw[name]) for name in raw}
    kept = {name: list(filter(_says_something, rows)) for name, rows in stripped.items()}
    return {name: rows for name, rows in kept.items() if rows}


def header_row(rows: Rows) -> int | None:
    """Of the rows above the first with a number, the fullest. A title has fewer cells."""
    first = next((n for n, row in enumerate(rows[:TOP]) if _is_data(row, rows)), len(rows[:TOP]))
    return max(reversed(range(first)), key=lambda n: _filled(rows[n]), default=None)


def as_cells(
    header: list[str], body: Rows, table: str, rename: Callable[[str], str]
) -> pd.DataFrame:
    """The named columns as text. A header that is repeated further down is left out."""
    names = list(map(rename, header))
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"{table} has two columns called '{twice[0]}'. Rename one.")
    for row in body:
        if any(row[len(header) :]):
            raise InputError(
                f"In {table}, the row '{', '.join(row)}' has more cells than the header. Name "
                "every column, and write decimals with a point if commas separate the cells."
            )
    padded = [(row + [""] * len(header))[: len(header)] for row in body if row != header]
    return pd.DataFrame(padded, columns=names, dtype=str)[list(filter(None, names))]


def _says_something(row: list[str]) -> bool:
    return not all(map(_NO_DATA.fullmatch, row))


def _is_data(row: list[str], rows: Rows) -> bool:
    """A line above the header may hold a number too, such as a year, but it is a short one."""
    return any(map(is_number, row)) and 2 * _filled(row) > max(map(_filled, rows[:TOP]))


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _visible_sheets(content: bytes) -> Mapping[str, Rows]:
    listed = CalamineWorkbook.from_filelike(io.BytesIO(content)).sheets_metadata
    shown = [sheet.name for sheet in listed if sheet.visible == SheetVisibleEnum.Visible]
    book = pd.read_excel(
        io.BytesIO(content), shown, header=None, dtype=str, na_filter=False, engine="calamine"
    )
    return {name: sheet.fillna("").to_numpy().tolist() for name, sheet in book.items()}


def _separated(content: bytes) -> Rows:
    """By the separator that most often gives the same number of cells as in the row before.

    Commas come last, since they may be decimal marks. Only numbers are parted by spaces.
    """
    lines = io.StringIO(as_unicode(content), newline="").readlines()
    top = [line for line in lines if line.strip()][: 4 * TOP]

    def steadiness(separator: str) -> int:
        widths = Counter(map(len, csv.reader(top, delimiter=separator, skipinitialspace=True)))
        return max((count for width, count in widths.items() if width > 1), default=0)

    if steadiness(separator := max("\t;|,", key=steadiness)):
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    if all(is_number(word) for line in top for word in line.split()):
        return [line.split() for line in lines]
    return list(csv.reader(lines))
