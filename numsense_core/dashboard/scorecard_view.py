"""The scorecard as a table whose cells open their evidence."""

from html import escape
from itertools import groupby
from urllib.parse import urlencode

import pandas as pd
import streamlit as st

from numsense_core.analyses.scorecard.analysis import Cell, Scorecard, ScorecardResult, finding
from numsense_core.analyses.scorecard.columns import COLUMNS
from numsense_core.dashboard import analysis_panel, display, jobs, state
from numsense_core.dashboard.network_controls import network_control
from numsense_core.stats.verdicts import FAILS, MARKS, PASSES, PENDING

#: What a column's page needs in its link, besides the study.
_VIEWS = {
    "units": {"check": "The ladder"},
    "fresh": {"check": "The ladder"},
    "conflict": {"check": "Cue conflict"},
    "ratio": {"view": "Ratio test", "formats": "side-by-side"},
    "scaling": {"check": "Scaling"},
    "weber": {"behaviour": "Perceived number"},
    "shapes": {"against": "triangle"},
    "formats": {"against": "intermixed"},
}
_KINDS = {PASSES: "passes", FAILS: "fails"}
_STYLE = """<style>
.card {overflow-x: auto}
.card table {border-collapse: separate; border-spacing: 2px; width: 100%; font-size: .85rem;
    font-variant-numeric: tabular-nums}
.card th {font-weight: 600; text-align: center; padding: .15rem}
.card th[colspan] {border-bottom: 1px solid #8886}
.card th[scope=row] {text-align: left; min-width: 9rem; line-height: 1.2}
.card small {font-weight: 400; opacity: .7; display: block}
.card td {text-align: center; white-space: nowrap; background: #8881; border-radius: 4px}
.card td.passes {background: #009e7338} .card td.fails {background: #d55e002b}
.card a {display: block; padding: .65rem .25rem; color: inherit; text-decoration: none}
.card a:hover, .card a:focus {box-shadow: inset 0 0 0 2px #1f86c7; border-radius: 4px}
</style>"""


def show() -> None:
    with st.sidebar:
        network_control()
    given = {
        key: text for key, text in state.params().items() if key in ("network", "permutations")
    }
    card = Scorecard(study=state.study("whole", given))
    usual = [row.network for row in card.rows]
    titles = {name: name for name in usual} | state.networks_on_offer()
    with st.sidebar:
        rows = state.choices("Rows", "rows", titles, usual)
    card = card.replace(networks=rows * (rows != usual))
    cells, table = card.steps(), card.so_far()
    is_pending = table["verdict"] == PENDING
    above = st.container()
    if not is_pending[: len(COLUMNS)].any():
        display.finding(finding(table))
    else:
        st.empty()
    st.html(_STYLE + _html(table, cells))
    display.caption(f"Click a cell for its evidence. {' '.join(ScorecardResult.key())}")
    with above:  # The table is shown first, since an estimate has to draw every stimulus.
        is_done = jobs.follow_when_asked(
            "scorecard", card, spare=True, news=lambda: sum(cell.is_listed() for cell in cells)
        )
    if is_done and is_pending.any():
        st.rerun()  # It finished just after the cells were read.
    if is_done:
        result = card.result()
        with st.expander("Figure, table and methods"):
            analysis_panel.figures(result.figures())
            display.table(result.table, "scorecard-table")
            display.caption(result.methods)
    display.command(card.command)
    if is_done:
        with st.container(horizontal=True):
            analysis_panel.files(result, card.name)


def _html(table: pd.DataFrame, cells: list[Cell]) -> str:
    groups = groupby(column.group for column in COLUMNS.values())
    top = "".join(f'<th colspan="{len(list(same))}">{group}</th>' for group, same in groups)
    heads = "".join(f'<th scope="col" title="{c.meaning}">{c.title}</th>' for c in COLUMNS.values())
    lines = [f"<tr><th></th>{top}</tr><tr><th></th>{heads}"]
    for cell, row in zip(cells, table.itertuples(), strict=True):
        if cell.column == next(iter(COLUMNS)):
            layer = f"<small>{escape(row.layer)}</small>" * (row.layer != row.network)
            lines.append(f'</tr><tr><th scope="row">{escape(row.title)}{layer}</th>')
        about = escape(f"{row.verdict.capitalize()}. {row.finding}")
        text = f"{MARKS[row.verdict]} {row.figure}"
        link = f'<a href="{escape(_address(cell))}" title="{about}">{text}</a>'
        lines.append(f'<td class="{_KINDS.get(row.verdict, "")}">{link}</td>')
    return f'<div class="card"><table>{"".join(lines)}</tr></table></div>'


def _address(cell: Cell) -> str:
    analysis = cell.analysis
    settings = state.describe(analysis.study) | _VIEWS.get(cell.column, {})
    if cell.column not in _VIEWS:
        settings["illusion"] = settings.pop("stimuli")
    return f"{analysis.page}?{urlencode(settings)}"
