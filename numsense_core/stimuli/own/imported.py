"""An imported set as a design: the user says which columns are the target and the confounds."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BeforeValidator, Field

from numsense_core.errors import InputError
from numsense_core.spec import digest
from numsense_core.stimuli.design import SIDE, Design, Roles, StimulusSet
from numsense_core.stimuli.own.images import decode, fit
from numsense_core.stimuli.own.library import KeptSet, kept_set
from numsense_core.text import column_name


def _columns(names: object) -> object:
    if isinstance(names, str):
        names = [name for name in names.replace(";", ",").split(",") if name.strip()]
    return (
        list(dict.fromkeys(map(column_name, names))) if isinstance(names, list | tuple) else names
    )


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
    half: Annotated[
        Literal["", "first", "second"], Field(description="Use every other image of each kind")
    ] = ""

    @property
    def kept(self) -> KeptSet:
        return kept_set(self.set)

    @property
    def label(self) -> str:
        return self.kept.title + (f" ({self.half} half)" if self.half else "")

    @property
    def roles(self) -> Roles:
        return Roles(self.target, self.confounds, cells=self.confounds)

    def labels(self) -> pd.DataFrame:
        return self.draw().labels

    def draw(self, side: int = SIDE) -> "ImportedSet":
        return _draw(self, self.kept, side)

    def split(self) -> tuple[Design, Design]:
        return self.replace(half="first"), self.replace(half="second")


@dataclass(eq=False)
class ImportedSet(StimulusSet):
    labels: pd.DataFrame
    roles: Roles
    kept: KeptSet
    #: Each stimulus's row in the kept set.
    rows: np.ndarray
    side: int

    def __getitem__(self, index: int) -> np.ndarray:
        return fit(self.original(index), self.side)

    def original(self, index: int) -> np.ndarray:
        return decode(self.kept.content(self.rows[index]))

    @cached_property
    def fingerprint(self) -> str:
        pixels = [self.kept.pixels[row] for row in self.rows]
        return digest(
            pixels, self.side, self.labels[list(self.roles.features)].to_csv(), self.roles
        )


@lru_cache(maxsize=16)
def _draw(design: Imported, kept: KeptSet, side: int) -> ImportedSet:
    table, features = kept.table, [design.target, *design.confounds]
    if design.target in design.confounds:
        raise InputError(f"{design.target} is the target, so it cannot be a confound too.")
    for name in features:
        if name not in table.columns[1:]:
            raise InputError(f"There is no column '{name}'. Use {', '.join(table.columns[1:])}.")
        if (empty := table["file"][table[name].isna()]).size:
            names = ", ".join(empty[:10]) + (" and others" if len(empty) > 10 else "")
            raise InputError(f"The label {name} is empty for {names}. Fill it in.")
    for _, copies in table.groupby(list(kept.pixels)):
        if len(copies) > 1 and copies[design.target].nunique() == 1:
            raise InputError(
                f"{' and '.join(copies['file'][:4])} are duplicates of one image, which would "
                "count as independent evidence. Keep one."
            )
    rows = np.arange(len(table))
    if design.half:
        rows = np.sort(
            table.sort_values(features, kind="stable").index[design.half == "second" :: 2]
        )
    return ImportedSet(table.iloc[rows].reset_index(drop=True), design.roles, kept, rows, side)
