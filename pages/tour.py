import streamlit as st

from numsense_core.dashboard import state
from numsense_core.dashboard.navigation import require_navigation
from numsense_core.dashboard.tour import STEPS

require_navigation()
titles = {number: f"{number}. {title}" for number, title in enumerate(STEPS, 1)}
step = state.choice(
    "Step", "step", titles, widget=st.segmented_control, required=True, label_visibility="collapsed"
)
if st.session_state.setdefault("tour step", step) != step:
    st.session_state["tour step"] = step
    # On a small screen, the next step would otherwise open at the height of the last one's button.
    to_top = "document.querySelector('[data-testid=stMain]').scrollTo(0, 0)"
    st.html(f"<script>{to_top} // Step {step}</script>", unsafe_allow_javascript=True)
else:
    st.empty()
with st.container():
    list(STEPS.values())[step - 1]()

if step < len(STEPS):
    st.button(
        f"Next: {list(STEPS)[step]}",
        key="next step",  # One button throughout, so that it keeps the keyboard's focus.
        icon=":material/arrow_forward:",
        on_click=state.update,
        kwargs={"step": step + 1},
    )
else:
    state.link("playground", "Try to fool it yourself")
