"""The parts of a selectivity study's page."""

import io
import time
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qsl, urlencode

import pandas as pd
import streamlit as st

from numsense_core.analyses.selectivity import figures, wording
from numsense_core.analyses.selectivity.analysis import Selectivity
from numsense_core.analyses.selectivity.published import (
    NO_REPLICATION,
    SOURCE,
    comparable,
    published,
    readable_published,
)
from numsense_core.analyses.selectivity.result import StudyResult
from numsense_core.analyses.tables import readable
from numsense_core.dashboard import analysis_panel, display, jobs, state
from numsense_core.spec import digest
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.studies.study import Study
from numsense_core.text import plain

MOST_PINS = 4
#: Seconds between redraws for one more layer. Each takes the processor from the job.
REDRAW = 1.0
#: What a visitor finds again on coming back from a unit, and the layer to open there.
_CARRIED = ("pins", "layer", "view", "formats")


def follow_studies(wanted: Sequence[tuple[Study, Criterion]]) -> list[StudyResult]:
    """What there is so far of each study, while the first unfinished one is computed."""
    results = [Selectivity(study=study, criterion=by).so_far() for study, by in wanted]
    waiting = next((found for found in results if not found.complete), None)
    drawn = time.monotonic()

    def news() -> object:
        if waiting is None:
            return None
        now = waiting.analysis.so_far()
        lately = now if time.monotonic() - drawn > REDRAW else waiting
        headline = now.tests.get(waiting.analysis.layers[-1])
        return now.measured, bool(headline), now.complete, len(lately.layers), lately.draws

    jobs.get_ready()
    job = (waiting or results[0]).analysis.job
    with st.container():  # Always there, so that what follows keeps its place and is not redrawn.
        if jobs.follow("study", job, enough=not waiting, news=news) and waiting:
            st.rerun()  # It finished just after the results were read.
    return results


def or_previous(
    results: StudyResult, page: str, beside: Sequence[StudyResult] = ()
) -> StudyResult | None:
    """The results, or while they have nothing to show, the last ones that had.

    Results that stand ``beside`` one another share a choice of layers, so theirs must be alike.
    """
    key = f"previous {page}"
    if results.measured:
        st.session_state[key] = results.study
        return results
    if results.layers and state.params().get("view", "By layer") == "By layer":
        return results  # That view can show each layer as it arrives.
    if key not in st.session_state:
        return None
    previous = Selectivity(study=st.session_state[key], criterion=results.criterion).so_far()
    if not previous.measured or any(r.measured and r.layers != previous.layers for r in beside):
        return None
    st.warning(
        f"Previous result, for {plain(previous.study.label)}. The new one will replace it.",
        icon=":material/history:",
    )
    return previous


def stage(*, with_samples: bool = True) -> tuple[Any, Any]:
    """Places for a sample of the stimuli, and beside it for the controls of their look."""
    left, right = st.columns([2, 3], gap="medium") if with_samples else (None, st)
    return left, right.container(key="looks", horizontal=True)


def samples(study: Study, count: int = 5, across: int | None = None) -> None:
    """Stimuli from across the target's range."""
    stimuli = study.draw()
    order = stimuli.labels.sort_values(stimuli.roles.target, kind="stable").index
    chosen = [order[int((n + 0.5) * len(order) / count)] for n in range(count)]
    display.gallery(
        [stimuli[index] for index in chosen],
        [name_of(study, index) for index in chosen],
        across or count,
    )


def name_of(study: Study, index: int) -> str:
    labels, target = study.labelling.labels, study.roles.target
    if {"numerator", "denominator"} <= set(labels):
        return f"{labels['numerator'][index]}/{labels['denominator'][index]}"
    level = labels[target][index]
    return level if isinstance(level, str) else f"{level:.4g}"


def pinned() -> list[tuple[Study, Criterion]]:
    queries = [dict(parse_qsl(pin)) for pin in state.params().get("pins", "").split("|") if pin]
    return [(state.study(given=query), state.criterion(query)) for query in queries[:MOST_PINS]]


def footer(results: StudyResult, pins: Sequence[StudyResult], name: str = "") -> None:
    """What selective means here, and what can be done with the result."""

    def units() -> bytes:
        from numsense_core.exchange.units import write_units

        write_units(results, buffer := io.BytesIO())
        return buffer.getvalue()

    display.caption(results.criterion.definition(results.study.labelling))
    display.caption(wording.of_varying(results))
    if results.criterion == Thresholds.as_printed():
        st.caption(
            "As printed, labels are shuffled freely, which favours the true ones: p runs too small."
        )
    _pin_buttons(state.describe(results.study, results.criterion))
    display.command(results.command)
    if results.complete:
        with st.container(horizontal=True):
            analysis_panel.files(results.beside(pins), f"study{name}", "study")
            display.download("Every unit (Parquet)", f"units{name}.parquet", units)


def _pin_buttons(settings: state.Params) -> None:
    pins = [pin for pin in state.params().get("pins", "").split("|") if pin]
    this, name = urlencode(settings), settings["stimuli"]
    with st.container(horizontal=True, vertical_alignment="center"):
        why = "Keep this curve on the chart while you change the settings."
        change = {"pins": "|".join([*pins, this][-MOST_PINS:])}
        st.button(
            "Pin this result",
            f"pin {name}",
            icon=":material/keep:",
            help=why,
            disabled=this in pins,
            on_click=state.update,
            kwargs=change,
        )
        if pins:
            st.button("Clear pins", f"unpin {name}", on_click=state.update, kwargs={"pins": None})
        carried = {key: text for key, text in state.params().items() if key in _CARRIED}
        state.link("neuron", "Inspect these units", settings=carried | settings)


def explain_if_empty(results: StudyResult) -> None:
    if results.measured and (reason := wording.why_empty(results)):
        st.info(plain(reason), icon=":material/help:")


def by_layer(
    results: StudyResult,
    others: Sequence[StudyResult] = (),
    blind: pd.DataFrame | None = None,
    name: str = "",
    top: float = 0,
) -> None:
    """The paper's Figures 3 and 4, with other results and the strongest ``blind`` model."""
    data, paper = figures.overlay(results, others), comparable(results.study, results.criterion)
    if not data["selective"].any():
        return
    if state.params().get("varying") == "true" and blind is not None:
        data, paper, blind, top = figures.of_varying(data), paper[:0], blind[:0], 0
    key = digest(
        *(each.to_numpy().tolist() for each in (data, paper, blind) if each is not None), top
    )
    spec = _proportions(key, data, paper, top, blind)
    display.chart(spec, f"proportions{name}", data, caption=NO_REPLICATION * len(paper[:1]))


def denominator_control() -> None:
    why = (
        "Many units answer every image alike, and how many depends on the network, so this can "
        "change which network has more."
    )
    state.switch("As a share of the units that vary", "varying", help=why)


@st.cache_data(max_entries=500, show_spinner=False)
def _proportions(
    key: str, _data: pd.DataFrame, _paper: pd.DataFrame, top: float, _blind: pd.DataFrame | None
) -> dict:
    """Building the chart is half of a redraw, and a class asks for the same few again and again."""
    return display.spec_of(figures.by_layer(_data, _paper, top, _blind).chart)


def histograms(results: StudyResult, name: str = "", across: int = 2) -> None:
    names = [layer.name for layer in results.layers]
    ends = list(dict.fromkeys([names[0], names[-1]]))
    chosen = state.choices("Layers", f"histograms{name}", names, ends)
    analysis_panel.figures(figures.histograms(results, chosen), name, across)
    shaded = " A selective unit lies in the shaded part for every feature that is tested."
    st.caption(
        "R² is the share of a unit's variation, across the images, that a feature explains."
        + shaded * bool(results.criterion.limits(results.study.labelling))
    )


def against_confounds(results: StudyResult, layer: str, name: str = "") -> None:
    if results.study.roles.confounds:
        analysis_panel.figures([figures.against_confounds(results, layer)], name)
    else:
        definition = Thresholds().definition(results.study.labelling).partition(". ")[2]
        st.info(plain(definition or "No confound is tested."), icon=":material/lock:")


def tables(results: StudyResult, name: str = "", *, narrow: bool = False) -> None:
    worded = readable(results.table)
    shown = worded[["Layer", "Proportion", "p"]] if narrow else worded
    display.table(shown, f"study{name}", results.table)
    display.caption(wording.method(results))
    if not (paper := readable_published(results.study)).empty:
        st.markdown(f"**Published** by {plain(SOURCE)}, for their stimuli and thresholds")
        st.caption(NO_REPLICATION)
        display.table(
            paper.iloc[:, : 3 if narrow else 4], f"published{name}", published(results.study)
        )
