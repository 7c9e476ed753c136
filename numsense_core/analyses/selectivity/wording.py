"""A study's result in words."""

from typing import TYPE_CHECKING

import pandas as pd

from numsense_core.analyses.selectivity.published import NO_REPLICATION, SOURCE, readable_published
from numsense_core.analyses.tables import readable
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.text import ALPHA, as_lines, p_value, percent, words

if TYPE_CHECKING:
    from numsense_core.analyses.selectivity.result import StudyResult


def finding(result: "StudyResult") -> str:
    """About the deepest layer that has been measured."""
    row, target = result.table.iloc[-1], words(result.study.roles.target)
    sentence = (
        f"In {row.layer}, {percent(row.proportion)} of units ({row.selective:,}) are selective "
        f"for {target}"
    )
    if not row.selective:
        sentence = f"No unit in {row.layer} is selective for {target} at these thresholds"
    elif row.layer in result.tests:
        verdict = "more than" if row.p <= ALPHA else "not reliably more than"
        sentence += (
            f", {verdict} the {percent(row.null_median)} that shuffled labels give "
            f"(p = {p_value(row.p)})"
        )
    elif not result.refusal:
        sentence += "; the comparison with chance is on its way"
    return f"{sentence}. {result.caveat}".rstrip()


def early(result: "StudyResult") -> str:
    """Which p rest on fewer shuffles than they will."""
    wanted = result.study.permutations
    if not (partly := {name: draws for name, draws in result.draws.items() if draws < wanted}):
        return ""
    first, last = (list(partly)[end] for end in (0, -1))
    layers = first if first == last else f"{first} to {last}"
    return f"So far, p in {layers} rests on the first {partly[last]} of {wanted:,} shuffles."


def fraction_caveat(result: "StudyResult") -> str:
    if not (result.study.roles.is_fraction and isinstance(result.criterion, Thresholds)):
        return ""
    return (
        "This is the paper's test. Units that merely count the numerator pass it too, so it does "
        "not show a code for fractions."
    )


def why_empty(result: "StudyResult") -> str:
    """Why no unit is selective, if none is."""
    is_empty = not result.table["selective"].any()
    return result.criterion.why_empty(result.study.labelling) if is_empty else ""


def of_varying(result: "StudyResult") -> str:
    row = result.of_varying.iloc[-1]
    if not (row.selective and row.constant):
        return ""
    varying = f"Of the {row.units - row.constant:,} units of {row.layer} that vary"
    return f"{varying}, {percent(row.proportion)} are selective."


def first_rung(result: "StudyResult") -> str:
    if (ladder := result.analysis.ladder) is None:
        return "This test does not rule out simple cues that are not among the confounds."
    rest = f" For the rest: {ladder.command}" * bool(ladder.command)
    return f"This is the first rung of three, which a blur can pass too.{rest}"


def remarks(result: "StudyResult") -> list[str]:
    about = result.study.model.about if hasattr(result.study, "model") else ""
    ratios = result.ratios.finding if result.ratios else ""
    sentences = [about, of_varying(result), why_empty(result), fraction_caveat(result), ratios]
    return list(filter(None, [*sentences, first_rung(result)]))


def method(result: "StudyResult") -> str:
    """How sensitivity was measured, and what was shuffled."""
    if result.study.outdated:
        return f"This study was saved with another analysis than today's. {result.caveat}"
    return f"{result.criterion.method(result.study.labelling)} {result.caveat}".rstrip()


def methods(result: "StudyResult") -> str:
    study = result.study
    text = (
        f"{study.description} {method(result)} {result.criterion.definition(study.labelling)} "
        "Proportions are of all of a layer's units, and units that never varied counted as not "
        "selective."
    )
    if not result.refusal:
        text += (
            f" p is (1 + draws at least as large) / (1 + {study.permutations:,} draws), with a 99% "
            "Clopper–Pearson interval, and was adjusted across layers by Westfall and Young's "
            "min-p."
        )
    test = result.analysis.ratio_test
    return f"{text} {test.method}" if test and result.ratios else text


def tables(result: "StudyResult") -> dict[str, pd.DataFrame]:
    return {
        "Measured here": readable(result.table),
        **(result.ratios.tables() if result.ratios else {}),
        f"Published by {SOURCE}, for their own thresholds": readable_published(result.study),
    }


def for_terminal(result: "StudyResult") -> str:
    lines = [result.title, result.criterion.definition(result.study.labelling)]
    if result.layers:
        lines += ["", as_lines(readable(result.table)), "", result.finding, *result.remarks]
    if paper := as_lines(readable_published(result.study)):
        lines += ["", f"Published by {SOURCE}, at their thresholds:", paper, NO_REPLICATION]
    return "\n".join(lines)
