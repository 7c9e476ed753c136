"""Are the units that were selective selective again, on other images?"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from numsense_core.analyses.analysis import OtherStimuli, Selecting
from numsense_core.analyses.steps import Selection
from numsense_core.recording.source import Source
from numsense_core.recording.steps import Step
from numsense_core.results.figure import Figure
from numsense_core.results.result import Result
from numsense_core.runtime.progress import Progress, silent
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.studies.work import AnySource
from numsense_core.text import counted, percent


class ReplicationResult(Result):
    """``table`` has a row per layer: its ``selective`` units, how many are so ``again``, their
    ``share``, and that share by ``chance``."""

    def figures(self) -> list[Figure]:
        from numsense_core.charts.controls import by_layer

        lines = {"share": "Selective again", "chance": "Chance"}
        chart = by_layer(self.table, "layer", lines, "Share of the selective units")
        caption = "Chance is the same share among all the units that varied the first time."
        return [Figure("replication", caption, chart, self.table)]


class Replication(Selecting[ReplicationResult]):
    name = "replication"
    summary = "Are the same units selective on other images?"
    view = "Replication"

    against: Annotated[
        AnySource | None,
        OtherStimuli(nothing="Fresh images of the same kind"),
        Field(title="Test the same units on", description=OtherStimuli.HELP),
    ] = None

    @property
    def pair(self) -> tuple[Source, Source]:
        first, second = (self.study, self.against) if self.against else self.study.split()
        second.require_layers_of(first)
        return first, second.apart_from(first).only(*self.layers)

    @property
    def picking(self) -> Source:
        return self.pair[0]

    def check(self) -> None:
        for each in self.pair:
            each.check()
            self.criterion.require_suitable(each.labelling)

    def steps(self) -> Sequence[Step]:
        return [each.statistics for source in self.pair for each in self._selections(source)]

    def result(self) -> ReplicationResult:
        (first, second), rows = self.pair, []
        for one, other in zip(self._selections(first), self._selections(second), strict=True):
            (varying, picked), (others, chosen) = one.selected(), other.selected()
            again = np.isin(varying, others[chosen], kind="table")
            share = again[picked].mean() if picked.any() else np.nan
            chance = again.mean() if len(again) else np.nan
            rows.append((one.layer, int(picked.sum()), int(again[picked].sum()), share, chance))
        table = pd.DataFrame(rows, columns=["layer", "selective", "again", "share", "chance"])
        methods = (
            f"{self.criterion.definition(first.labelling)} Units were selected on "
            f"{len(first.labelling):,} stimuli, and again on {len(second.labelling):,} others "
            f"({second.label}). Chance is the share selected the second time among all the units "
            "that varied the first time."
        )
        return ReplicationResult(table=table, finding=_finding(table), **self.described(methods))

    def _selections(self, source: Source) -> list[Selection]:
        return [Selection(source, layer, self.criterion) for layer in self.layers]


def replication(
    first: Source,
    second: Source | None = None,
    thresholds: Criterion | None = None,
    *,
    progress: Progress = silent,
) -> ReplicationResult:
    """The share of the first study's selective units that are selective in the second.

    Without a second, it uses ``first.split()``. If the second has the first's seed, it takes the
    next, so that no layout is shared.
    """
    analysis = Replication(study=first, against=second, criterion=thresholds or Thresholds())
    return analysis.compute(progress)


def _finding(table: pd.DataFrame) -> str:
    row = table.iloc[-1]
    if not row.selective:
        return f"No unit in {row.layer} is selective, so none can replicate."
    return (
        f"Of the {counted(row.selective, 'selective unit')} in {row.layer}, {percent(row.share)} "
        f"are selective again, against {percent(row.chance)} of units picked at random."
    )
