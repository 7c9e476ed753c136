"""Trained classifiers as networks that a study can use."""

import re
from dataclasses import dataclass
from typing import Self

from numsense_core.counting import files
from numsense_core.counting.recipe import LEARNERS
from numsense_core.errors import InputError
from numsense_core.networks.families.stacks import Stack
from numsense_core.runtime.library import CLASSIFIERS


@dataclass(frozen=True)
class TrainedClassifier(Stack):
    @classmethod
    def find(cls, name: str) -> Self | None:
        if not re.fullmatch(rf"({'|'.join(LEARNERS)})-[a-z]+-[0-9a-f]{{8}}", name):
            return None
        if not (path := CLASSIFIERS.path(name)).is_file():
            raise InputError(
                f"The classifier {name} is not on this machine. Train it, or open its file."
            )
        recipe = files.read(path).recipe
        return cls(recipe.label, recipe.learner.architecture, files.ClassifierWeights(str(path)))

    @classmethod
    def offered(cls) -> dict[str, str]:
        return {found.path.stem: found.recipe.label for found in files.classifiers()}
