"""Results as one file that opens on another machine without recomputing."""

import hashlib
import io
import json
import os
import shutil
import zipfile
from contextlib import ExitStack
from dataclasses import asdict
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import BinaryIO

import numpy as np

from numsense_core.counting import files
from numsense_core.counting.recipe import Recipe
from numsense_core.errors import InputError
from numsense_core.runtime.library import SETS, STUDIES, storing
from numsense_core.runtime.writing import Export
from numsense_core.stats.thresholds import STOPS, Thresholds
from numsense_core.stimuli.export import png
from numsense_core.stimuli.own.imported import Imported
from numsense_core.studies import saved
from numsense_core.studies.entries import METHOD
from numsense_core.studies.ratio_test import RatioTest
from numsense_core.studies.results import Results
from numsense_core.studies.study import Study
from numsense_core.studies.study_job import AS_PRINTED, StudyJob, run_study

LIBRARIES = ("numsense", "torch", "numpy", "scipy", "timm")
MOST_UNPACKED = 4 * 10**9


def _is_study(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        about = json.loads(archive.read("about.json"))
    return about["format"] <= saved.FORMAT and "architecture" in about


STUDY_FILE = Export("a saved study", _is_study)
CLASSIFIER_FILE = Export("a classifier", lambda path: bool(files.read(path)))


def versions(study: Study) -> dict[str, str]:
    """Of the libraries that computed the study."""
    if study.saved:
        return saved.saved_study(study.saved).versions
    try:
        return {name: version(name) for name in LIBRARIES}
    except PackageNotFoundError:  # A checkout runs without being installed.
        return {name: version(name) for name in LIBRARIES[1:]}


def save_study(results: Results, destination: str | Path | BinaryIO) -> None:
    """Write the study for ``open_file``. Only an earlier saved study is ever replaced.

    Whatever has left the cache since the study ran is computed again.
    """
    with ExitStack() as stack:
        if isinstance(destination, str | os.PathLike):
            draft = stack.enter_context(STUDY_FILE.writing(Path(destination)))
            destination = stack.enter_context(draft.open("wb"))
        write_study(run_study(results.study, results.thresholds), destination)


def write_study(results: Results, destination: BinaryIO) -> None:
    """The stimuli, each layer's sensitivities and nulls, and the responses that were kept."""
    if not results.complete:
        raise InputError("The study has not finished. Save it once it has.")
    study, entries, stimuli = results.study, results.entries, results.study.draw()
    about = {
        "format": saved.FORMAT,
        "method": saved.saved_study(study.saved).method if study.saved else METHOD,
        "title": study.label.removesuffix(" (saved)"),
        "settings": study.replace(saved="").model_dump(mode="json"),
        "thresholds": results.thresholds.model_dump(mode="json"),
        "network_title": study.model.title,
        "architecture": study.model.architecture.to_json(),
        "weights": entries.weights,
        "labels": {name: stimuli.measured[name].tolist() for name in stimuli.measured},
        "roles": asdict(stimuli.roles),
        "versions": versions(study),
    }
    needed = StudyJob(study=study, grids=(results.thresholds.grid,)).entry_names()
    extras = StudyJob(study=study, grids=(STOPS, AS_PRINTED)).entry_names()
    for layer in study.chosen_layers:
        extras += [f"responses/{layer.name}", RatioTest(study=study).entry(layer.name)]

    with zipfile.ZipFile(destination, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("about.json", json.dumps(about))
        for index in range(len(stimuli)):
            archive.writestr(f"images/{index}.png", png(stimuli[index]))
        if isinstance(study.stimuli, Imported):
            archive.write(study.stimuli.kept.path, "set.zip", zipfile.ZIP_STORED)
        for name in dict.fromkeys(needed + extras):
            if arrays := entries.require(name) if name in needed else entries.get(name):
                buffer = io.BytesIO()
                np.savez(buffer, allow_pickle=False, **arrays)
                # Only counts shrink enough to be worth compressing.
                packing = zipfile.ZIP_STORED if name.startswith(("units", "responses")) else None
                archive.writestr(f"entries/{name}.npz", buffer.getbuffer(), packing)


def saved_results(study: Study) -> Results:
    """A saved study's results, at the thresholds that it was saved with."""
    return Results(study, Thresholds(**saved.saved_study(study.saved).thresholds))


def save_classifier(recipe: Recipe, destination: str | Path) -> None:
    """Write a trained classifier for ``open_file``. Only an earlier one is ever replaced."""
    if not files.is_finished(recipe):
        raise InputError("This classifier has not been trained. Run its trial first.")
    with CLASSIFIER_FILE.writing(Path(destination)) as draft:
        shutil.copyfile(files.read_whole(files.finished_path(recipe)).path, draft)


def open_file(path: str | Path) -> Study | Recipe:
    """Check a saved study or classifier, and copy it into this machine's library."""
    if not (path := Path(path)).is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    with path.open("rb") as file:
        is_zip = file.read(4) == b"PK\x03\x04"
    return _open_study(path) if is_zip else _open_classifier(path)


def _open_study(path: Path) -> Study:
    with saved.reading(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MOST_UNPACKED:
        raise InputError("This file unpacks to over 4 GB, which no study does.")
    settings = saved.read_saved(path).settings
    with saved.reading(path) as archive:
        study = Study(**settings)
        if archive.testzip():
            raise zipfile.BadZipFile
        own_set = archive.read("set.zip") if isinstance(study.stimuli, Imported) else b""
    if isinstance(study.stimuli, Imported) and not (home := SETS.path(study.stimuli.set)).exists():
        with storing(home) as draft:
            draft.write_bytes(own_set)
    saved_id = _digest(path)[:16]
    with storing(STUDIES.path(saved_id)) as draft:
        shutil.copyfile(path, draft)
    return study.replace(saved=saved_id)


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
