"""The parts of a selectivity study's page."""

import io
from collections.abc import Sequence
from urllib.parse import parse_qsl, urlencode

import pandas as pd
import streamlit as st

from numsense_core.charts import selectivity as charts
from numsense_core.charts.style import feature_colours
from numsense_core.dashboard import display, jobs, state
from numsense_core.spec import digest
from numsense_core.stats.thresholds import Thresholds
from numsense_core.studies import findings
from numsense_core.studies.published import SOURCE, comparable, published
from numsense_core.studies.results import Results
from numsense_core.studies.study import Study
from numsense_core.studies.study_job import StudyJob
from numsense_core.studies.tables import readable, readable_published
from numsense_core.text import plain

MOST_PINS = 4
#: What a visitor finds again on coming back from a unit, and the layer to open there.
_CARRIED = ("pins", "layer", "view", "formats")


def follow_studies(wanted: Sequence[tuple[Study, Thresholds]]) -> list[Results]:
    """What there is so far of each study, while the first unfinished one is computed."""
    results = [Results(study, thresholds) for study, thresholds in wanted]
    waiting = next((found for found in results if not found.complete), None)

    def news() -> object:
        now = Results(waiting.study, waiting.thresholds) if waiting else None
        return now and (now.measured, len(now.tests))

    job = StudyJob(study=(waiting or results[0]).study)
    with st.container():  # Always there, so that what follows keeps its place and is not redrawn.
        if jobs.follow("study", [job], enough=not waiting, news=news) and waiting:
            st.rerun()  # It finished just after the results were read.
    return results


def or_previous(results: Results, page: str, beside: Sequence[Results] = ()) -> Results | None:
    """The results, or while they have nothing to show, the last ones that had.

    Results that stand ``beside`` one another share a choice of layers, so theirs must be alike.
    """
    key = f"previous {page}"
    if results.measured:
        st.session_state[key] = results.study
        return results
    if key not in st.session_state:
        return None
    previous = Results(st.session_state[key], results.thresholds)
    if not previous.measured or any(r.measured and r.layers != previous.layers for r in beside):
        return None
    st.warning(
        f"Previous result, for {plain(previous.study.label)}. The new one will replace it.",
        icon=":material/history:",
    )
    return previous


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
    labels, target = study.draw().labels, study.stimuli.roles.target
    if {"numerator", "denominator"} <= set(labels):
        return f"{labels['numerator'][index]}/{labels['denominator'][index]}"
    level = labels[target][index]
    return level if isinstance(level, str) else f"{level:.4g}"


def pinned() -> list[tuple[Study, Thresholds]]:
    queries = [dict(parse_qsl(pin)) for pin in state.params().get("pins", "").split("|") if pin]
    return [(state.study(given=query), state.thresholds(query)) for query in queries[:MOST_PINS]]


def footer(results: Results, pins: Sequence[Results], name: str = "") -> None:
    """What selective means here, and what can be done with the result."""
    display.caption(findings.criterion(results))
    if results.thresholds.free_shuffle:
        st.caption(
            "As printed, labels are shuffled freely, which favours the true ones: p runs too small."
        )
    _pin_buttons(results)
    _exports(results, pins, name)


def _pin_buttons(results: Results) -> None:
    pins = [pin for pin in state.params().get("pins", "").split("|") if pin]
    this = urlencode(state.describe(results.study, results.thresholds))
    name = results.study.stimuli.name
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
        settings = state.describe(results.study, results.thresholds)
        state.link("neuron", "Inspect these units", settings=carried | settings)


def explain_if_empty(results: Results) -> None:
    if not results.table["selective"].any():
        st.info(plain(findings.why_empty(results)), icon=":material/help:")


def by_layer(
    results: Results, others: Sequence[Results] = (), name: str = "proportions", top: float = 0
) -> None:
    """The paper's Figures 3 and 4, with other results overlaid."""
    tables = findings.overlay_tables(results, others)
    if not any(table["selective"].any() for table in tables.values()):
        return
    data = pd.concat(tables, names=["study"]).reset_index("study")
    paper = comparable(results)
    key = digest(data.to_numpy().tolist(), paper.to_numpy().tolist(), top)
    display.chart(_proportions(key, tables, paper, top), name, data)


@st.cache_data(max_entries=500, show_spinner=False)
def _proportions(key: str, _tables: dict, _paper: pd.DataFrame, top: float) -> dict:
    """Building the chart is half of a redraw, and a class asks for the same few again and again."""
    return display.spec_of(charts.proportions(_tables, _paper, top))


def histograms(results: Results, name: str = "", across: int = 2) -> None:
    names, roles = [layer.name for layer in results.layers], results.study.stimuli.roles
    ends = list(dict.fromkeys([names[0], names[-1]]))
    chosen = state.choices("Layers", f"histograms{name}", names, ends)
    bands, colours = (
        [results.histograms(layer) for layer in chosen],
        feature_colours(roles.features),
    )
    for number, (layer, table) in enumerate(zip(chosen, bands, strict=True)):
        if number % across == 0:
            columns = st.columns(across)
        with columns[number % across]:
            st.markdown(f"**{layer}**")
            figure = charts.histograms(table, colours, results.limits, bands)
            display.chart(figure, f"histograms{name}-{layer}", table)
    st.caption(
        "R² is the share of a unit's variation, across the images, that a feature explains. A "
        "selective unit lies in the shaded part for every feature that is tested."
    )


def against_confounds(results: Results, layer: str, name: str = "") -> None:
    roles, limits = results.study.stimuli.roles, results.thresholds
    if not roles.confounds:
        st.info(plain(findings.criterion(results)), icon=":material/lock:")
        return
    table = results.density(layer)
    display.chart(
        charts.density(
            table, roles.target, "the largest confound", (limits.confound, limits.target)
        ),
        f"density{name}",
        table,
    )
    st.caption(f"Every unit of {layer} that varies. The selective ones lie in the box.")


def tables(results: Results, name: str = "") -> None:
    display.table(readable(results.table), f"study{name}", results.table)
    display.caption(findings.analysis(results))
    if not (paper := readable_published(results.study)).empty:
        st.markdown(f"**Published** by {plain(SOURCE)}, for their stimuli and thresholds")
        display.table(paper, f"published{name}", published(results.study))


def _exports(results: Results, pins: Sequence[Results], name: str) -> None:
    """The command that reproduces the study, and the study as files."""

    def report() -> str:
        from numsense_core.exchange.report import report

        return report(results, pins)

    def written(kind: str) -> bytes:
        from numsense_core.exchange import saving, units

        buffer = io.BytesIO()
        (units.write_units if kind == "units" else saving.write_study)(results, buffer)
        return buffer.getvalue()

    display.command(results.study.command(thresholds=results.thresholds))
    if results.complete:
        with st.container(horizontal=True):
            display.download("Report (HTML)", f"report{name}.html", report)
            display.download(
                "Every unit (Parquet)", f"units{name}.parquet", lambda: written("units")
            )
            display.download("Save the study", f"study{name}.numsense", lambda: written("study"))
