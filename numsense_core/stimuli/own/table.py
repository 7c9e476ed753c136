"""A table of labels, as people and spreadsheets save it."""

import csv
import io
from collections import Counter

import pandas as pd
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from numsense_core.errors import InputError
from numsense_core.stimuli.own.files import IMAGES, MOST_FILES, File, as_unicode, tidy_name
from numsense_core.text import column_name, listing

MOST_TABLE_BYTES = 20 * 10**6
WORKBOOKS = (".xlsx", ".xls", ".ods")
FILE_COLUMNS = ("file", "filename", "file_name", "image", "image_name", "image_file", "path")
EMPTY = ("", "na", "n/a", "nan", "null", "none", "#n/a", "-")

#: Ordinary, non-breaking and narrow.
_SPACES = " \u00a0\u202f"
_PLAIN_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
#: A mark before exactly three digits may be a decimal mark or a thousands mark.
_EITHER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"

Rows = list[list[str]]
#: A header, and the rows under it.
Reading = tuple[list[str], Rows]


def read_table(file: File) -> pd.DataFrame:
    """The column ``file`` and then the labels: numbers where a whole column is, NaN where empty."""
    if file.size > MOST_TABLE_BYTES:
        raise InputError(f"{file.name} is over 20 MB. Keep only the labels in it.")
    header, body = _best_reading(file)
    if len(body) > MOST_FILES:
        raise InputError(f"{file.name} has over {MOST_FILES:,} rows. Keep one for each image.")
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"{file.name} has two columns called '{twice[0]}'. Rename one.")
    for row in body:
        if any(row[len(header) :]):
            raise InputError(
                f"In {file.name}, the row '{', '.join(row)}' has more cells than the header. Name "
                "every column, and write decimals with a point if commas separate the cells."
            )
    padded = [(row + [""] * len(header))[: len(header)] for row in body]
    cells = pd.DataFrame(padded, columns=header, dtype=str)[[name for name in header if name]]
    labels = cells.drop(columns="file")
    decimal_comma = any(_shows_decimal_comma(labels[name]) for name in labels)
    parsed = {name: _parse(labels[name], decimal_comma, file.name) for name in labels}
    return pd.DataFrame({"file": cells["file"].map(tidy_name), **parsed})


def _best_reading(file: File) -> Reading:
    is_workbook = file.suffix in WORKBOOKS
    try:
        raw = (_visible_sheets if is_workbook else _separated)(file.read())
    except Exception as error:  # Each spreadsheet format fails in its own way.
        raise InputError(f"{file.name} cannot be read as a table. Save it as CSV.") from error
    readings = {name: found for name, rows in raw.items() if (found := _under_header(rows))}
    if not readings:
        raise InputError(
            f"{file.name} has no column of image names{' on a visible sheet' * is_workbook}. "
            "Start it with a header row such as 'file,numerosity,size'."
        )
    if not is_workbook:
        return max(readings.values(), key=lambda reading: sum(map(bool, reading[0])))
    named = [reading for name, reading in readings.items() if column_name(name) == "labels"]
    first, *others = named or readings.values()
    if any(other != first for other in others):
        raise InputError(
            f"In {file.name}, the sheets {listing(list(readings))} each hold labels. Call the "
            "right one 'labels', or hide the others."
        )
    return first


def _visible_sheets(content: bytes) -> dict[str, Rows]:
    sheets = CalamineWorkbook.from_filelike(io.BytesIO(content)).sheets_metadata
    shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    book = pd.read_excel(io.BytesIO(content), shown, header=None, dtype=str, engine="calamine")
    return {name: sheet.fillna("").to_numpy().tolist() for name, sheet in book.items()}


def _separated(content: bytes) -> dict[str, Rows]:
    """The rows that each possible separator gives."""
    lines = as_unicode(content).splitlines(keepends=True)
    return {d: list(csv.reader(lines, delimiter=d, skipinitialspace=True)) for d in ",;\t|"}


def _under_header(raw: Rows) -> Reading | None:
    """The header, with the column of image names called ``file``, and the rows below it."""
    rows = [row for cells in raw if any(row := [cell.strip() for cell in cells])]
    for number, row in enumerate(rows[:50]):
        names = [column_name(cell) for cell in row]
        below = rows[number + 1] if number + 1 < len(rows) else []
        known = [names.index(name) for name in FILE_COLUMNS if name in names]
        by_content = [
            i for i, cell in enumerate(below[: len(row)]) if cell.lower().endswith(IMAGES)
        ]
        if any(cell.lower().endswith(IMAGES) for cell in row):
            return None
        if sum(map(bool, names)) > 1 and (
            places := [i for i in known if i in by_content] or by_content or known
        ):
            names[places[0]] = "file"
            return names, [cells for cells in rows[number + 1 :] if cells != row]
    return None


def _shows_decimal_comma(cells: pd.Series) -> bool:
    commas = cells[cells.str.fullmatch(rf"[-+]?[\d.{_SPACES}]*\d,\d+([eE][-+]?\d+)?")]
    return not commas.str.fullmatch(_EITHER).all()


def _parse(cells: pd.Series, decimal_comma: bool, table: str) -> pd.Series:
    given = cells[~cells.str.casefold().isin(EMPTY)].str.replace("−", "-")
    text = given.str.replace(rf"(?<=\d)[{_SPACES}'](?=\d{{3}})", "", regex=True)
    text, percent = text.str.removesuffix("%").str.strip(), text.str.endswith("%")
    if decimal_comma:
        if (
            unclear := text[text.str.contains(".", regex=False) & text.str.fullmatch(_EITHER)]
        ).size:
            raise _ambiguous(table, cells, unclear)
        text = text.str.replace(r"\.(?=\d{3}(\.\d{3})*,)", "", regex=True).str.replace(",", ".")
    else:
        grouped = text.str.fullmatch(r"[-+]?\d{1,3}(,\d{3})+(\.\d+)?")
        if grouped.any() and text[grouped].str.fullmatch(_EITHER).all():
            raise _ambiguous(table, cells, text[grouped])
        text = text.where(~grouped, text.str.replace(",", ""))

    parts = text.str.extract(rf"^(?P<top>{_PLAIN_NUMBER})(?:\s*/\s*(?P<bottom>[1-9]\d*))?$")
    numeric = parts["top"].notna()
    if numeric.all():
        values = parts["top"].astype(float) / parts["bottom"].fillna("1").astype(float)
        values = values.where(~percent, values / 100).reindex(cells.index)
        return values.astype(int) if (values % 1 == 0).all() else values
    if numeric.mean() > 0.8:
        raise InputError(
            f"In {table}, the column {cells.name} holds numbers and also "
            f"'{given[~numeric].iloc[0]}'. Correct that cell."
        )
    # Levels that differ only in letter case are one level.
    return given.groupby(given.str.casefold()).transform("first").reindex(cells.index)


def _ambiguous(table: str, cells: pd.Series, unclear: pd.Series) -> InputError:
    return InputError(
        f"In {table}, '{unclear.iloc[0]}' in the column {cells.name} may have a decimal mark or a "
        "thousands mark. Write decimals with a point, and no thousands marks."
    )
