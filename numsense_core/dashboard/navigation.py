"""The pages, in the order of the story. Nothing heavy is imported before the first paint."""

from pathlib import Path
from typing import NamedTuple

import streamlit as st

from numsense_core.dashboard.site import in_classroom, page_path
from numsense_core.errors import MissingResult, NumsenseError


class Page(NamedTuple):
    file: str
    title: str
    icon: str
    question: str


STORY = {
    "": [
        Page("home", "Home", "home", "Do neural networks have a sense of number?"),
        Page("tour", "Tour", "explore", "A ten-minute tour"),
        Page("scorecard", "Scorecard", "grid_view", "How do networks compare?"),
    ],
    "Number neurons?": [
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
        Page("controls", "Is it real?", "fact_check", "Is it number, and does it hold up?"),
    ],
    "Like people?": [
        Page("behaviour", "Behaviour", "balance", "Could the network use what its units know?"),
        Page("illusions", "Illusions", "blur_on", "Does it miscount as people do?"),
        Page("people", "People's data", "groups", "Does it match people's choices and brains?"),
    ],
    "Can it learn?": [
        Page("counting", "Experiments", "school", "Can a network learn to count?"),
        Page(
            "playground",
            "Playground",
            "palette",
            "What fools it, what cures that, and when does it learn?",
        ),
    ],
    "Your work": [
        Page("own_stimuli", "Your stimuli", "upload", "What is in your own images?"),
        Page("library", "Library", "inventory_2", "What is stored on this machine?"),
    ],
}
_UPLOADS = "own_stimuli"
_ICON = Path(__file__).with_name("icon.svg")
#: The second rule lets a gallery's pictures shrink, where Streamlit would scroll the row. The third
#: stops a gliding bar from taking a core off the job. The others let a picture fill its button.
_STYLE = """<style>
.stMainBlockContainer {padding: 4rem min(3rem, 5vw); max-width: 90rem}
.stHorizontalBlock[data-test-wrap="false"] > .stColumn {min-width: 0}
.stProgress * {transition: none !important}
.st-key-looks {row-gap: 0.25rem}
.st-key-looks [data-testid="stButtonGroup"] button {padding: 3px; min-height: 0; height: auto}
.st-key-looks button[aria-checked="true"] {box-shadow: inset 0 0 0 3px}
.st-key-looks button img {height: 2.1rem; max-height: none !important; display: block;
    border-radius: 3px; outline: 1px solid #8886}
[class*="st-key-colour-"] button img {width: 1.3rem; object-fit: fill}
</style>"""


def show_current_page() -> None:
    url = st.query_params.to_dict()
    if not url and (settings := st.session_state.get("params")):
        # The menu empties the URL. Filled after the change of page, it would enter the browser's
        # history twice, and Back would lead nowhere.
        st.query_params.from_dict(settings)
    current = _route()
    st.set_page_config(f"{current.title} · numsense")
    st.logo(_ICON)
    st.html(_STYLE)
    pages = (page for pages in STORY.values() for page in pages)
    st.title(next(page.question for page in pages if page.title == current.title), anchor=False)

    from numsense_core.dashboard import display, state
    from numsense_core.networks import device

    device.may_use_gpu = False
    state.read_url(None if _came_by_menu(current, url) and not url else url)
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


def _came_by_menu(page: st.Page, url: dict[str, str]) -> bool:
    """Whether this visit to the page began with settings that its URL lacked. If it did not, an
    empty URL comes from Back, and undoes the first change."""
    visit = st.session_state.get("visit")
    if visit is None or visit[0] != page.title:
        by_menu = not url and bool(st.session_state.get("params"))
        visit = st.session_state["visit"] = page.title, by_menu
    return visit[1]


def _route() -> st.Page:
    st.session_state["routed"] = True
    # Unless the tab has an icon first, the browser fetches the page's own from the internet.
    st.set_page_config(page_icon=_ICON, layout="wide")
    sections = {
        section: [
            st.Page(page_path(page.file), title=page.title, icon=f":material/{page.icon}:")
            for page in pages
            if page.file != _UPLOADS or not in_classroom()
        ]
        for section, pages in STORY.items()
    }
    return st.navigation(sections, position="top")
