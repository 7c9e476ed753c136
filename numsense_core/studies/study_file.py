"""Reading a saved study: a zip of ``about.json``, the stimuli as PNG and the entries as npz."""

import io
import json
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from numsense_core.errors import InputError
from numsense_core.networks.architecture import Architecture
from numsense_core.recording.steps import SourceEntry
from numsense_core.results.result_file import FORMAT
from numsense_core.roles import Roles
from numsense_core.runtime.library import STUDIES, require_format
from numsense_core.runtime.store import Arrays
from numsense_core.spec import with_name
from numsense_core.stats.criteria.catalogue import CRITERIA
from numsense_core.stats.criteria.criterion import Criterion, Stops
from numsense_core.stimuli.design import StimulusSet
from numsense_core.stimuli.own.images import decode
from numsense_core.studies import format1

_AS_WRITTEN = ("settings", "title", "stimuli_title", "network_title", "weights", "versions")


@dataclass(eq=False)
class StudyFile(StimulusSet):
    """The stimuli as they were shown, with all that was computed from them."""

    path: Path
    _labels: pd.DataFrame
    roles: Roles
    #: The study's spec, and the criterion that it was saved with.
    settings: dict
    criterion: Criterion
    title: str
    stimuli_title: str
    network_title: str
    architecture: Architecture
    weights: str
    versions: dict[str, str]
    #: The version of the methods that gave its numbers.
    method: int
    #: What ``about.json`` says of each entry, by its kind and then its settings.
    entries: dict[str, dict[str, dict]]
    #: Those at which its nulls were counted.
    stops: list[Stops]

    def __getitem__(self, index: int) -> np.ndarray:
        with reading(self.path) as archive:
            return decode(archive.read(f"images/{index}.png"))

    @property
    def fingerprint(self) -> str:
        return self.path.stem

    def reader_of(self, entry: SourceEntry) -> Callable[[], Arrays] | None:
        of_kind = self.entries.get(type(entry).__name__)
        listed = of_kind and of_kind.get(_text(settings_as_json(entry)))
        return partial(self._read, listed) if listed else None

    def _read(self, listed: dict) -> Arrays:
        with reading(self.path) as archive:
            content = io.BytesIO(archive.read(listed["file"]))
            arrays = dict(np.lib.npyio.NpzFile(content, allow_pickle=False))
            return format1.arrays(listed, arrays, self.roles) if "format1" in listed else arrays


def settings_as_json(entry: SourceEntry) -> dict[str, Any]:
    def written(value: Any) -> Any:
        if isinstance(value, Stops):
            return {"criterion": with_name(value.criterion), "axes": dict(value.axes)}
        return with_name(value) if isinstance(value, Criterion) else value

    return {name: written(value) for name, value in entry.settings().items()}


def study_file(saved_id: str) -> StudyFile:
    if not (path := STUDIES.path(saved_id)).is_file():
        raise InputError("That saved study is not on this machine. Open its file first.")
    return remembered(path)


def remembered(path: Path) -> StudyFile:
    """As ``read_study_file``, but one object for as long as the file is unchanged."""
    return _remembered(path, path.stat().st_mtime_ns)


def read_study_file(path: Path) -> StudyFile:
    with reading(path) as archive:
        about, members = json.loads(archive.read("about.json")), set(archive.namelist())
        require_format(path, about["format"], FORMAT)
        about = format1.upgraded(about) if about["format"] == 1 else about
        name = about["criterion"]["name"]
    if name not in CRITERIA:
        raise InputError(f"{path.name} needs the criterion '{name}'. Register it, or upgrade.")
    with STUDIES.reading(path):
        listed = [entry for entry in about["entries"] if entry["file"] in members]
        entries: dict[str, dict[str, dict]] = {}
        for entry in listed:
            entries.setdefault(entry["kind"], {})[_text(entry["settings"])] = entry
        nulls = dict.fromkeys(_stops(e["settings"]["stops"]) for e in listed if e["kind"] == "Null")
        found = StudyFile(
            path=path,
            _labels=pd.DataFrame(about["labels"]),
            roles=TypeAdapter(Roles).validate_python(about["roles"]),
            criterion=_criterion(about["criterion"]),
            architecture=Architecture.from_json(json.dumps(about["architecture"])),
            method=about["method"],
            entries=entries,
            stops=list(nulls),
            **{key: about[key] for key in _AS_WRITTEN},
        )
        layers = found.architecture.chosen(found.settings["layers"])
        needed = {(kind, layer.name) for layer in layers for kind in ("Summary", "UnitStatistics")}
    if not needed <= {(entry["kind"], entry["settings"]["layer"]) for entry in listed}:
        raise InputError(f"{path.name} lacks its results. Run the study, and save it again.")
    return found


@contextmanager
def reading(path: Path) -> Iterator[zipfile.ZipFile]:
    with STUDIES.reading(path), zipfile.ZipFile(path) as archive:
        yield archive


def _text(settings: dict[str, Any]) -> str:
    return json.dumps(settings, sort_keys=True)


def _criterion(written: dict) -> Criterion:
    return CRITERIA[written["name"]](**{k: v for k, v in written.items() if k != "name"})


def _stops(written: dict) -> Stops:
    axes = tuple((name, tuple(values)) for name, values in written["axes"].items())
    return Stops(_criterion(written["criterion"]), axes)


@lru_cache(maxsize=16)
def _remembered(path: Path, modified: int) -> StudyFile:
    return read_study_file(path)
