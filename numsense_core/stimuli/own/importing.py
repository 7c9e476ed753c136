"""From a user's files to a design that studies can use."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from numsense_core.errors import InputError
from numsense_core.runtime.library import to_be_replaced
from numsense_core.runtime.progress import Progress, silent
from numsense_core.stimuli.design import MOST_STIMULI
from numsense_core.stimuli.own import library
from numsense_core.stimuli.own.audit import Audit, audit
from numsense_core.stimuli.own.columns import Problem
from numsense_core.stimuli.own.files import File, from_path, tidy_name
from numsense_core.stimuli.own.imported import Imported
from numsense_core.stimuli.own.labels import Names, find_table
from numsense_core.text import problem_lines

#: Raises if the design is of no use for what it is wanted for.
Check = Callable[[Imported], object]


def import_stimuli(
    folder: str | Path,
    target: str | None = None,
    confounds: str | Sequence[str] = (),
    *,
    labels: str | Path | None = None,
    names: Names = (),
    fraction: str = "",
    leave_out: Callable[[Problem], object] | None = None,
    tell: Callable[[str], object] | None = None,
    warn: Callable[[str], object] = warnings.warn,
    check: Check = Imported.draw,
    progress: Progress = silent,
) -> Imported:
    """Copy a folder or zip of images into the library, and give its columns their roles.

    Labels come from ``labels``, the table in the folder, or the names of the files and folders,
    whose parts ``names`` can name. Measured features are added to them. A ``fraction`` such as
    ``"yellow/blue"`` takes the target's place.

    A file with a problem stops the import, unless ``leave_out`` is there to be told of it. ``tell``
    is told what was read, and ``warn`` of images that could not be measured, or whose labels differ
    from their counts. A set that is refused is not kept.
    """
    files = from_path(folder := Path(folder))
    table = File.at(Path(labels)) if labels else find_table(files)
    how: dict[str, Any] = {
        "names": names,
        "fraction": fraction,
        "leave_out": leave_out,
        "tell": tell,
    }
    title = tidy_name(folder.resolve().name)
    return import_files(
        title, files, table, target, confounds, warn=warn, check=check, progress=progress, **how
    )


def import_files(
    title: str,
    files: list[File],
    table: File | None,
    target: str | None,
    confounds: str | Sequence[str],
    *,
    names: Names = (),
    fraction: str = "",
    leave_out: Callable[[Problem], object] | None = None,
    tell: Callable[[str], object] | None = None,
    warn: Callable[[str], object],
    check: Check = Imported.draw,
    progress: Progress,
) -> Imported:
    if target and fraction:
        raise InputError("A fraction's value is the target. Give a target or a fraction, not both.")
    checked = audit(files, table, progress, names)
    if tell:
        for sentence in checked.labels.reading:
            tell(sentence)
    chosen = {"fraction": fraction} if fraction else {"target": target or checked.likely_target}
    checked = checked.for_features(roles := Imported(confounds=confounds, **chosen))
    if leave_out:
        for problem in checked.problems:
            leave_out(problem)
    elif checked.problems:
        cure = "Mend these, or go on without them: --skip-problems."
        raise InputError("\n".join([*problem_lines(checked.problems, MOST_STIMULI), cure]))
    for warning in checked.warnings():
        warn(warning)
    return keep_usable(title, checked, roles, check, remember=bool(target or confounds or fraction))


def keep_usable(
    title: str, checked: Audit, roles: Imported, check: Check, *, remember: bool = True
) -> Imported:
    """Store the images that have no problem, unless the check refuses them.

    A set that is in the library already keeps its title, and its roles unless ``remember``.
    """
    if checked.usable().empty:
        raise InputError("Every image has a problem. Mend them, and import the set again.")
    path = library.path_for(checked)
    design, is_new = roles.replace(set=path.stem), not path.exists()
    if earlier := to_be_replaced(path, library.read_set):
        check(design)
        chosen = roles if remember else earlier
        library.keep(earlier.title, checked, chosen.target, chosen.confounds, chosen.fraction)
        return design
    library.keep(title, checked, roles.target, roles.confounds, roles.fraction)
    try:
        check(design)
    except BaseException:
        if is_new:
            path.unlink()
        raise
    return design
