"""The pages, in the order of the story. Nothing heavy is imported before the first paint."""

import os
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from numsense_core.errors import MissingResult, NumsenseError
from numsense_core.runtime.folders import SITE


class Page(NamedTuple):
    file: str
    title: str
    icon: str
    question: str


STORY = {
    "": [
        Page("home", "Home", "home", "Do neural networks have a sense of number?"),
        Page("tour", "Tour", "explore", "A ten-minute tour"),
    ],
    "Number neurons": [
        Page("stimuli", "Stimuli", "scatter_plot", "What does the network see?"),
        Page(
            "number_sense",
            "Number sense",
            "pin",
            "Do some units respond to number, and to nothing else?",
        ),
        Page(
            "fraction_sense",
            "Fraction sense",
            "pie_chart",
            "Do some units respond to the value of a fraction?",
        ),
        Page("neuron", "One neuron", "search", "What does one unit respond to?"),
        Page(
            "population",
            "Population",
            "ssid_chart",
            "Are the units tuned as number neurons in a brain are?",
        ),
    ],
    "Is it real?": [
        Page(
            "controls",
            "Controls",
            "fact_check",
            "Does the result survive other networks and images?",
        ),
        Page("behaviour", "Behaviour", "balance", "Could the network use what its units know?"),
        Page("sweeps", "Sweeps", "grid_view", "How do networks, stimuli and seeds compare?"),
    ],
    "Learning to count": [
        Page("counting", "Experiments", "school", "Can a network learn to count?"),
        Page("playground", "Playground", "palette", "What fools it, and what cures that?"),
    ],
    "Your work": [
        Page("own_stimuli", "Your stimuli", "upload", "What is in your own images?"),
        Page("library", "Library", "inventory_2", "What is stored on this machine?"),
    ],
}
_UPLOADS = "own_stimuli"
_ICON = Path(__file__).with_name("icon.svg")
#: The second rule lets a gallery's pictures shrink, where Streamlit would scroll the row.
_STYLE = """<style>
.stMainBlockContainer {padding: 4rem min(3rem, 5vw); max-width: 90rem}
.stHorizontalBlock[data-test-wrap="false"] > .stColumn {min-width: 0}
</style>"""


def in_classroom() -> bool:
    """Whether visitors are strangers to the machine, who may not upload, cancel or delete."""
    return bool(os.environ.get("NUMSENSE_CLASSROOM"))


def show_current_page() -> None:
    current = _route()
    st.set_page_config(f"{current.title} · numsense")
    st.logo(_ICON)
    st.html(_STYLE)
    pages = (page for pages in STORY.values() for page in pages)
    st.title(next(page.question for page in pages if page.title == current.title), anchor=False)

    from numsense_core.dashboard import display, state

    state.read_url()
    if notice := st.session_state.pop("notice", None):
        st.toast(notice, duration="long")
    try:
        current.run()
    except NumsenseError as error:
        # The damaged entry is gone now, so a second run finds its job undone and starts it.
        if isinstance(error, MissingResult) and not st.session_state.get("retried"):
            st.session_state["retried"] = True
            st.rerun()
        display.error(error)
        st.button("Reset all settings", on_click=state.reset)
    st.session_state["retried"] = False


def require_navigation() -> None:
    """On a cold server, a deep link runs its page without app.py. This sends it through."""
    if "routed" not in st.session_state:
        _route()
        st.rerun()


def path(file: str) -> str:
    return str(SITE / "pages" / f"{file}.py")


def _route() -> st.Page:
    st.session_state["routed"] = True
    # Unless the tab has an icon first, the browser fetches the page's own from the internet.
    st.set_page_config(page_icon=_ICON, layout="wide")
    sections = {
        section: [
            st.Page(path(page.file), title=page.title, icon=f":material/{page.icon}:")
            for page in pages
            if page.file != _UPLOADS or not in_classroom()
        ]
        for section, pages in STORY.items()
    }
    return st.navigation(sections, position="top")
