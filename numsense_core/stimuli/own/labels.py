"""A set's labels from wherever its owner keeps them, under the names that the user gives."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from numsense_core.errors import InputError
from numsense_core.stimuli.own import names
from numsense_core.stimuli.own.columns import COUNTS, Problem
from numsense_core.stimuli.own.files import TABLES, File, finder
from numsense_core.stimuli.own.table import read_table
from numsense_core.text import column_name, first_few

#: In a list of names, it leaves a part out.
SKIP = "_"

#: Names in order, or with commas between; each may also be ``old=new``, or all be a dict of those.
Names = str | Sequence[str] | Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Labels:
    #: Indexed by file, with a row for every image.
    table: pd.DataFrame
    #: The columns that came from a table, where rows can slip.
    listed: tuple[str, ...]
    #: For a column in which some images' rows disagree: those images, whose cells are left empty.
    unsettled: dict[str, list[str]]
    problems: tuple[Problem, ...]
    #: What was read from where, in sentences.
    reading: tuple[str, ...]
    #: The labels that have no name of their own, with their levels in a few words.
    nameless: dict[str, str]


def find_table(files: list[File]) -> File | None:
    """The table called labels, or the only table there is."""
    tables = [file for file in files if file.suffix in TABLES]
    named = [t for t in tables if posixpath.basename(t.name).lower() == f"labels{t.suffix}"]
    others = [t for t in tables if t.suffix != ".txt" and posixpath.basename(t.name) != "items.csv"]
    if len(candidates := named or others) > 1:
        listed = ", ".join(table.name for table in candidates[:5])
        raise InputError(f"There are several tables ({listed}). Keep one, called labels.csv.")
    return candidates[0] if candidates else None


def read_labels(images: list[str], table: File | None, given: Names = ()) -> Labels:
    """The files' names are read if there is no table, or if names are given for their parts."""
    parts = names.from_files(images).set_axis(images)
    folders = names.from_folders(images).set_axis(images)
    read = read_table(table, images) if table else None
    listed, unsettled, problems = (
        pd.DataFrame(index=images),
        dict[str, list[str]](),
        list[Problem](),
    )
    if table and read:
        listed, unsettled, problems = _by_image(read.labels, images, table.name)
    # Those that have no header to name them.
    nameless = [listed] if read and not read.has_header else [parts, folders]
    renamed = _renamed(given, list(nameless[0]), [*listed, *parts, *folders])
    unasked = [n for n in parts if n not in renamed and (table or _is_no_label(parts[n]))]
    sources = {
        f"{table and table.name} {read and read.matching}".strip(): listed,
        "the files' names": parts.drop(columns=unasked),
        "the folders' names": folders,
    }
    whole, reading = pd.DataFrame(index=images), []
    for source, found in sources.items():
        found = found.rename(columns=renamed).drop(columns=SKIP, errors="ignore")
        if not found.columns.is_unique:
            twice = found.columns[found.columns.duplicated()][0]
            raise InputError(f"Two labels would be called '{twice}'. Give each its own name.")
        if new := [name for name in found if name not in (*whole, "file")]:
            whole = whole.join(found[new])
            described = [f"{name} ({_levels(found[name])})" for name in new]
            reading.append(f"Labels from {source}: {first_few(described, 8)}.")
    return Labels(
        whole,
        tuple(renamed.get(name, name) for name in listed),
        {renamed.get(name, name): files for name, files in unsettled.items()},
        tuple(problems),
        tuple(reading),
        {name: _levels(each[name]) for each in nameless for name in each},
    )


def _renamed(given: Names, in_order: list[str], known: list[str]) -> dict[str, str]:
    """The new name of each label that gets one."""
    if isinstance(given, Mapping):
        given = [f"{old}={new}" for old, new in given.items()]
    elif isinstance(given, str):
        given = re.split("[,;]", given) if given.strip() else []
    if len(plain := [word for word in given if "=" not in word]) > len(in_order):
        parts = first_few(in_order) or "none"
        raise InputError(f"{len(plain)} names were given, for these parts: {parts}. Give one each.")
    pairs = [*zip(in_order, plain, strict=False), *(w.split("=", 1) for w in given if "=" in w)]
    renamed = {column_name(old): column_name(new) or SKIP for old, new in pairs}
    if unknown := [name for name in renamed if name not in known]:
        raise InputError(f"There is no label '{unknown[0]}' to rename. Use {first_few(known)}.")
    return renamed


def _is_no_label(part: pd.Series) -> bool:
    """It is the same in every name, or it only numbers the files."""
    is_serial = (
        part.dtype.kind == "i" and part.is_unique and part.max() - part.min() < 2 * len(part)
    )
    return part.nunique() < 2 or (
        is_serial and len(part) > 3 and not re.fullmatch(COUNTS, str(part.name))
    )


def _levels(column: pd.Series) -> str:
    levels = sorted(column.dropna().unique())
    if pd.api.types.is_numeric_dtype(column):
        levels = [f"{level:g}" for level in levels]
        if len(levels) > 5:
            return f"{levels[0]} to {levels[-1]}"
    return ", ".join(levels[:5]) + " …" * (len(levels) > 5) or "empty"


def _by_image(
    rows: pd.DataFrame, images: list[str], table: str
) -> tuple[pd.DataFrame, dict[str, list[str]], list[Problem]]:
    """A row for each image. A list of trials may have many, which need agree only where used."""
    named, problems = finder(images, posixpath.dirname(table)), []
    matches = {typed: named(typed) for typed in rows["file"].unique()}
    for typed, found in matches.items():
        if not typed:
            problems.append(
                Problem(table, "has a row without a file name. Fill it in or remove it")
            )
        elif not found:
            problems.append(Problem(typed, f"has a row in {table} but no image. Add or remove it"))
        elif len(found) > 1:
            problems.append(Problem(typed, f"could be {' or '.join(found[:3])}. Give its folder"))
    files = rows["file"].map(
        {typed: found[0] for typed, found in matches.items() if len(found) == 1}
    )
    cure, known = "Add one, or remove the image", set(files)
    problems += [
        Problem(name, f"has no row in {table}. {cure}") for name in images if name not in known
    ]
    groups = rows.drop(columns="file").groupby(files)
    disagree, labels = groups.nunique() > 1, groups.first()
    unsettled = {
        name: disagree.index[disagree[name]].tolist() for name in disagree if disagree[name].any()
    }
    labels = labels.assign(**{name: labels[name].mask(disagree[name]) for name in unsettled})
    return labels.reindex(images), unsettled, problems
