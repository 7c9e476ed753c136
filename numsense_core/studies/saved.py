"""Reading a saved study: a zip of ``about.json``, the stimuli as PNG and the entries as npz."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.networks.architecture import Architecture
from numsense_core.runtime.folders import kept_folder
from numsense_core.runtime.store import Arrays
from numsense_core.stimuli.design import Roles, StimulusSet
from numsense_core.stimuli.own.images import decode

FORMAT = 1
SUFFIX = ".numsense"


@dataclass(eq=False)
class SavedStudy(StimulusSet):
    """The stimuli as they were shown, with all that was computed from them."""

    path: Path
    labels: pd.DataFrame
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


def saved_path(saved_id: str) -> Path:
    if not re.fullmatch(r"[0-9a-f]{16}", saved_id):
        raise InputError(f"'{saved_id}' is not the id of a saved study. Open its file first.")
    return kept_folder() / "studies" / (saved_id + SUFFIX)


def saved_study(saved_id: str) -> SavedStudy:
    if not (path := saved_path(saved_id)).is_file():
        raise InputError("That saved study is not on this machine. Open its file first.")
    return _remembered(path, path.stat().st_mtime_ns)


def saved_studies() -> list[SavedStudy]:
    studies = []
    for path in sorted((kept_folder() / "studies").glob(f"*{SUFFIX}")):
        with suppress(InputError):
            studies.append(saved_study(path.stem))
    return studies


def read_saved(path: Path) -> SavedStudy:
    with reading(path) as archive:
        about = json.loads(archive.read("about.json"))
        if about["format"] > FORMAT:
            raise InputError("This study was saved by a newer numsense. Upgrade to open it.")
        roles = {k: v if isinstance(v, str) else tuple(v) for k, v in about["roles"].items()}
        names = (name for name in archive.namelist() if name.startswith("entries/"))
        return SavedStudy(
            path=path,
            labels=pd.DataFrame(about["labels"]),
            roles=Roles(**roles),  # type: ignore[arg-type]
            architecture=Architecture.from_json(about["architecture"]),
            entries=frozenset(name.removeprefix("entries/").removesuffix(".npz") for name in names),
            **{key: about[key] for key in _AS_WRITTEN},
        )


_AS_WRITTEN = ("settings", "thresholds", "title", "network_title", "weights", "versions")


@contextmanager
def reading(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except InputError:
        raise
    except Exception as error:  # Damage can surface in the zip, JSON or array reader.
        raise InputError(
            "This file is damaged, or was not saved by numsense. Copy or save it again."
        ) from error


@lru_cache(maxsize=16)
def _remembered(path: Path, modified: int) -> SavedStudy:
    return read_saved(path)
