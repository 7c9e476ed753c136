"""What the columns of an imported set's table are likely to mean, and whether they can be used."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from numsense_core.errors import InputError
from numsense_core.stimuli.own.cells import complaint
from numsense_core.text import counted, first_few

#: Names of labels that say how many items an image shows.
COUNTS = (
    r"(n|num|number|numerosity|count)(_?(of_)?(dots|items))?|dots|items|quantity|(dot|item)_count"
)
#: Names of labels that describe how an image looks. Others, such as a trial, are no confound.
_CUES = r"(.*_)?(size|spacing|area|field|hull|density|perimeter|radius|diameter)(_.*)?"
#: Months as spreadsheets shorten them, in several languages.
_MONTH = (
    r"(jan|janv|ene|gen|fe[bv]|févr?|m[aä]r|mars|mrz|a[pbv]r|ma[yig]|jun|juin|giu|jul|juil|lug"
    r"|aug|août|ago|sept?|set|o[cktu]t|nov|d[eéi][cz])\.?"
)
#: What a spreadsheet makes of 1/2: a date, as Excel stores it or as it shows it in a CSV file.
_DATES = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}( 00:00:00)?|\d{1,2}[-/.]\d{1,2}[-/.]\d{4}"
    rf"|\d{{1,2}}/\d{{1,2}}/\d\d|\d{{1,2}}[-./ ]+{_MONTH}(-\d+)?"
    rf"|(?!set){_MONTH}[- ]\d{{1,2}}|.*\d月\d+日"
)


@dataclass(frozen=True)
class Problem:
    """Why a file cannot be used, and the cure."""

    file: str
    cause: str

    def __str__(self) -> str:
        return f"{self.file} {self.cause}."


def likely_target(table: pd.DataFrame, labelled: Sequence[str]) -> str:
    names = ("numerosity", "value", "number", "n", "count", *labelled)
    return next((name for name in names if name in table), "count")


def likely_confounds(labelled: Sequence[str], target: str) -> list[str]:
    return [name for name in labelled if name != target and re.fullmatch(_CUES, name)][:2]


def feature_problems(
    table: pd.DataFrame,
    pixels: Sequence[str],
    target: str,
    confounds: Sequence[str],
    reasons: Mapping[tuple[str, str], str] | None = None,
) -> list[Problem]:
    """The images that cannot be studied with these columns. Unusable columns raise instead.

    ``pixels`` holds a digest of each row's image. ``reasons`` may say why a file's cell in a
    column is empty.
    """
    if target in confounds:
        raise InputError(f"{target} is the target, so it cannot be a confound too.")
    features = [target, *confounds]
    for name in features:
        _require_usable(table, name)
    problems = [
        Problem(
            file, (reasons or {}).get((file, name), f"has an empty label for {name}. Fill it in")
        )
        for name in features
        for file in table["file"][table[name].isna()]
    ]
    rows = table.assign(**{" pixels": pixels}).dropna(subset=features)
    rows = rows[~labelled_empty(rows[[target]])]  # There is only one way to show nothing.
    return problems + duplicates(rows["file"], [rows[" pixels"], rows[target]])


def duplicates(files: pd.Series, alike: list[pd.Series]) -> list[Problem]:
    """Every file but the first among those that are alike in all these."""
    return [
        Problem(file, f"is a duplicate of {first}, and would count as new evidence. Keep one")
        for file, first in zip(files, files.groupby(alike).transform("first"), strict=True)
        if file != first
    ]


def labelled_empty(labels: pd.DataFrame) -> pd.Series:
    """Whether each image is labelled as showing no item."""
    return (labels[[name for name in labels if re.fullmatch(COUNTS, name)]] == 0).any(axis=1)


def _require_usable(table: pd.DataFrame, name: str) -> None:
    if name not in table.columns[1:]:
        raise InputError(f"There is no column '{name}'. Use {', '.join(table.columns[1:])}.")
    if problem := complaint(table[name]):
        raise InputError(problem)
    cells = table[name].dropna().astype(str)
    if (dates := cells[cells.str.fullmatch(_DATES, case=False)]).size:
        raise InputError(
            f"The column {name} holds the date '{dates.iloc[0]}', which is what a spreadsheet "
            "makes of a fraction such as 1/2. Type fractions as decimals, or format the column as "
            "text first. To use dates as levels, give them names such as 'day 1'."
        )


def miscounted(table: pd.DataFrame) -> pd.DataFrame:
    """The file, label and count of each image that shows another number than its label says."""
    counts = "measured_count" if "measured_count" in table else "count"
    numbers = table.select_dtypes("number")
    labels = [name for name in numbers if counts in numbers and _counts_items(table, name, counts)]
    if not labels:
        return pd.DataFrame(columns=["file", "label", "count"])
    label = max(labels, key=lambda name: (table[name] == table[counts]).sum())
    rows = pd.DataFrame({"file": table["file"], "label": table[label], "count": table[counts]})
    return rows[rows["label"] != rows["count"]].dropna()


def _counts_items(table: pd.DataFrame, name: str, counts: str) -> bool:
    """By its name, or because it mostly equals the counts, or those of the row above or below."""
    shifted = ((table[name].shift(rows) == table[counts]).mean() for rows in (-1, 1))
    is_count = (table[name] == table[counts]).mean() > 0.6 and not name.endswith("_count")
    return name != counts and bool(re.fullmatch(COUNTS, name) or is_count or max(shifted) > 0.9)


def misplaced_labels(table: pd.DataFrame) -> list[Problem]:
    """Labels that are the right numbers in the wrong rows, as a slip in a spreadsheet leaves them.

    Items that touch, or a frame, make counts err in one direction, and are not the labels' fault.
    """
    rows = miscounted(table)
    errors = rows["count"] - rows["label"]
    tallies = pd.concat([rows[name].value_counts() for name in ("label", "count")], axis=1)
    shared = tallies.fillna(0).min(axis=1).sum()
    if shared < 0.8 * len(rows) or abs(errors.sum()) > errors.abs().sum() / 2:
        return []
    return [
        Problem(
            file,
            f"is labelled {label:g} but shows {counted(int(count), 'item')}. The labels seem to be "
            "in the wrong rows, so check their order",
        )
        for file, label, count in rows.itertuples(index=False)
    ]


def count_warning(table: pd.DataFrame, most: int = 10) -> str:
    """Names the images whose labels and counts disagree; empty if there are none."""
    if (rows := miscounted(table)).empty:
        return ""
    named = [f"{file} ({a:g} against {b:g})" for file, a, b in rows.itertuples(index=False)]
    levels = rows.drop_duplicates(["label", "count"]).sort_values("label")
    is_code = len(rows) == len(table) > 2 * len(levels) and levels["label"].is_unique
    code = first_few([f"{a:g} has {b:g}" for _, a, b in levels.itertuples(index=False)])
    return (
        f"In {len(rows):,} of {len(table):,} images, the label differs from the number of items "
        f"found: {first_few(named, most)}. "
        + f"It may be a level's code, since {code}. "
        * is_code
        + "The labels are used as given, so check them. If the counts are at fault, the other "
        "measurements are too."
    )


def fractions_on_offer(table: pd.DataFrame) -> list[str]:
    """From the counts of its two colours, or of its two sides."""
    ratios = (re.fullmatch(r"([a-z]+)_([a-z]+)_ratio", name) for name in table)
    pairs = [found.groups() for found in ratios if found and f"{found[1]}_count" in table]
    return [f"{a}/{b}" for pair in pairs for a, other in (pair, pair[::-1]) for b in (other, "all")]


def with_fraction(table: pd.DataFrame, fraction: str) -> pd.DataFrame:
    """With a ``value``, ``numerator`` and ``denominator`` from two columns, if any are named."""
    if not fraction:
        return table
    numbers, parts = table.select_dtypes("number"), []
    for part in fraction.split("/"):
        names = ("measured_count", "count") if part == "all" else (f"{part}_count", part)
        if (name := next((name for name in names if name in numbers), None)) is None:
            offered = first_few(fractions_on_offer(table)) or "two columns of numbers"
            raise InputError(f"This set has no count '{part}'. For a fraction, give {offered}.")
        parts.append(table[name])
    top, bottom = parts
    return table.assign(
        value=(top / bottom.where(bottom > 0)).round(9), numerator=top, denominator=bottom
    )
