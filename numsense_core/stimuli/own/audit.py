"""A set's measurements beside its labels, with every problem named."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from numsense_core.runtime.progress import Progress, silent
from numsense_core.stimuli.own.columns import (
    Problem,
    count_warning,
    feature_problems,
    labelled_empty,
    likely_target,
    misplaced_labels,
    with_fraction,
)
from numsense_core.stimuli.own.files import File
from numsense_core.stimuli.own.imported import Imported
from numsense_core.stimuli.own.labels import Labels, Names, read_labels
from numsense_core.stimuli.own.survey import Survey, survey
from numsense_core.text import first_few

BLANK = "is a blank frame. Remove or replace it, or label its number of items as 0"


@dataclass(frozen=True, eq=False)
class Audit:
    found: Survey
    labels: Labels
    #: A row for each image that could be read: file, any labels, then the measured features.
    table: pd.DataFrame
    problems: tuple[Problem, ...]

    @classmethod
    def of(cls, found: Survey, table: File | None = None, names: Names = ()) -> Self:
        labels = read_labels(found.names, table, names)
        given, measured = labels.table.loc[found.table["file"]].reset_index(drop=True), found.table
        renamed = measured.rename(columns={name: f"measured_{name}" for name in given})
        joined = pd.concat(
            [measured["file"], given, renamed.drop(columns=["file", *given], errors="ignore")],
            axis=1,
        )
        blank = measured["file"][(measured["count"] == 0) & ~labelled_empty(given)]
        problems = [*found.problems, *(Problem(name, BLANK) for name in blank), *labels.problems]
        if table:
            problems += misplaced_labels(
                joined.drop(columns=[n for n in given if n not in labels.listed])
            )
        return cls(found, labels, joined, tuple(problems))

    @property
    def labelled(self) -> tuple[str, ...]:
        """The columns of the table that are the user's labels."""
        return tuple(self.labels.table)

    @property
    def likely_target(self) -> str:
        """A label in a name may be a level's code, so the count comes first if there is one."""
        is_counted = self.found.table["count"].notna().any()
        unsure = [
            name
            for name in self.labelled
            if is_counted and name not in self.labels.listed and name in ("n", "value")
        ]
        table = self.table.drop(columns=unsure).dropna(axis=1, how="all")
        return likely_target(table, self.labelled)

    def warnings(self) -> list[str]:
        """What the user must know of the images that are used."""
        table = self.usable()
        unmeasured = [each for each in self.found.unmeasured if each.file in set(table["file"])]
        sentence = (
            f"{len(unmeasured):,} of {len(table):,} images could not be measured, and can be "
            f"studied only on their labels: {first_few([each.file for each in unmeasured])}. "
            + "".join(f"The first {each.cause}." for each in unmeasured[:1])
        )
        return list(filter(None, [sentence * bool(unmeasured), count_warning(table)]))

    def for_features(self, roles: Imported) -> Self:
        """With the further problems that a study of the design's columns would meet."""
        if (table := with_fraction(self.usable(), roles.fraction)).empty:
            return self
        target, confounds = roles.roles.target, roles.confounds
        pixels, reasons = [self.found.pixels[name] for name in table["file"]], {}
        for name in (target, *confounds):
            for file in self.labels.unsettled.get(name, ()):
                reasons[file, name] = f"has rows that disagree on {name}. Make them agree"
            for each in self.found.unmeasured * (name not in self.labelled):
                reasons[each.file, name] = (
                    f"{each.cause}, so its {name} cannot be measured. Study it on its labels"
                )
        further = feature_problems(table, pixels, target, confounds, reasons)
        return replace(self, problems=(*self.problems, *further))

    def only(self, rows: pd.Series) -> Self:
        return replace(self, table=self.table[rows].reset_index(drop=True))

    def usable(self) -> pd.DataFrame:
        """The rows of the images that have no problem."""
        faulty = self.table["file"].isin([problem.file for problem in self.problems])
        return self.table[~faulty].reset_index(drop=True)


def audit(
    files: list[File], table: File | None = None, progress: Progress = silent, names: Names = ()
) -> Audit:
    return Audit.of(survey(files, progress), table, names)
