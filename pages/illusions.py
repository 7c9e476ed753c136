import streamlit as st

from numsense_core.analyses.people.illusion import IllusionTest
from numsense_core.dashboard import analysis_panel, display, sidebar, state
from numsense_core.dashboard.navigation import require_navigation
from numsense_core.dashboard.widgets import spec_settings
from numsense_core.stimuli.catalogue import ILLUSIONS
from numsense_core.stimuli.render import render
from numsense_core.text import plain

require_navigation()
name = state.view("illusion", {name: design.title for name, design in ILLUSIONS.items()})
with st.sidebar:
    analysis = IllusionTest(study=sidebar.network_and_settings(name, without=["strength"]))
design, seen = analysis.design, st.session_state.setdefault("pairs seen", [])

pictures, controls = st.columns([3, 2], gap="large")
with pictures:
    # The sides change places, so that the visitor cannot know which is which.
    versions = ["illusion", "control"][:: 1 if len(seen) % 3 else -1]
    rows = [{"numerosity": design.numbers[-1], "version": version} for version in versions]
    display.gallery([render(design.scene_at(len(seen), row, 448)) for row in rows], across=2)
with controls:
    st.markdown("**At a glance, which side holds more?**")
    with st.expander("The answer"):
        st.markdown(plain(f"Each holds {design.numbers[-1]}. {analysis.in_people}"))
    spec_settings(type(design), ["strength"])
    st.button("Another pair", icon=":material/refresh:", on_click=seen.append, args=(None,))

analysis.check()
analysis_panel.run(analysis, with_pictures=False)
