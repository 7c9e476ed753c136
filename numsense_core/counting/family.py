"""Trained classifiers, and their epochs, as networks that a study can use."""

import re
from dataclasses import dataclass
from typing import Self

from numsense_core.counting import files
from numsense_core.counting.recipe import LEARNERS
from numsense_core.errors import InputError
from numsense_core.networks.families.stacks import Stack
from numsense_core.networks.model import at_own_side
from numsense_core.runtime.library import CLASSIFIERS, EPOCHS


@dataclass(frozen=True)
class TrainedClassifier(Stack):
    @classmethod
    def find(cls, name: str) -> Self | None:
        pattern = rf"(?:{'|'.join(LEARNERS)})-[a-z]+-[0-9a-f]{{8}}(?:-epoch(\d{{1,4}}))?"
        if not (named := re.fullmatch(pattern, name)):
            return None
        if not (path := (EPOCHS if named[1] else CLASSIFIERS).path(name)).is_file():
            cure = "Run `numsense counting --over-training`, which lists the epochs that are kept"
            cure = cure if named[1] else "Train it, or open its file"
            raise InputError(f"The classifier {name} is not on this machine. {cure}.")
        recipe = files.read(path).recipe
        title = recipe.label + f", after epoch {named[1]}" * bool(named[1])
        return cls(title, recipe.architecture, files.ClassifierWeights(str(path)))

    @classmethod
    def find_at(cls, name: str, side: int) -> Self | None:  # type: ignore[override]
        return at_own_side(cls.find(name), side)

    @classmethod
    def offered(cls) -> dict[str, str]:
        return {found.path.stem: found.recipe.label for found in files.classifiers()}

    @classmethod
    def names(cls) -> list[str]:
        return list(cls.offered())
