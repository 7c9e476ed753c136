"""The scorecard's columns: each is an analysis, and the mark and figure that sum it up."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from numsense_core.analyses.analysis import Analysis
from numsense_core.analyses.ladder import Ladder
from numsense_core.analyses.people.illusion import IllusionTest
from numsense_core.analyses.people.perceived import PerceivedNumber
from numsense_core.analyses.ratio import RatioTest
from numsense_core.analyses.readout import Readout
from numsense_core.analyses.scaling import Scaling
from numsense_core.stats.verdicts import FAILS, PASSES, conflict_verdict
from numsense_core.stimuli.catalogue import DESIGNS, ILLUSIONS
from numsense_core.studies.study import Study
from numsense_core.text import percent


class Mark(NamedTuple):
    verdict: str
    #: NaN if there is none.
    value: float
    finding: str


@dataclass(frozen=True)
class Column:
    group: str
    title: str
    #: What its figure is, and how to write it.
    meaning: str
    form: Callable[[float], str]
    #: From a row's study of whole numbers.
    analysis: Callable[[Study], Analysis[Any]]
    #: From that analysis, once it is done.
    mark: Callable[[Any], Mark]


def _on(study: Study, design: str) -> Study:
    return study.on(DESIGNS[design](seed=study.seed))


def _rung(number: int, ladder: Ladder) -> Mark:
    first = ladder.first.result()
    rung = ladder.rungs(first).iloc[number]
    if number == 0:
        value = first.table["proportion"].iloc[-1]
    elif number == 1:
        value = test.proportion if (test := ladder.second_test()).units else np.nan
    else:
        value = ladder.third.result().table["accuracy"].min()
    return Mark(rung.verdict, value, rung.finding)


def _ratio(test: RatioTest) -> Mark:
    found = test.result()
    return Mark(
        PASSES if found.passed else FAILS, found.table["ratio_units"].iloc[-1], found.finding
    )


def _scaling(test: Scaling) -> Mark:
    found = test.result()
    return Mark(
        found.verdict, max(found.table["exponent"].dropna(), key=abs, default=np.nan), found.finding
    )


def _weber(test: PerceivedNumber) -> Mark:
    found = test.result()
    return Mark(found.verdict, found.exponent, found.finding)


def _shapes(study: Study) -> Readout:
    return Readout(study=study, against=study.restyled(shape="triangle").apart_from(study))


def _formats(study: Study) -> Readout:
    first = _on(study, "side-by-side")
    return Readout(study=first, against=_on(study, "intermixed").apart_from(first))


def _transfer(test: Readout) -> Mark:
    row = test.result().table.iloc[-1]
    finding = (
        f"A readout of {row.source} orders {row.accuracy:.0%} of pairs rightly, and after transfer "
        f"{row.transfer:.0%} ({row.transfer_low:.0%} to {row.transfer_high:.0%})."
    )
    ends = np.array([[row.transfer_low], [row.transfer_high]])
    return Mark(conflict_verdict(*ends), row.transfer, finding)


def _illusion(test: IllusionTest) -> Mark:
    found = test.result()
    return Mark(found.verdict, found.table["bias"].iloc[-1], found.finding)


def _of(kind: type[Analysis[Any]], design: str, study: Study) -> Analysis[Any]:
    return kind(study=_on(study, design))


_SHARE, _POWER = "{:.0%}".format, "{:z.2f}".format
_LADDER, _DOTS = partial(_of, Ladder, "whole"), "side-by-side"

COLUMNS = {
    "units": Column(
        "The ladder", "Units", "the share that is selective", percent, _LADDER, partial(_rung, 0)
    ),
    "fresh": Column(
        "The ladder", "Fresh", "the share selective again", _SHARE, _LADDER, partial(_rung, 1)
    ),
    "conflict": Column(
        "The ladder", "Conflict", "the worst accuracy", _SHARE, _LADDER, partial(_rung, 2)
    ),
    "ratio": Column(
        "Fractions",
        "Ratio",
        "ratio units",
        "{:,.0f}".format,
        partial(_of, RatioTest, _DOTS),
        _ratio,
    ),
    "scaling": Column(
        "Fractions",
        "Scaling",
        "the exponent, 0 for a ratio",
        _POWER,
        partial(_of, Scaling, _DOTS),
        _scaling,
    ),
    "weber": Column(
        "Law",
        "Weber",
        "the exponent, 1 under the law",
        _POWER,
        partial(_of, PerceivedNumber, "wide"),
        _weber,
    ),
    "shapes": Column("Transfer", "Shapes", "accuracy on triangles", _SHARE, _shapes, _transfer),
    "formats": Column(
        "Transfer", "Formats", "accuracy on intermixed dots", _SHARE, _formats, _transfer
    ),
    **{
        name: Column(
            "Illusions",
            design.brief,
            "the bias",
            "{:+z.0%}".format,
            partial(_of, IllusionTest, name),
            _illusion,
        )
        for name, design in ILLUSIONS.items()
    },
}
