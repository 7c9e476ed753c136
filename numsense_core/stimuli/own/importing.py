"""From a user's files to a design that studies can use."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from numsense_core.errors import InputError
from numsense_core.runtime.progress import Progress, silent
from numsense_core.stimuli.own.audit import Audit, Problem, audit, find_table
from numsense_core.stimuli.own.files import File, from_path
from numsense_core.stimuli.own.imported import Imported
from numsense_core.stimuli.own.library import KeptSet, keep

MOST_LISTED = 30


def import_stimuli(
    folder: str | Path,
    target: str | None = None,
    confounds: str | Sequence[str] = (),
    *,
    labels: str | Path | None = None,
    leave_out: Callable[[Problem], object] | None = None,
    progress: Progress = silent,
) -> Imported:
    """Copy a folder or zip of images into the library, and give its columns their roles.

    Labels come from ``labels``, or from the table in the folder, and measured features are added
    to them. A file with a problem stops the import, unless ``leave_out`` is there to be told of it.
    """
    folder = Path(folder)
    files = from_path(folder)
    checked = audit(files, File.at(Path(labels)) if labels else find_table(files), progress)
    if checked.problems and leave_out is None:
        listed = [str(problem) for problem in checked.problems[:MOST_LISTED]]
        if more := len(checked.problems) - len(listed):
            listed.append(f"There are {more:,} more problems.")
        raise InputError(
            "\n".join([*listed, "Mend these, or go on without them: --skip-problems."])
        )
    for problem in checked.problems:
        assert leave_out
        leave_out(problem)
    kept = keep_usable(folder.resolve().name, checked)
    design = Imported(
        set=kept.id, target=target or likely_target(kept.table, kept.labelled), confounds=confounds
    )
    design.draw()
    return design


def keep_usable(title: str, checked: Audit) -> KeptSet:
    if (table := checked.usable()).empty:
        raise InputError("No image is left once those with problems are. Mend the problems.")
    return keep(title, table, checked.labelled, checked.images, checked.pixels)


def likely_target(table: pd.DataFrame, labelled: Sequence[str]) -> str:
    names = ("numerosity", "value", "number", "n", "count", *labelled)
    return next(name for name in names if name in table)
