"""Writing a study as one file that opens on another machine without recomputing."""

import io
import json
import zipfile
from collections.abc import Iterable
from dataclasses import asdict
from typing import BinaryIO

import numpy as np

from numsense_core.recording.steps import METHOD, SourceEntry
from numsense_core.results.result_file import FORMAT, library_versions
from numsense_core.runtime.store import Arrays
from numsense_core.spec import with_name
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.stimuli.export import png
from numsense_core.stimuli.own.imported import Imported
from numsense_core.studies.saved import SavedStudy
from numsense_core.studies.study import Study
from numsense_core.studies.study_file import reading, settings_as_json


def write_study(
    study: Study,
    criterion: Criterion,
    entries: Iterable[tuple[SourceEntry, Arrays]],
    destination: BinaryIO,
) -> None:
    """``about.json`` lists each entry with its settings, and names the axes of its arrays."""
    stimuli, listed = study.draw(), list[dict]()
    with zipfile.ZipFile(destination, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for index in range(len(stimuli)):
            archive.writestr(f"images/{index}.png", png(stimuli[index]))
        if isinstance(study.stimuli, Imported):
            archive.writestr("set.zip", _imported_set(study, study.stimuli), zipfile.ZIP_STORED)
        for number, (entry, arrays) in enumerate(entries):
            kind, settings = type(entry).__name__, settings_as_json(entry)
            file = f"entries/{number}-{kind}-{settings['layer'].replace('/', '-')}.npz"
            axes = {name: entry.axes(name) for name in arrays}
            listed.append({"kind": kind, "settings": settings, "file": file, "arrays": axes})
            np.savez(buffer := io.BytesIO(), allow_pickle=False, **arrays)
            # Only counts shrink enough to be worth compressing.
            archive.writestr(file, buffer.getbuffer(), zipfile.ZIP_STORED if entry.large else None)
        about = {
            "format": FORMAT,
            "kind": "study",
            **_origin(study),
            "settings": study.model_dump(mode="json", exclude={"saved"}),
            "criterion": with_name(criterion),
            "network_title": study.model.title,
            "architecture": json.loads(study.model.architecture.to_json()),
            "labels": {name: stimuli.measured[name].tolist() for name in stimuli.measured},
            "roles": asdict(stimuli.roles),
            "entries": listed,
        }
        archive.writestr("about.json", json.dumps(about))


def _origin(study: Study) -> dict[str, object]:
    """What a study that is saved again takes from its first file."""
    if isinstance(study, SavedStudy):
        names = ("method", "title", "stimuli_title", "weights", "versions")
        return {name: getattr(study.file, name) for name in names}
    return {
        "method": METHOD,
        "title": study.label,
        "stimuli_title": study.stimuli.label,
        "weights": study.model.weights.fingerprint(),
        "versions": library_versions(),
    }


def _imported_set(study: Study, stimuli: Imported) -> bytes:
    if not isinstance(study, SavedStudy):
        return stimuli.kept.path.read_bytes()
    with reading(study.file.path) as archive:
        return archive.read("set.zip")
