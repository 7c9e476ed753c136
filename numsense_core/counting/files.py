"""Trained classifiers on disk: one safetensors file each, with its recipe and learning curve."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save_file

from numsense_core.counting.recipe import Recipe
from numsense_core.errors import InputError
from numsense_core.networks.weights import WeightsFile
from numsense_core.runtime.library import CHECKPOINTS, CLASSIFIERS, EPOCHS, require_format, storing
from numsense_core.runtime.progress import Progress
from numsense_core.spec import digest

FORMAT = 1

#: One entry per epoch: epoch, loss, training (accuracy) and validation (accuracy).
History = list[dict[str, float]]


@dataclass(frozen=True)
class KeptClassifier:
    """A classifier's file, finished or not."""

    path: Path
    recipe: Recipe
    history: History
    checksum: str


class ClassifierWeights(WeightsFile):
    """A classifier's file, which is checked before a study uses it."""

    def fetch(self, progress: Progress) -> None:
        read_whole(self.path)


def finished_path(recipe: Recipe) -> Path:
    return CLASSIFIERS.path(recipe.name)


def checkpoint_path(recipe: Recipe) -> Path:
    return CHECKPOINTS.path(recipe.name)


def epoch_path(recipe: Recipe, epoch: int) -> Path:
    """The classifier as it was after this many epochs."""
    return EPOCHS.path(f"{recipe.name}-epoch{epoch}")


def has_epochs(recipe: Recipe) -> bool:
    return all(epoch_path(recipe, epoch).exists() for epoch in recipe.kept_epochs)


def epochs_of(name: str) -> list[Path]:
    return [path for path in EPOCHS.files() if path.stem.startswith(f"{name}-epoch")]


def checksum(arrays: Mapping[str, np.ndarray]) -> str:
    return digest(*(arrays[name].tobytes() for name in sorted(arrays)))


def write(path: Path, recipe: Recipe, history: History, arrays: Mapping[str, np.ndarray]) -> None:
    about = {"format": FORMAT, "recipe": recipe.model_dump(mode="json"), "history": history}
    about["checksum"] = checksum(arrays)
    with storing(path, SafetensorError) as draft:
        save_file(dict(arrays), draft, metadata={"numsense": json.dumps(about)})


def read(path: Path) -> KeptClassifier:
    """The file's description. Its weights are not checked."""
    with CLASSIFIERS.reading(path), safe_open(path, "numpy") as file:
        about = json.loads(file.metadata()["numsense"])
        require_format(path, about["format"], FORMAT)
        return KeptClassifier(path, Recipe(**about["recipe"]), about["history"], about["checksum"])


def read_whole(path: Path) -> KeptClassifier:
    """As ``read``, once every weight has been checked."""
    with CLASSIFIERS.reading(path):
        return _checked(path, path.stat().st_mtime_ns, path.stat().st_ctime_ns)


@lru_cache(maxsize=32)
def _checked(path: Path, *changed: int) -> KeptClassifier:
    if (saved := read(path)).checksum != checksum(load_file(path)):
        raise ValueError("The weights do not match their checksum.")
    return saved


def is_finished(recipe: Recipe) -> bool:
    """A file that cannot be read raises, since training again would replace it."""
    return (path := finished_path(recipe)).exists() and bool(read(path))


def history_so_far(recipe: Recipe) -> History:
    for path in (finished_path(recipe), checkpoint_path(recipe)):
        with suppress(InputError):
            return read(path).history
    return []


def classifiers() -> list[KeptClassifier]:
    """Every finished classifier."""
    return CLASSIFIERS.readable(read)
