"""The conditions of a matrix: which they are, and in what order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from natsort import natsorted

from numsense_core.errors import InputError
from numsense_core.people.attached import Attached
from numsense_core.stimuli.own import cells
from numsense_core.stimuli.own.sheets import as_cells, header_row, sheets
from numsense_core.text import column_name, first_few, listing, phrases

MOST_CONDITIONS = 500


@dataclass(frozen=True, eq=False)
class Conditions:
    #: A row for each, sorted by the first column, and within that by the next.
    table: pd.DataFrame
    #: Each stimulus's row.
    of_stimuli: np.ndarray

    @classmethod
    def of(cls, labels: pd.DataFrame, names: Sequence[str]) -> "Conditions":
        for name in names:
            if name not in labels:
                known = first_few([each for each in labels if each != "file"], 20)
                raise InputError(f"The stimuli have no label '{name}'. They have {known}.")
            if labels[name].isna().any():
                raise InputError(f"Some stimuli have no label for {name}. Choose other conditions.")
        rows = list(labels[list(names)].itertuples(index=False, name=None))
        places = {row: place for place, row in enumerate(natsorted(set(rows)))}
        if not 3 <= len(places) <= MOST_CONDITIONS:
            raise InputError(
                f"By {phrases(names)}, the stimuli fall into {len(places):,} conditions, and a "
                f"matrix takes 3 to {MOST_CONDITIONS}. Choose other labels with --conditions."
            )
        return cls(pd.DataFrame(list(places), columns=names), np.array([places[r] for r in rows]))

    def order_of(self, listed: pd.DataFrame, source: str) -> np.ndarray:
        """The rows that another table lists, in its order. It may leave some out."""
        if missing := [name for name in self.table if name not in listed]:
            raise InputError(f"{source} has no column {missing[0]}. Give one for each label.")
        places = {key: place for place, key in enumerate(_keys(self.table))}
        keys = _keys(listed[list(self.table)])
        if unknown := [key for key in keys if key not in places]:
            parts = [f"{name} {level}" for name, level in zip(self.table, unknown[0], strict=True)]
            raise InputError(f"{source} lists {listing(parts)}, which no stimulus has. Correct it.")
        if len(set(keys)) < max(3, len(keys)):
            raise InputError(f"{source} must list three conditions or more, and each only once.")
        return np.array([places[key] for key in keys])


def names_of(conditions: pd.DataFrame) -> list[str]:
    """Such as ``6/1/2``."""
    return ["/".join(key) for key in _keys(conditions, str)]


@lru_cache(maxsize=4)
def read_order(attached: Attached) -> pd.DataFrame:
    """A table with a row for each condition."""
    found = [(file, rows) for file in attached.files for rows in sheets(file).values()]
    if len(found) != 1 or (header := header_row(rows := found[0][1])) is None:
        raise InputError("Give the order as one table, with a header and a row for each condition.")
    text = as_cells(rows[header], rows[header + 1 :], found[0][0].name, column_name)
    return text.apply(cells.parse, decimal_comma=cells.has_decimal_commas(text))


def _keys(table: pd.DataFrame, spell: Callable[[str], str] = str.casefold) -> list[tuple[str, ...]]:
    """Numbers count to six digits, as a spreadsheet may have kept no more."""

    def key(level: object) -> str:
        return spell(level) if isinstance(level, str) else f"{level:.6g}"

    return [tuple(map(key, row)) for row in table.itertuples(index=False, name=None)]
