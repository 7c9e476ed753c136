"""Which of a table's columns is which, from the user's word or else from their names."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from numsense_core.errors import InputError
from numsense_core.people.grids import PERSON
from numsense_core.stimuli.pairs import SIDES
from numsense_core.text import column_name, first_few, listing

_IMAGE = r"(image|img|picture|pic|stim|stimulus|file)(file|name|path)?"
#: What is left of a name without its side and its digits. A bare "area" could be any area.
_OF_A_SIDE = {
    "count": r"count|n|(num|number|numerosity)(of)?(dots|items)?|n?(dots|items)|(dot|item)count",
    "total_area": r"(total|cumulative|summed)(surface|dot)?area|surfacearea|pixels|ink",
    "hull": r"(convex)?hull(area)?",
    "image": _IMAGE,
}
_OF_A_TRIAL = {
    "participant": PERSON.replace("_?", ""),
    "choice": r"choice|chosen(side)?|response|resp|key|keypress(ed)?|.*keys(raw)?",
    "correct": r"(is|response|resp)?correct|acc|accuracy|(.*resp.*)?corr(raw)?",
    "image": _IMAGE,
}
COLUMNS = (
    *("participant", "left_count", "right_count", "correct", "choice"),
    *(f"{side}_{name}" for name in list(_OF_A_SIDE)[1:] for side in SIDES),
    "image",
)


def read_pairs(given: Any) -> Any:
    """``participant=Subject,correct=key_resp.corr``, or a dict, as such pairs in order."""
    if isinstance(given, str):
        given = [each for each in re.split("[,;]", given) if each.strip()]
    if not isinstance(given, Mapping):
        given = [each.partition("=")[::2] for each in given]
    pairs = {column_name(ours): theirs.strip() for ours, theirs in dict(given).items()}
    if unknown := [name for name in pairs if name not in COLUMNS]:
        raise ValueError(
            f"give pairs such as left_count=n1, in which the first is one of {', '.join(COLUMNS)}, "
            f"and not '{unknown[0]}'"
        )
    return tuple(f"{ours}={pairs[ours]}" for ours in COLUMNS if ours in pairs)


def candidates(text: pd.DataFrame) -> dict[str, list[str]]:
    """For each of our columns, those of the table whose names suit it.

    PsychoPy has a column of keys for each screen, so those that no trial fills are passed over.
    """
    found: dict[str, list[str]] = {name: [] for name in COLUMNS}
    for theirs in text:
        words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", theirs).lower())
        side = next((side for side in SIDES if {side, side[0]} & set(words)), None)
        rest = "".join(word for word in words if not side or word not in (side, side[0]))
        for name, pattern in (_OF_A_SIDE if side else _OF_A_TRIAL).items():
            if re.fullmatch(pattern, rest):
                found[f"{side}_{name}" if side else name].append(theirs)
    for name, suited in found.items():
        found[name] = [each for each in suited if column_name(each) == name] or suited
    in_trials = text[(text[found["left_count"]] != "").all(axis=1)]
    for name, suited in found.items():
        found[name] = [each for each in suited if (in_trials[each] != "").any()] or suited
    return found


def choose(text: pd.DataFrame, given: Mapping[str, str], table: str) -> dict[str, str]:
    """Our columns that the table has, each with its own name. An empty name leaves one out."""
    header = list(text)
    by_name, chosen = {column_name(theirs): theirs for theirs in header}, {}
    for ours, suited in candidates(text).items():
        if typed := given.get(ours):
            if column_name(typed) not in by_name:
                raise InputError(
                    f"{table} has no column '{typed}'. It has {first_few(header, 30)}."
                )
            chosen[ours] = by_name[column_name(typed)]
        elif ours not in given and len(suited) == 1:
            chosen[ours] = suited[0]
        elif ours not in given and suited and not _is_settled(ours, given):
            raise InputError(
                f"In {table}, {listing(suited)} could each be the {ours}. Say which, as in "
                f"--columns {ours}={suited[-1]}."
            )
    return chosen


def _is_settled(ours: str, given: Mapping[str, str]) -> bool:
    """One of the two columns of answers is enough."""
    return ours in ("choice", "correct") and any(map(given.get, ("choice", "correct")))
