"""From a table's text to numbers, however people and spreadsheets write them."""

import re

import pandas as pd

EMPTY = ("", "na", "n/a", "nan", "null", "#n/a", "-")
#: Among numbers it is Python's word for a missing value, and among names it is a level.
NONE = "none"
#: In a column with a larger share of numbers, any other cell is a slip.
MOSTLY = 0.8

#: Ordinary, non-breaking and narrow.
_SPACES = " \u00a0\u202f"
_PLAIN_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_NUMBER_LIKE = rf"[-+−]?[.,]?\d[\d.,{_SPACES}']*([eE][-+]?\d+)?(\s*/\s*[1-9]\d*)?\s*%?"
#: A mark before exactly three digits may be a decimal mark or a thousands mark.
_EITHER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(_NUMBER_LIKE, cell))


def has_decimal_commas(cells: pd.DataFrame) -> bool:
    """Whether any cell shows that the table's decimal mark is a comma."""
    text = pd.Series(cells.to_numpy().ravel(), dtype=str)
    commas = text[text.str.fullmatch(rf"[-+−]?[\d.{_SPACES}]*\d,\d+([eE][-+]?\d+)?")]
    return not commas.str.fullmatch(_EITHER).all()


def parse(cells: pd.Series, decimal_comma: bool) -> pd.Series:
    """Numbers if every cell is clearly one, and otherwise text. Empty cells are NaN.

    A bad cell raises nothing, since its column may never be used. ``complaint`` names it.
    """
    given = cells[~cells.str.casefold().isin(EMPTY)]
    is_none = given.str.casefold() == NONE
    if (values := _numbers(given[~is_none], decimal_comma)).notna().all() and (
        not is_none.any() or is_none.mean() < 1 - MOSTLY
    ):
        values = values.reindex(cells.index)
        return values.astype(int) if (values % 1 == 0).all() else values
    # Levels that differ only in letter case are one level.
    return given.groupby(given.str.casefold()).transform("first").reindex(cells.index)


def complaint(column: pd.Series, least: float = MOSTLY) -> str:
    """Why a parsed column that is mostly numbers has stayed text, with the cure; or nothing."""
    if pd.api.types.is_numeric_dtype(column):
        return ""
    given = column.dropna().astype(str)
    if (numeric := given.str.fullmatch(_NUMBER_LIKE)).mean() <= least:
        return ""
    if not numeric.all():
        return (
            f"The column {column.name} holds numbers and also '{given[~numeric].iloc[0]}'. "
            "Correct that cell."
        )
    unclear = given[given.str.contains(r"[.,]\d{3}\b")]
    return (
        f"In the column {column.name}, '{[*unclear, *given][0]}' may have a decimal mark or a "
        "thousands mark. Write decimals with a point, and no thousands marks."
    )


def _numbers(given: pd.Series, decimal_comma: bool) -> pd.Series:
    """NaN for a cell that is no number, or that could be either of two."""
    text = given.str.replace("−", "-")
    text = text.str.replace(rf"(?<=\d)[{_SPACES}'](?=\d{{3}})", "", regex=True)
    text, percent = text.str.removesuffix("%").str.strip(), text.str.endswith("%")
    if decimal_comma:
        text = text.mask(text.str.contains(".", regex=False) & text.str.fullmatch(_EITHER), "")
        text = text.str.replace(r"\.(?=\d{3}(\.\d{3})*,)", "", regex=True).str.replace(",", ".")
    else:
        grouped = text.str.fullmatch(r"[-+]?\d{1,3}(,\d{3})+(\.\d+)?")
        if not text[grouped].str.fullmatch(_EITHER).all():
            text = text.where(~grouped, text.str.replace(",", ""))
    parts = text.str.extract(rf"^(?P<top>{_PLAIN_NUMBER})(?:\s*/\s*(?P<bottom>[1-9]\d*))?$")
    values = parts["top"].astype(float) / parts["bottom"].fillna("1").astype(float)
    return values.where(~percent, values / 100)
