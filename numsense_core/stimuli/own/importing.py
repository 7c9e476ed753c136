"""From a user's files to a design that studies can use."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

from numsense_core.errors import InputError
from numsense_core.runtime.library import to_be_replaced
from numsense_core.runtime.progress import Progress, silent
from numsense_core.stimuli.own import library
from numsense_core.stimuli.own.audit import Audit, audit, find_table
from numsense_core.stimuli.own.columns import Problem, count_warning
from numsense_core.stimuli.own.files import File, from_path, tidy_name
from numsense_core.stimuli.own.imported import Imported
from numsense_core.text import problem_lines

#: Raises if the design is of no use for what it is wanted for.
Check = Callable[[Imported], object]


def import_stimuli(
    folder: str | Path,
    target: str | None = None,
    confounds: str | Sequence[str] = (),
    *,
    labels: str | Path | None = None,
    leave_out: Callable[[Problem], object] | None = None,
    warn: Callable[[str], object] = warnings.warn,
    check: Check = Imported.draw,
    progress: Progress = silent,
) -> Imported:
    """Copy a folder or zip of images into the library, and give its columns their roles.

    Labels come from ``labels``, or from the table in the folder, and measured features are added
    to them. A file with a problem stops the import, unless ``leave_out`` is there to be told of it.
    ``warn`` is told of labels that differ from the counts. A set that is refused is not kept.
    """
    folder = Path(folder)
    files = from_path(folder)
    checked = audit(files, File.at(Path(labels)) if labels else find_table(files), progress)
    roles = Imported(target=target or checked.likely_target, confounds=confounds)
    checked = checked.for_features(roles.target, roles.confounds)
    if leave_out:
        for problem in checked.problems:
            leave_out(problem)
    elif checked.problems:
        cure = "Mend these, or go on without them: --skip-problems."
        raise InputError("\n".join([*problem_lines(checked.problems), cure]))
    if warning := count_warning(checked.usable()):
        warn(warning)
    title = tidy_name(folder.resolve().name)
    return keep_usable(title, checked, roles, check, remember=bool(target or confounds))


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
        library.keep(earlier.title, checked, chosen.target, chosen.confounds)
        return design
    library.keep(title, checked, roles.target, roles.confounds)
    try:
        check(design)
    except BaseException:
        if is_new:
            path.unlink()
        raise
    return design
