"""Labels that lie in the names of files and of folders."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from numsense_core.stimuli.own import cells

_TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")


def from_files(files: Sequence[str]) -> pd.DataFrame:
    """A column for each part of the names, in order, and a row for each file.

    A number is named by a word before it that all names share: ``n12_r4`` has ``n`` and ``r``. Any
    other part is ``part1``, ``part2`` and so on. Names of different forms give only the first kind.
    """
    return _parts([posixpath.splitext(posixpath.basename(file))[0] for file in files])


def from_folders(files: Sequence[str]) -> pd.DataFrame:
    """``folder`` is the outermost that the files do not all share, and ``folder2`` the next."""
    levels = pd.DataFrame([dict(enumerate(file.split("/")[:-1])) for file in files], dtype=str)
    varying = [levels[n] for n in levels if levels[n].nunique(dropna=False) > 1]
    columns = {}
    for number, names in enumerate(varying, 1):
        parts = _parts(names.fillna("").tolist())
        parts = parts.loc[:, parts.nunique() > 1]
        # In 5_dots or n5, the label is the number.
        is_number = parts.shape[1] == 1 and parts.iloc[:, 0].dtype.kind in "if"
        title = "folder" + str(number) * (number > 1)
        columns[title] = parts.iloc[:, 0] if is_number else cells.parse(names.fillna(""), False)
        columns |= {
            name: parts[name] for name in parts if not (is_number or name.startswith("part"))
        }
    return pd.DataFrame(columns, levels.index)


def serial_numbers(files: Sequence[str]) -> pd.Series | None:
    """The last number in the names that is another in each, as in ``trial_007.png``."""
    parts = from_files(files).select_dtypes("int")
    return next((parts[name] for name in reversed(list(parts)) if parts[name].is_unique), None)


def _parts(names: Sequence[str]) -> pd.DataFrame:
    split = [_TOKEN.findall(name.casefold()) for name in names]
    forms = [tuple(token[0].isdigit() for token in tokens) for tokens in split]
    form, count = Counter(forms).most_common(1)[0]
    if count < 0.9 * len(names):
        keyed = [
            dict(re.findall(r"([^\W\d_]+)[-=]?(\d+(?:\.\d+)?)", name.casefold())) for name in names
        ]
        text = pd.DataFrame(keyed, range(len(names)), dtype=str).dropna(
            axis=1, thresh=len(names) // 2 + 1
        )
        return (
            text.fillna("").apply(cells.parse, decimal_comma=False) if len(text.columns) else text
        )
    rows = [
        tokens if own == form else [""] * len(form)
        for tokens, own in zip(split, forms, strict=True)
    ]
    text, columns, key = pd.DataFrame(rows, dtype=str), dict[str, pd.Series](), ""
    for place, is_number in enumerate(form):
        if not is_number and len(words := set(text[place]) - {""}) == 1:
            key = words.pop()
            continue
        is_named = is_number and key and key not in (*columns, "file")
        columns[key if is_named else f"part{len(columns) + 1}"] = cells.parse(text[place], False)
        key = ""
    return pd.DataFrame(columns, text.index)
