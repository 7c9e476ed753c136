"""An imported set as a design: the user says which columns are the target and the confounds."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BeforeValidator, Field

from numsense_core.errors import InputError
from numsense_core.roles import PARTS, Roles
from numsense_core.spec import digest
from numsense_core.stimuli.design import SIDE, Design, StimulusSet
from numsense_core.stimuli.own.columns import feature_problems, labelled_empty, with_fraction
from numsense_core.stimuli.own.library import KeptSet, kept_set
from numsense_core.text import column_name, problem_lines


def _columns(names: object) -> object:
    if isinstance(names, str):
        names = [name for name in names.replace(";", ",").split(",") if name.strip()]
    return (
        list(dict.fromkeys(map(column_name, names))) if isinstance(names, list | tuple) else names
    )


def _two_parts(typed: str) -> str:
    if len(parts := [column_name(part) for part in typed.split("/")]) != 2 and typed.strip():
        raise ValueError("give two counts with a slash between, such as yellow/blue")
    return "/".join(parts)


class Imported(Design):
    name = "own"
    title = "Your own set"

    set: Annotated[str, Field(description="The id of an imported set")] = ""
    target: Annotated[str, AfterValidator(column_name), Field(description="The target column")] = (
        "numerosity"
    )
    confounds: Annotated[
        tuple[str, ...], BeforeValidator(_columns), Field(description="Confound columns")
    ] = ()
    fraction: Annotated[
        str,
        AfterValidator(_two_parts),
        Field(
            description="Study a fraction of two counts, such as yellow/blue, left/right or red/all"
        ),
    ] = ""
    half: Annotated[
        Literal["", "first", "second"], Field(description="Use every other image of each kind")
    ] = ""

    @classmethod
    def as_kept(cls, kept: KeptSet) -> Self:
        """With the target and the confounds that were chosen for it."""
        return cls(
            set=kept.id, target=kept.target, confounds=kept.confounds, fraction=kept.fraction
        )

    @property
    def kept(self) -> KeptSet:
        return kept_set(self.set)

    @property
    def label(self) -> str:
        return self.kept.title + (f" ({self.half} half)" if self.half else "")

    @property
    def roles(self) -> Roles:
        if self.fraction:
            return Roles("value", self.confounds, cells=self.confounds, extras=PARTS)
        return Roles(self.target, self.confounds, cells=self.confounds)

    def labels(self) -> pd.DataFrame:
        return self.draw().labels

    def draw(self, side: int = SIDE) -> "ImportedSet":
        return _draw(self, self.kept, side)

    def split(self) -> tuple[Design, Design]:
        return self.replace(half="first"), self.replace(half="second")


@dataclass(eq=False)
class ImportedSet(StimulusSet):
    _labels: pd.DataFrame
    roles: Roles
    kept: KeptSet
    #: Each stimulus's row in the kept set.
    rows: np.ndarray
    side: int

    def __getitem__(self, index: int) -> np.ndarray:
        return self.kept.image(self.rows[index], self.side)

    @cached_property
    def pixels(self) -> set[str]:
        return {self.kept.pixels[row] for row in self.rows[~labelled_empty(self._labels)]}

    @cached_property
    def fingerprint(self) -> str:
        # Every image of the kept set counts, since together they set the scale and the backing.
        labels = self.labels[list(self.roles.features)].to_csv(lineterminator="\n")
        return digest(self.kept.pixels, self.rows.tolist(), self.side, labels, self.roles)


@lru_cache(maxsize=16)
def _draw(design: Imported, kept: KeptSet, side: int) -> ImportedSet:
    table = with_fraction(kept.table, design.fraction)
    if problems := feature_problems(table, kept.pixels, design.roles.target, design.confounds):
        cure = "Choose other columns, or import the set again without these files."
        raise InputError("\n".join([*problem_lines(problems, 5), cure]))
    rows = np.arange(len(table))
    if design.half:
        rows = np.flatnonzero(design.roles.in_second_half(table) == (design.half == "second"))
    return ImportedSet(table.iloc[rows].reset_index(drop=True), design.roles, kept, rows, side)
