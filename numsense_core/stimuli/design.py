"""What a study needs of its stimuli, whether they are drawn here or brought by the user."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.roles import Roles
from numsense_core.spec import Seed, Spec
from numsense_core.stimuli.colours import colour_name
from numsense_core.text import counted, words

if TYPE_CHECKING:
    from numsense_core.stimuli.whole import WholeNumbers

#: Designs state their lengths for images this many pixels wide, and scale them for others.
SIDE = 224
MOST_STIMULI = 5000


def pixel_digest(image: np.ndarray) -> str:
    return hashlib.sha256(image.data).hexdigest()


class StimulusSet:
    """Images with their labels, in the same order. Indexing gives an image, as RGB bytes."""

    _labels: pd.DataFrame
    roles: Roles

    @property
    def labels(self) -> pd.DataFrame:
        """A row per stimulus: its file name, then its features. Editing it leaves the set alone."""
        return self._labels.copy(deep=False)

    def __len__(self) -> int:
        return len(self._labels)

    def __getitem__(self, index: int) -> np.ndarray:
        raise NotImplementedError

    @property
    def fingerprint(self) -> str:
        """Changes with any pixel, label or role."""
        raise NotImplementedError

    @cached_property
    def pixels(self) -> set[str]:
        """A digest of each image."""
        return {pixel_digest(self[index]) for index in range(len(self))}

    @property
    def measured(self) -> pd.DataFrame:
        """The labels, then the features measured from the pixels."""
        return self.labels


class Design(Spec):
    """A recipe for a stimulus set."""

    #: The name on the command line and in URLs.
    name: ClassVar[str]
    title: ClassVar[str]
    #: The unit of each designed feature that has one.
    units: ClassVar[Mapping[str, str]] = {}

    seed: Seed = 0

    @property
    def roles(self) -> Roles:
        raise NotImplementedError

    def labels(self) -> pd.DataFrame:
        """The labels that ``draw`` would give, without the work of placing any items."""
        raise NotImplementedError

    def draw(self, side: int = SIDE) -> StimulusSet:
        """Every stimulus. Raises ``InputError`` if any cannot be had as designed."""
        raise NotImplementedError

    def split(self) -> tuple["Design", "Design"]:
        """Stimuli to pick units on, and fresh ones to check them on."""
        raise NotImplementedError

    def apart_from(self, other: "Design") -> Self:
        """These stimuli as a fair test of what was learnt on the other's: sharing no layout."""
        if shared := self.draw().pixels & other.draw().pixels:
            raise InputError(
                f"Both sets hold {counted(len(shared), 'identical image')}, so one is no test of "
                "the other. Give a set of other images."
            )
        return self

    def as_dots(self) -> "WholeNumbers | None":
        """Arrays in DeWind's space that look like these stimuli, if these are numbers of items."""
        return None

    def control_twin(self) -> "Design | None":
        """The same stimuli without what carries the target, on which a sound test must fail."""
        return None

    @property
    def is_control(self) -> bool:
        """Whether these are such a twin."""
        return False

    @property
    def label(self) -> str:
        """The title, with whatever differs from the default."""
        changes = [_phrase(name, text) for name, text in self.options().items()]
        return f"{self.title} ({', '.join(changes)})" if changes else self.title


def _phrase(name: str, text: str) -> str:
    if text == "true":
        return words(name)
    if name == "shape":
        return text
    return f"{words(name)} {colour_name(text) if text.startswith('#') else text}"
