"""The page of any analysis: its controls, its job, and its result."""

import io
from collections.abc import Sequence
from typing import Any

import streamlit as st

from numsense_core.analyses.analysis import Analysis, Networks, OneLayer, OtherStimuli, Selecting
from numsense_core.analyses.registry import on_page
from numsense_core.dashboard import display, jobs, sidebar, state
from numsense_core.dashboard.criterion_controls import criterion_controls
from numsense_core.dashboard.other_stimuli import other_stimuli
from numsense_core.dashboard.widgets import spec_settings
from numsense_core.networks.catalogue import twin_of
from numsense_core.results.figure import Figure
from numsense_core.results.result import Result, Verdict
from numsense_core.spec import mark_of
from numsense_core.studies.study import Study
from numsense_core.text import plain


def show_page(page: str, key: str) -> None:
    """The analyses that name this page, as views. ``key`` holds the open one in links."""
    kinds = {kind.view: kind for kind in on_page(page)}
    kind = kinds[state.view(key, kinds.keys()) if len(kinds) > 1 else next(iter(kinds))]
    study = sidebar.study_controls(kind.designs())
    if kind.one_layer:
        with st.sidebar:
            study = study.only(sidebar.layer_control(study))
    introduction = st.empty()
    analysis = _controls(kind, study)
    analysis.check()
    if analysis.introduction:
        introduction.markdown(analysis.introduction)
    run(analysis)


def run(analysis: Analysis[Any], *, with_pictures: bool = True) -> None:
    """Its job, and then its result."""
    if jobs.follow_when_asked(analysis.page, analysis.job):
        show(analysis.result(), analysis.name, with_pictures=with_pictures)
    else:
        display.command(analysis.command)


def show(result: Result, name: str, *, with_pictures: bool = True) -> None:
    if result.ladder is not None:
        display.ladder(result.finding, result.ladder)
    elif isinstance(result, Verdict):
        display.verdict(result.verdict, result.finding)
    else:
        display.finding(result.finding)
    for remark in result.remarks:
        display.caption(remark)
    examples = result.pictures[: None if with_pictures else 0]
    are_many = len(examples) > 8  # They stay side by side on a phone.
    across = 6 if are_many else 4 if len(examples) == 4 else 8
    for start in range(0, len(examples), across):
        row = st.columns(across, gap="xsmall", wrap=not are_many)
        for place, each in zip(row, examples[start:].itertuples(), strict=False):
            place.image(each.png, plain(each.caption), "stretch", alt=each.caption)
    figures(result.figures())
    with st.expander("Table and methods"):
        display.table(result.table, f"{name}-table")
        display.caption(result.methods)
    display.command(result.command)
    with st.container(horizontal=True):
        files(result, name)


def figures(shown: Sequence[Figure], name: str = "", across: int = 2) -> None:
    """In rows, each with its caption and downloads."""
    for place, figure in zip(display.grid(len(shown), across), shown, strict=True):
        with place:
            display.chart(figure.chart, figure.name + name, figure.data, caption=figure.caption)


def files(result: Result, name: str, what: str = "result") -> None:
    """Buttons for the report and the saved file."""

    def report() -> str:
        from numsense_core.results.report import report

        return report(result)

    def saved() -> bytes:
        result.save(buffer := io.BytesIO())
        return buffer.getvalue()

    display.download("Report (HTML)", f"report-{name}.html", report)
    display.download(f"Save the {what}", f"{name}.numsense", saved)


def _controls(kind: type[Analysis[Any]], study: Study) -> Analysis[Any]:
    """A widget for each of the analysis's fields, and the analysis that they describe."""
    values: dict[str, Any] = {}
    others, picking = [], study
    for field, info in kind.model_fields.items():
        name, title = kind.setting_name(field), info.title or field
        if (other := mark_of(info, OtherStimuli)) and other.design:
            picking = values[field] = study.on(state.study(other.design).stimuli)
        elif other:
            values[field] = other_stimuli(study, title, other.nothing)
        elif mark_of(info, OneLayer):
            layers = [layer.name for layer in study.chosen_layers]
            values[field] = state.choice(title, name, layers, layers[-2:][0], width=380)
        elif mark_of(info, Networks):
            titles, twin = state.networks_on_offer(), twin_of(study.network)
            titles.setdefault(twin, twin)
            titles.pop(study.network, None)
            values[field] = state.choices(title, name, titles, [twin])
        elif field not in ("study", "criterion"):
            others.append(field)
    if others:
        with st.container(width=380):
            values |= spec_settings(kind, others)
    if issubclass(kind, Selecting):
        usual, fixed = kind.usual_criterion(study), bool(kind.only_criterion)
        values["criterion"] = criterion_controls([picking], usual, fixed=fixed)
    return kind(study=study, **values)
