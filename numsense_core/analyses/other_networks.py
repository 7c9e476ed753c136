"""The same study in other networks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from numsense_core.analyses.analysis import Networks, Selecting
from numsense_core.analyses.selectivity import figures, wording
from numsense_core.analyses.selectivity.analysis import Selectivity
from numsense_core.analyses.selectivity.published import comparable
from numsense_core.networks.catalogue import twin_of
from numsense_core.recording.steps import Step
from numsense_core.results.figure import Figure
from numsense_core.results.result import Result
from numsense_core.runtime.progress import Progress, silent
from numsense_core.spec import Listed
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.studies.study import Study
from numsense_core.studies.work import AnyStudy
from numsense_core.text import listing, p_value, percent


@dataclass(eq=False, repr=False, kw_only=True)
class NetworksResult(Result):
    """``table`` has a study's columns for each network and layer, with the layer's ``depth``."""

    published: pd.DataFrame
    further: list[str]

    @property
    def remarks(self) -> list[str]:
        return self.further

    def figures(self) -> list[Figure]:
        return [figures.by_layer(self.table, self.published)] * bool(self.table["selective"].any())


class OtherNetworks(Selecting[NetworksResult]):
    name = "networks"
    summary = "Is it the same in other networks?"
    view = "Other networks"
    shuffles = True

    study: AnyStudy = Study()
    networks: Annotated[
        tuple[str, ...],
        Listed,
        Networks(),
        Field(title="Compare with", description="By default, the network's untrained twin"),
    ] = ()

    @property
    def studies(self) -> list[Selectivity]:
        names = dict.fromkeys(self.networks or [twin_of(self.study.network)])
        others = (self.study.with_network(name).within_limit() for name in names)
        studies = dict.fromkeys([self.study, *others])
        return [Selectivity(study=each, criterion=self.criterion) for each in studies]

    def check(self) -> None:
        for each in self.studies:
            each.check()

    def steps(self) -> Sequence[Step]:
        return [step for each in self.studies for step in each.steps()]

    def result(self) -> NetworksResult:
        first, *others = results = [each.result() for each in self.studies]
        titles = [result.study.model.title for result in results]
        shares, ratios = [], []
        for title, result in zip(titles, results, strict=True):
            row = result.table.iloc[-1]
            p = "" if np.isnan(row.p) else f" (p = {p_value(row.p)})"
            shares.append(f"{percent(row.proportion)} in {row.layer} of {title}{p}")
            ratios += [f"{title}: {result.ratios.finding}"] if result.ratios else []
        varying = [
            f"{percent(result.of_varying['proportion'].iloc[-1])} in {title}"
            for title, result in zip(titles, results, strict=True)
        ]
        notes = [
            f"Of the units that vary, it is {listing(varying)}.",
            wording.why_empty(first),
            wording.fraction_caveat(first),
            *ratios,
        ]
        return NetworksResult(
            title=self.title,
            table=figures.overlay(first, others).reset_index(drop=True),
            finding=f"The share of selective units is {listing(shares)}. {first.caveat}".rstrip(),
            methods=f"{first.methods} The same was done with {listing(titles[1:]) or 'no other'}.",
            command=self.command,
            published=comparable(self.study, self.criterion),
            further=list(filter(None, notes)),
        )


def compare_networks(
    study: Study,
    networks: str | Sequence[str] = (),
    thresholds: Criterion | None = None,
    *,
    progress: Progress = silent,
) -> NetworksResult:
    """The study in its own network and in others: by default, in its untrained twin."""
    analysis = OtherNetworks(study=study, networks=networks, criterion=thresholds or Thresholds())
    return analysis.compute(progress)
