"""The headline of a study: its ladder, whose higher rungs fill in by themselves."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from numsense_core.analyses.ladder import Ladder, conclusion
from numsense_core.analyses.selectivity.result import StudyResult
from numsense_core.dashboard import display, jobs, state
from numsense_core.stats.verdicts import PENDING


def show(results: StudyResult, name: str = "") -> pd.DataFrame:
    """Returns the proportions of the models that cannot count, once they are known."""
    ladder = Ladder(study=results.study, criterion=results.criterion)
    rungs = ladder.rungs(results)
    with display.ladder(conclusion(rungs, results.study), rungs, name):
        if results.study.from_file and PENDING in set(rungs["verdict"]):
            display.caption(f"A saved study holds the first rung. For the rest: {ladder.command}")
        elif rungs["verdict"].iloc[-1] != PENDING:
            settings = state.describe(results.study, results.criterion)
            state.link(
                "controls",
                "See the test of simple cues",
                settings=settings,
                check=ladder.third.view,
            )
    return ladder.blind()


def follow(shown: Sequence[StudyResult]) -> None:
    """Work on the first unfinished ladder, once the studies are done and nothing else is wanted."""
    ready = shown if all(each.complete and not each.study.from_file for each in shown) else []
    pairs = ((each, Ladder(study=each.study, criterion=each.criterion)) for each in ready)
    waiting = (pair for pair in pairs if not all(step.is_done() for step in pair[1].higher_steps()))
    results, ladder = next(waiting, (None, None))

    def news() -> object:
        return ladder and results and (len(ladder.blind()), *ladder.rungs(results)["verdict"])

    with st.container():
        if jobs.follow("ladder", ladder and ladder.job, news=news, spare=True) and ladder:
            st.rerun()  # It finished just after the rungs were read.
