"""A table of labels, as people and spreadsheets save it."""

import pandas as pd

from numsense_core.errors import InputError
from numsense_core.stimuli.own import cells
from numsense_core.stimuli.own.files import IMAGES, MOST_FILES, File, tidy_name
from numsense_core.stimuli.own.sheets import TOP, WORKBOOKS, Rows, as_cells, sheets
from numsense_core.text import column_name, listing

FILE_COLUMNS = ("file", "filename", "file_name", "image", "image_name", "image_file", "path")

#: A header, the rows under it, and the column that names the images.
Reading = tuple[list[str], Rows, str]


def read_table(file: File) -> pd.DataFrame:
    """The column ``file`` and then the labels: numbers where a whole column is, NaN where empty."""
    header, body, named = _best_reading(file)
    if len(body) > MOST_FILES:
        raise InputError(f"{file.name} has over {MOST_FILES:,} rows. Keep one for each image.")
    labels = as_cells(
        header, body, file.name, lambda name: "file" if name == named else column_name(name)
    )
    names, decimal_comma = labels.pop("file").map(tidy_name), cells.has_decimal_commas(labels)
    return pd.DataFrame(
        {"file": names} | {n: cells.parse(labels[n], decimal_comma) for n in labels}
    )


def _best_reading(file: File) -> Reading:
    readings = {n: found for n, rows in sheets(file).items() if (found := _under_header(rows))}
    if not readings:
        where = " on a visible sheet" * (file.suffix in WORKBOOKS)
        raise InputError(
            f"{file.name} has no column of image names{where}. "
            "Start it with a header row such as 'file,numerosity,size'."
        )
    named = [reading for name, reading in readings.items() if column_name(name) == "labels"]
    first, *others = named or readings.values()
    if any(other != first for other in others):
        raise InputError(
            f"In {file.name}, the sheets {listing(list(readings))} each hold labels. Call the "
            "right one 'labels', or hide the others."
        )
    return first


def _under_header(rows: Rows) -> Reading | None:
    for number, row in enumerate(rows[:TOP]):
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
            return row, rows[number + 1 :], row[places[0]]
    return None
