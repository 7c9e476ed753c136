"""Opening a saved study, result or classifier, and saving a classifier."""

import hashlib
import json
import shutil
import zipfile
from pathlib import Path

from numsense_core.counting import files
from numsense_core.counting.recipe import Recipe
from numsense_core.errors import InputError
from numsense_core.results.result import Result, SavedResult
from numsense_core.runtime.library import SETS, STUDIES, storing
from numsense_core.runtime.writing import Export
from numsense_core.stimuli.own.imported import Imported
from numsense_core.studies.saved import SavedStudy
from numsense_core.studies.study import Study
from numsense_core.studies.study_file import read_study_file, reading

MOST_UNPACKED = 4 * 10**9
CLASSIFIER_FILE = Export("a classifier", lambda path: bool(files.read(path)))


def save_classifier(recipe: Recipe, destination: str | Path) -> None:
    """Write a trained classifier for ``open_file``. Only an earlier one is ever replaced."""
    if not files.is_finished(recipe):
        raise InputError("This classifier has not been trained. Run its trial first.")
    with CLASSIFIER_FILE.writing(Path(destination)) as draft:
        shutil.copyfile(files.read_whole(files.finished_path(recipe)).path, draft)


def open_file(path: str | Path) -> Study | Result | Recipe:
    """Check and open what was saved.

    A study or a classifier is copied into this machine's library, and ``run_study`` then finds
    the study's results in it. Any other result, such as that of a study of your own
    responses, is returned with the tables, words and charts that it was saved with.
    """
    if not (path := Path(path)).is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    with path.open("rb") as file:
        if file.read(4) != b"PK\x03\x04":
            return _open_classifier(path)
    with reading(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MOST_UNPACKED:
        raise InputError("This file unpacks to over 4 GB, which no study does.")
    with reading(path) as archive:
        is_result = json.loads(archive.read("about.json")).get("kind") == "result"
    return SavedResult(path) if is_result else _open_study(path)


def _open_study(path: Path) -> Study:
    settings = read_study_file(path).settings
    with reading(path) as archive:
        stimuli = Study(**settings).stimuli
        if archive.testzip():
            raise zipfile.BadZipFile
        own_set = archive.read("set.zip") if isinstance(stimuli, Imported) else b""
    if isinstance(stimuli, Imported) and not (home := SETS.path(stimuli.set)).exists():
        with storing(home) as draft:
            draft.write_bytes(own_set)
    saved_id = _digest(path)[:16]
    with storing(STUDIES.path(saved_id)) as draft:
        shutil.copyfile(path, draft)
    return SavedStudy.named(saved_id)


def _open_classifier(path: Path) -> Recipe:
    from numsense_core.counting.classifier import read_classifier

    read_classifier(path)
    recipe = files.read(path).recipe
    if (home := files.finished_path(recipe)).exists() and _digest(home) != _digest(path):
        raise InputError(
            f"This machine has its own '{recipe.label}', with other weights. Delete that one "
            "on the Library page first, or keep it."
        )
    with storing(home) as draft:
        shutil.copyfile(path, draft)
    return recipe


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
