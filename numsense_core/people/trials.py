"""Comparison trials, as PsychoPy, jsPsych or a spreadsheet saves them."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

import pandas as pd

from numsense_core.errors import InputError
from numsense_core.people.attached import Attached
from numsense_core.people.trial_columns import candidates, choose
from numsense_core.stimuli.own import cells
from numsense_core.stimuli.own.files import TABLES, File, as_unicode, tidy_name
from numsense_core.stimuli.own.sheets import MOST_TABLE_BYTES, as_cells, header_row, sheets
from numsense_core.stimuli.pairs import SIDES
from numsense_core.text import column_name, counted, first_few, listing

MOST_TRIALS, MOST_PEOPLE = 10**6, 5000
QUANTITIES = ("count", "total_area", "hull")

_RIGHT_OR_NOT = {
    **dict.fromkeys(["1", "true", "yes", "y", "correct", "wahr", "vrai"], True),
    **dict.fromkeys(["0", "false", "no", "n", "incorrect", "wrong", "falsch", "faux"], False),
}
_NAMED_SIDES = {
    word: side == "right"
    for side in SIDES
    for word in (side, side[0], f"arrow{side}", f"{side}arrow")
}


@dataclass(frozen=True, eq=False)
class Trials:
    #: ``participant``, each side's quantities and images as far as they are given, ``chose_right``.
    table: pd.DataFrame
    #: What was read as what, and what was left out.
    notes: tuple[str, ...] = ()


class _NoTrials(InputError):
    """A table is about something else."""


@lru_cache(maxsize=4)
def read_trials(attached: Attached, columns: tuple[str, ...], keys: tuple[str, ...]) -> Trials:
    """``columns`` are pairs such as ``left_count=n1``, and ``keys`` the answers for each side."""
    given = dict(pair.split("=", 1) for pair in columns)
    tables: dict[str, pd.DataFrame] = {}
    others, renamed, unanswered = dict[str, str](), dict[str, str](), 0
    for name, text in texts(attached):
        try:
            chosen = choose(text, given, name)
            table, skipped = _trials(text, chosen, keys, name)
        except _NoTrials as error:
            others[name] = str(error)
            continue
        if copied := next((n for n, other in tables.items() if table.equals(other)), None):
            others[name] = f"{name} is a copy of {copied}."
            continue
        tables[name], unanswered = table, unanswered + skipped
        renamed |= {theirs: ours for ours, theirs in chosen.items() if column_name(theirs) != ours}
    if not tables:
        raise InputError(next(iter(others.values()), "There is no table here. Give CSV or JSON."))
    table = pd.concat(tables.values(), ignore_index=True)
    if len(table) > MOST_TRIALS or table["participant"].nunique() > MOST_PEOPLE:
        raise InputError(f"Give at most {MOST_TRIALS:,} trials, of {MOST_PEOPLE:,} people.")
    # People who type their own name do not always use the same capitals.
    people = table["participant"]
    table["participant"] = people.groupby(people.str.casefold()).transform("first")
    notes = [
        f"Read {listing([f'{a} as {b}' for a, b in renamed.items()])}." * bool(renamed),
        f"Left out {counted(unanswered, 'trial')} without a usable answer." * bool(unanswered),
        f"Left out as copies or without trials: {first_few(list(others))}." * bool(others),
    ]
    return Trials(table, tuple(filter(None, notes)))


def texts(attached: Attached) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each table's name, and its cells under its own header."""
    for file in attached.files:
        if file.suffix == ".json":
            yield file.name, _from_json(file)
        elif file.suffix in TABLES:
            for sheet, rows in (found := sheets(file)).items():
                name = file.name + f" ({sheet})" * (len(found) > 1)
                if (top := header_row(rows)) is None:
                    raise InputError(f"{name} has no header. Start it with a row of column names.")
                yield name, as_cells(rows[top], rows[top + 1 :], name, str)


def _from_json(file: File) -> pd.DataFrame:
    """jsPsych saves a list of trials, by itself or under ``trials``."""
    if file.size > MOST_TABLE_BYTES:
        raise InputError(f"{file.name} is over 20 MB. Keep only the columns that are needed.")
    try:
        rows = json.loads(as_unicode(file.read()))
        table = pd.DataFrame(rows["trials"] if isinstance(rows, dict) else rows, dtype=object)
    except (ValueError, KeyError, RecursionError):
        raise InputError(f"{file.name} is not a list of trials in JSON. Save it as CSV.") from None
    return table.rename(columns=str).fillna("").astype(str)


def _trials(
    text: pd.DataFrame, chosen: Mapping[str, str], keys: tuple[str, ...], name: str
) -> tuple[pd.DataFrame, int]:
    """The trials that have an answer, and the number of the others."""
    needed = {f"{side}_count": [f"{side}_count"] for side in SIDES}
    for ours, either in (needed | {"correct": ["correct", "choice"]}).items():
        if not chosen.keys() & either:
            raise _NoTrials(
                f"{name} has no column for {' or '.join(either)}. Say which it is, as in --columns "
                f"{ours}=NAME. Its columns are {first_few(list(text), 30)}."
            )
    quantities = [f"{side}_{each}" for each in QUANTITIES for side in SIDES]
    decimal_comma = cells.has_decimal_commas(text)
    text = text.mask(text.apply(lambda each: each.str.casefold().isin([*cells.EMPTY, cells.NONE])))
    people = _participants(text, chosen, name)
    # Rows without counts are instructions and pauses.
    text = text.dropna(subset=[chosen["left_count"], chosen["right_count"]], how="all")
    table = pd.DataFrame({"participant": people}, text.index)
    for ours in (each for each in quantities if each in chosen):
        table[ours] = _quantity(text[chosen[ours]], decimal_comma, name, whole="count" in ours)
    for ours in (each for each in chosen if each.endswith("image")):
        table[ours] = text[chosen[ours]].map(tidy_name, na_action="ignore")
    answers = {ours: _words(text[chosen[ours]]) for ours in ("choice", "correct") if ours in chosen}
    table["chose_right"] = _chose_right(table, answers, keys, name)
    answered = table.dropna(subset="chose_right")
    if answered.empty:
        raise _NoTrials(f"{name} has no trial with both counts and an answer. Check its columns.")
    return answered.astype({"chose_right": bool}).reset_index(drop=True), len(table) - len(answered)


def _participants(text: pd.DataFrame, chosen: Mapping[str, str], name: str) -> pd.Series:
    """Without any, the file is one person's. A name that stands once holds for the rows below."""
    if "participant" not in chosen or text[chosen["participant"]].isna().all():
        return pd.Series(PurePosixPath(name).stem, text.index, str)
    return text[chosen["participant"]].ffill().bfill()


def _quantity(text: pd.Series, decimal_comma: bool, table: str, *, whole: bool) -> pd.Series:
    values = cells.parse(text.fillna(""), decimal_comma)
    if not pd.api.types.is_numeric_dtype(values):
        other = f"The column {text.name} holds '{values.dropna().iloc[0]}'. It must hold numbers."
        raise InputError(f"{table}: {cells.complaint(values, least=0) or other}")
    if len(bad := text[(values <= 0) | (whole & ((values % 1 != 0) | (values > 10**6)))]):
        raise InputError(
            f"In {table}, the column {text.name} holds '{bad.fillna('').iloc[0]}'. It needs a "
            f"{'whole ' * whole}number above 0 in every trial. Correct that row, or remove it."
        )
    return values.astype(int if whole else float)


def _words(text: pd.Series) -> pd.Series:
    """PsychoPy may write a key as ``['left']``, and a spreadsheet 1 as ``1.0``."""
    words = text.str.casefold().str.replace(r"[\[\]'\"\s_]|[.,]0+$", "", regex=True)
    return words.mask(words.isin(["", cells.NONE, "--"]))


def _chose_right(
    table: pd.DataFrame, answers: Mapping[str, pd.Series], keys: tuple[str, ...], name: str
) -> pd.Series:
    """NaN where there is no answer, or where the counts are equal and only ``correct`` is known."""
    more_on_right = table["right_count"] > table["left_count"]
    differ, choice = table["right_count"] != table["left_count"], answers.get("choice")
    sides = (
        dict(zip(_words(pd.Series(keys, dtype=str)), (False, True), strict=False)) or _NAMED_SIDES
    )
    found, unknown = {}, {}
    for ours, words in answers.items():
        found[ours] = words.map(sides if ours == "choice" else _RIGHT_OR_NOT)
        if len(strange := words[found[ours].isna()].dropna()):
            unknown[ours] = strange.iloc[0]
            del found[ours]
    if not found or (keys and "choice" in unknown):
        raise InputError(
            f"In {name}, a choice is '{unknown['choice']}', which names no side. Give the answers "
            "for left and for right, as in --keys f,j."
            if "choice" in unknown
            else f"In {name}, correct is '{unknown['correct']}'. It must be 1 or 0, or true or "
            "false. If it is the right answer, name the column of choices with --columns."
        )
    if "correct" in found:
        implied = (found["correct"] == more_on_right).where(differ & found["correct"].notna())
        if "choice" not in found:  # A trial that timed out has no key, and is scored as wrong.
            return (
                implied if choice is None or choice.isna().all() else implied.where(choice.notna())
            )
        if clashes := int(
            (implied != found["choice"])[implied.notna() & found["choice"].notna()].sum()
        ):
            raise InputError(
                f"In {name}, choice and correct disagree in {counted(clashes, 'trial')}, if the "
                "side with more items is the right answer. Check the sides, or leave one column "
                "out, as in --columns correct=."
            )
    return found["choice"]


def likely_columns(attached: Attached) -> tuple[list[str], dict[str, list[str]]]:
    """For a form: the names in the table that looks most like trials, and what each may be."""
    found = [(list(text), candidates(text)) for _, text in texts(attached)]
    return max(
        found,
        key=lambda each: sum(map(bool, each[1].values())),
        default=([], candidates(pd.DataFrame())),
    )
