"""The ways to pick a unit."""

import re
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from numsense_core.analyses.selectivity.result import StudyResult
from numsense_core.charts import neurons as charts
from numsense_core.dashboard import display, sidebar, state
from numsense_core.errors import InputError
from numsense_core.networks.layer import Layer
from numsense_core.networks.unit import Unit
from numsense_core.neurons import browsing
from numsense_core.studies.study import Study
from numsense_core.text import words

MOST_LISTED = 500
BROWSING = "Find another"


def go_to(unit: Unit) -> None:
    state.update(unit=str(unit))
    if state.params().get("unit_view") == BROWSING:
        state.update(unit_view=None)


def layer_control(study: Study) -> Layer:
    """The layer that the address names, or else the one chosen."""
    names = [layer.name for layer in study.chosen_layers]
    try:
        named = study.layer(re.split(r"[\s:,]", state.params().get("unit", "").strip())[0])
    except InputError:
        return study.layer(sidebar.layer_control(study))
    typed = named.name
    options = [each.name for each in study.model.architecture.chosen([*names, typed])]
    state.bound(st.selectbox, "Layer", "layer", typed, names[-1], {"unit": None}, options=options)
    return named


def address_bar(study: Study, results: StudyResult, layer: Layer, ranked: pd.DataFrame) -> Unit:
    """The unit in the URL or else the layer's best, with buttons that lead to others."""
    address = state.params().get("unit") or str(browsing.best_unit(results, layer.name))

    def at_random(selective: bool) -> None:
        try:
            go_to(
                browsing.random_unit(
                    results, layer.name, np.random.default_rng(), selective=selective
                )
            )
        except InputError as error:
            st.toast(str(error))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        state.bound(st.text_input, "Layer : channel : row : column", "unit", address, "", width=220)
        unit = Unit.at(address, study.model.architecture)
        rank = int(ranked["rank"].get(unit.number, 0))
        for label, icon, to in (
            ("Previous", "chevron_left", rank - 1),
            ("Next", "chevron_right", rank + 1),
        ):
            there = Unit.numbered(layer, ranked.index[to - 1]) if 1 <= to <= len(ranked) else None
            st.button(
                label,
                icon=f":material/{icon}:",
                disabled=there is None,
                on_click=go_to,
                args=(there,),
            )
        st.button("Random selective", icon=":material/casino:", on_click=at_random, args=(True,))
        st.button("Random unselective", on_click=at_random, args=(False,))
    if rank:
        st.caption(
            f"Number {rank:,} of the {len(ranked):,} selective units in {layer.name}, by R²."
        )
    elif ranked.empty:
        why = results.criterion.why_empty(study.labelling)
        display.caption(f"No unit of {layer.name} is selective. {why}")
    return unit


def browser(results: StudyResult, layer: Layer, ranked: pd.DataFrame) -> None:
    """A map, the channels and a table of the selective units, each a way to one of them."""
    if ranked.empty:
        st.info(f"No unit of {layer.name} is selective. Loosen a threshold, or pick a random one.")
        return
    left, right = st.columns(2)
    target = words(results.study.roles.target)
    preferred = left.multiselect(
        f"Preferred {target}", sorted(ranked["preferred"].unique().tolist()), placeholder="Any"
    )
    channels = right.multiselect(
        "Channel", sorted(ranked["channel"].unique().tolist()), placeholder="Any"
    )
    for column, wanted in (("preferred", preferred), ("channel", channels)):
        ranked = ranked[ranked[column].isin(wanted)] if wanted else ranked

    def clickable(figure: Any, key: str) -> None:
        def picked() -> None:
            if points := st.session_state[key].selection[charts.PICK]:
                go_to(Unit.numbered(layer, points[0]["best"]))

        display.chart(figure, key, figure.data, key=key, on_select=picked)

    with left:
        clickable(charts.place_map(browsing.places(ranked, layer), layer.grid), "unit-places")
    with right:
        clickable(charts.channel_map(browsing.channels(ranked)), "unit-channels")

    def row_picked() -> None:
        if cells := st.session_state["unit table"].selection.cells:
            go_to(Unit.numbered(layer, ranked.index[cells[0][0]]))

    st.caption(
        f"Click the map, a bar or a row to open a unit. The table lists the best {MOST_LISTED}; "
        "its CSV has all."
    )
    listed = ranked[["rank", *ranked.columns[:-1]]]
    titles = {name: words(name).replace("r2 ", "R² for ").capitalize() for name in listed}
    display.table(
        listed.head(MOST_LISTED).round(3),
        "selective-units",
        listed,
        column_config=titles,
        key="unit table",
        on_select=row_picked,
        selection_mode="single-cell",
    )
