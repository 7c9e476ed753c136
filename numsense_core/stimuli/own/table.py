"""A table of labels, and which image each of its rows is about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from numsense_core.errors import InputError
from numsense_core.stimuli.own import cells
from numsense_core.stimuli.own.files import IMAGES, File, tidy_name
from numsense_core.stimuli.own.names import serial_numbers
from numsense_core.stimuli.own.sheets import TOP, WORKBOOKS, Rows, as_cells, header_row, sheets
from numsense_core.text import column_name, listing

MOST_ROWS = 200_000
FILE_COLUMNS = ("file", "filename", "file_name", "image", "image_name", "image_file", "path")
#: Names of a column that may number the images, the likeliest first.
_NUMBERING = (
    r"(image|img|picture|pic|stimulus|stim|file)(_?(id|no|nr|n|num|number|index))?",
    r"(trial|item)?_?(id|no|nr|index|number|num|n)?",
)


@dataclass(frozen=True, eq=False)
class Table:
    #: The column ``file`` and then the labels: numbers where a whole column is, NaN where empty.
    labels: pd.DataFrame
    #: Without a header, the labels are ``column2`` and so on.
    has_header: bool = True
    #: How rows and images were matched, if not by name.
    matching: str = ""


def read_table(file: File, images: Sequence[str] = ()) -> Table:
    """The ``images`` are needed only where the table gives their numbers and not their names."""
    found = {name: _read(rows, file.name, images) for name, rows in sheets(file).items()}
    if not (tables := {name: table for name, table in found.items() if table}):
        where = " on a visible sheet" * (file.suffix in WORKBOOKS)
        raise InputError(
            f"{file.name} has no column of image names{where}, nor one of the numbers in their "
            "names. Add one, with a header row such as 'file,numerosity,size'."
        )
    named = [table for name, table in tables.items() if column_name(name) == "labels"]
    first, *others = named or tables.values()
    if not all(other.labels.equals(first.labels) for other in others):
        raise InputError(
            f"In {file.name}, the sheets {listing(list(tables))} each hold labels. Call the "
            "right one 'labels', or hide the others."
        )
    return first


def _read(rows: Rows, table: str, images: Sequence[str]) -> Table | None:
    if len(rows) > MOST_ROWS:
        raise InputError(f"{table} has over {MOST_ROWS:,} rows. Keep one for each image.")
    top, start = _header(rows)
    width = max(map(len, rows[start:]), default=0)
    header = [f"column{n}" for n in range(1, width + 1)] if top is None else rows[top]
    text = as_cells(header, rows[start:], table, column_name)
    if text.empty:
        return None
    text = _one_image_a_row(text.loc[:, (text != "").any() | (top is not None)])
    by_content = [name for name in text if _is_image(text[name].iloc[0])]
    known = [name for name in FILE_COLUMNS if name in text]
    named = next(iter([name for name in known if name in by_content] or by_content or known), None)
    files = text.pop(named).map(tidy_name) if named else None
    text, decimal_comma = text.drop(columns="file", errors="ignore"), cells.has_decimal_commas(text)
    labels = pd.DataFrame(
        {name: cells.parse(text[name], decimal_comma) for name in text}, text.index
    )
    if files is not None and not (files.str.isdecimal().all() and images):
        return Table(pd.concat([files.rename("file"), labels], axis=1), top is not None)
    numbered = labels.select_dtypes("int") if files is None else files.astype(int).to_frame()
    if not (matched := _by_number(numbered, images, table)):
        return None if files is None else Table(pd.concat([files.rename("file"), labels], axis=1))
    return Table(
        pd.concat([matched[0].rename("file"), labels], axis=1), top is not None, matched[1]
    )


def _header(rows: Rows) -> tuple[int | None, int]:
    """Its row, if there is one, and the first row of labels."""
    first = next((n for n, row in enumerate(rows[:TOP]) if any(map(_is_image, row))), None)
    if first is not None:
        # A title has one cell. Pandas leaves the first of a header empty.
        filled = [sum(map(bool, row)) for row in rows[: first + 1]]
        above = [n for n in range(first) if filled[n] > 1 or filled[first] == 1]
        top = max(reversed(above), key=filled.__getitem__, default=None)
        return top, first if top is None else top + 1
    names = ([column_name(cell) for cell in row] for row in rows[:TOP])
    known = (n for n, row in enumerate(names) if set(row) & set(FILE_COLUMNS) and len(row) > 1)
    top = next(known, header_row(rows))
    return top, 0 if top is None else top + 1


def _is_image(cell: str) -> bool:
    return cell.lower().endswith(IMAGES)


def _one_image_a_row(text: pd.DataFrame) -> pd.DataFrame:
    """A list of trials with a left and a right image has a row for each."""
    sides = []
    for side in ("left", "right"):
        bare = {name: re.sub(rf"^{side}_?|_?{side}$", "", name) for name in text}
        sides.append(
            text.rename(columns=bare)[[new for old, new in bare.items() if new and new != old]]
        )
    shared = sides[0].columns.intersection(sides[1].columns)
    if sides[0].columns.is_unique and any(_is_image(sides[0][name].iloc[0]) for name in shared):
        return pd.concat([side[shared] for side in sides], ignore_index=True)
    return text


def _by_number(
    columns: pd.DataFrame, images: Sequence[str], table: str
) -> tuple[pd.Series, str] | None:
    """Each row's image, by a column that holds the numbers in the names, or else by its place."""
    if not images or (serials := serial_numbers(images)) is None:
        return None
    image_of, wanted = dict(zip(serials, images, strict=True)), set(serials)
    suited = [
        n for n in columns if len(wanted & set(columns[n])) >= 0.8 * len(wanted | set(columns[n]))
    ]
    for pattern in _NUMBERING:
        suited = [name for name in suited if re.fullmatch(pattern, name)] or suited
    if any(not columns[name].equals(columns[suited[0]]) for name in suited):
        raise InputError(
            f"In {table}, {listing(suited)} could each number the images. Call one 'image'."
        )
    if not suited:
        if len(columns) != len(images) or max(wanted) - min(wanted) >= len(images):
            return None
        return pd.Series([image_of[n] for n in sorted(wanted)]), "by the order of its rows"
    numbers = columns[suited[0]]
    if wanted in (set(numbers + 1), set(numbers - 1)):
        raise InputError(
            f"In {table}, {suited[0]} starts at {numbers.min()}, and the images' names at "
            f"{min(wanted)}. Make them start alike, or add a column of the images' names."
        )
    return numbers.map(lambda n: image_of.get(n, f"Image {n}")), f"by the numbers under {suited[0]}"
