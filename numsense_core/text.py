"""Numbers as readers want them, and users' text kept as text."""

import math
import re
from collections.abc import Sequence

import pandas as pd

#: A finding calls a p at or under this reliable.
ALPHA = 0.05


def percent(share: float) -> str:
    """Three significant digits, without an exponent however small the share."""
    if not 0 < 100 * share < 1e-3:
        return f"{100 * share:.3g}%"
    return f"{100 * share:.6f}".rstrip("0") + "%"


def p_value(p: float) -> str:
    """Three decimals, or as many as show a digit, without the leading zero."""
    if p < 1e-6 or p == 1:
        return f"{p:.1g}"
    return f"{p:.{max(3, -math.floor(math.log10(p)))}f}".lstrip("0")


def weber_text(weber: float, low: float, high: float, bound: float) -> str:
    """A Weber fraction with its interval, or else its bound, rounded up; or else nothing."""
    if math.isfinite(bound):
        return f"under {math.ceil(bound * 100) / 100:.2f}"
    digits = 2 if weber >= 0.1 else 3
    return f"{weber:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})" * math.isfinite(weber)


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def words(name: str) -> str:
    """A column's name as a phrase."""
    return name.replace("_", " ")


def column_name(typed: str) -> str:
    """``Dot Size (px)`` is ``dot_size_px``."""
    return re.sub(r"\W+", "_", typed.casefold()).strip("_")


def listing(items: list[str] | tuple[str, ...], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def phrases(names: Sequence[str]) -> str:
    """Columns' names as a listing."""
    return listing([words(name) for name in names])


def first_few(items: Sequence[str], most: int = 10) -> str:
    """A listing that says how many more there are."""
    more = [f"{len(items) - most:,} more"] * (len(items) > most)
    return listing([*items[:most], *more])


def problem_lines(problems: Sequence[object], most: int = 30) -> list[str]:
    """A line for each problem, up to a limit, and then one that counts the others."""
    more = [f"There are {len(problems) - most:,} more problems."] * (len(problems) > most)
    return [*map(str, problems[:most]), *more]


def plain(text: str) -> str:
    """Markdown that shows the text as it is: no link, image, emoji or formula."""
    escaped = re.sub(r"[\\`*_{}\[\]<>()#!|~$&]", r"\\\g<0>", text)
    escaped = escaped.replace("(p = ", "(p\u00a0=\u00a0")  # So that no line ends within it.
    # Addresses and :emoji: are found after escapes are read, so an invisible joiner breaks them.
    return re.sub(r"(?i)[:@](?=\S)|www(?=\.)", "\\g<0>\u2060", escaped)


def as_lines(table: pd.DataFrame) -> str:
    """A table for a terminal; nothing if it is empty."""
    if table.empty:
        return ""
    return table.to_string(index=False, na_rep="", float_format="{:.4g}".format)


def as_csv(table: pd.DataFrame) -> str:
    """A table in which a spreadsheet finds no formula."""

    def defuse(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell

    texts = table.select_dtypes(exclude=["number", "bool"]).columns
    safe = table.assign(**{name: table[name].map(defuse) for name in texts})
    return safe.rename(columns=defuse).to_csv(index=False, lineterminator="\n")
