"""Reading a saved study: a zip of ``about.json``, the stimuli as PNG and the entries as npz."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.networks.architecture import Architecture
from numsense_core.runtime.library import STUDIES, require_format
from numsense_core.runtime.store import Arrays
from numsense_core.stimuli.design import Roles, StimulusSet
from numsense_core.stimuli.own.images import decode

FORMAT = 1
OUTDATED = (
    "It comes from numsense 0.1.0, whose p could be wrong for unbalanced or continuous labels. "
    "Run it again before you rely on it."
)


@dataclass(eq=False)
class SavedStudy(StimulusSet):
    """The stimuli as they were shown, with all that was computed from them."""

    path: Path
    _labels: pd.DataFrame
    roles: Roles
    #: The study's spec, and the thresholds that it was saved at.
    settings: dict
    thresholds: dict
    title: str
    network_title: str
    architecture: Architecture
    weights: str
    versions: dict[str, str]
    entries: frozenset[str]
    #: The version of the methods that gave its numbers.
    method: int

    def __getitem__(self, index: int) -> np.ndarray:
        with reading(self.path) as archive:
            return decode(archive.read(f"images/{index}.png"))

    @property
    def fingerprint(self) -> str:
        return self.path.stem

    def entry(self, name: str) -> Arrays:
        with reading(self.path) as archive:
            content = io.BytesIO(archive.read(f"entries/{name}.npz"))
            return dict(np.lib.npyio.NpzFile(content, allow_pickle=False))


def saved_study(saved_id: str) -> SavedStudy:
    if not (path := STUDIES.path(saved_id)).is_file():
        raise InputError("That saved study is not on this machine. Open its file first.")
    return remembered(path)


def remembered(path: Path) -> SavedStudy:
    """As ``read_saved``, but one object for as long as the file is unchanged."""
    return _remembered(path, path.stat().st_mtime_ns)


def read_saved(path: Path) -> SavedStudy:
    with reading(path) as archive:
        about = json.loads(archive.read("about.json"))
        require_format(path, about["format"], FORMAT)
        roles = {k: v if isinstance(v, str) else tuple(v) for k, v in about["roles"].items()}
        names = (name for name in archive.namelist() if name.startswith("entries/"))
        found = SavedStudy(
            path=path,
            _labels=pd.DataFrame(about["labels"]),
            roles=Roles(**roles),  # type: ignore[arg-type]
            architecture=Architecture.from_json(about["architecture"]),
            entries=frozenset(name.removeprefix("entries/").removesuffix(".npz") for name in names),
            method=about.get("method", 1),
            **{key: about[key] for key in _AS_WRITTEN},
        )
        layers = map(found.architecture.layer, found.settings["layers"] or found.architecture.names)
        needed = {f"{kind}/{layer.name}" for layer in layers for kind in ("summary", "units")}
    if not needed <= found.entries:
        raise InputError(f"{path.name} lacks its results. Run the study, and save it again.")
    return found


_AS_WRITTEN = ("settings", "thresholds", "title", "network_title", "weights", "versions")


@contextmanager
def reading(path: Path) -> Iterator[zipfile.ZipFile]:
    with STUDIES.reading(path), zipfile.ZipFile(path) as archive:
        yield archive


@lru_cache(maxsize=16)
def _remembered(path: Path, modified: int) -> SavedStudy:
    return read_saved(path)
