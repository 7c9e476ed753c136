"""Trained classifiers on disk: one safetensors file each, with its recipe and learning curve."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from numsense_core.counting.recipe import Recipe
from numsense_core.errors import InputError, NumsenseError
from numsense_core.runtime.folders import kept_folder, writing
from numsense_core.spec import digest

FORMAT = 1
SUFFIX = ".safetensors"

#: One entry per epoch: epoch, loss, training (accuracy) and validation (accuracy).
History = list[dict[str, float]]


@dataclass(frozen=True)
class Saved:
    """A classifier's file, finished or not."""

    path: Path
    recipe: Recipe
    history: History
    checksum: str


def path_of(name: str) -> Path:
    return kept_folder() / "classifiers" / (name + SUFFIX)


def finished_path(recipe: Recipe) -> Path:
    return path_of(recipe.name)


def checkpoint_path(recipe: Recipe) -> Path:
    return finished_path(recipe).with_suffix(".checkpoint")


def checksum(arrays: Mapping[str, np.ndarray]) -> str:
    return digest(*(arrays[name].tobytes() for name in sorted(arrays)))


def damaged(path: Path) -> InputError:
    return InputError(
        f"{path.name} is damaged, or was not saved by numsense. Copy it again, or delete it and "
        "make it anew."
    )


def write(path: Path, recipe: Recipe, history: History, arrays: Mapping[str, np.ndarray]) -> None:
    about = {"format": FORMAT, "recipe": recipe.model_dump(mode="json"), "history": history}
    about["checksum"] = checksum(arrays)
    with writing(path, SafetensorError) as draft:
        save_file(dict(arrays), draft, metadata={"numsense": json.dumps(about)})


def read(path: Path) -> Saved:
    try:
        with safe_open(path, "numpy") as file:
            about = json.loads(file.metadata()["numsense"])
        if about["format"] <= FORMAT:
            return Saved(path, Recipe(**about["recipe"]), about["history"], about["checksum"])
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise damaged(path) from error
    raise InputError(f"{path.name} was saved by a newer numsense. Upgrade to open it.")


def find(path: Path) -> Saved | None:
    """The file, unless it is absent or unusable."""
    with suppress(NumsenseError):
        return read(path)
    return None


def history_so_far(recipe: Recipe) -> History:
    saved = find(finished_path(recipe)) or find(checkpoint_path(recipe))
    return saved.history if saved else []


def classifiers() -> list[Saved]:
    """Every finished classifier."""
    paths = sorted((kept_folder() / "classifiers").glob(f"*{SUFFIX}"))
    return [saved for path in paths if (saved := find(path))]
