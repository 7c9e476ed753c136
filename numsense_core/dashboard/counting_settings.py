"""The controls of the pages about counting classifiers."""

from typing import Any

import streamlit as st

from numsense_core.counting.recipe import LEARNERS
from numsense_core.counting.styles import Style
from numsense_core.dashboard import state
from numsense_core.stimuli.shapes import SHAPES


def learner_controls() -> dict[str, Any]:
    """Settings for a ``Recipe``."""
    titles = {name: learner.title for name, learner in LEARNERS.items()}
    why = (
        "The compact network is not the paper's: it trains in a minute, where AlexNet takes 15 "
        "or more on a CPU."
    )
    settings = {"network": state.choice("Network", "learner", titles, widget=st.radio, help=why)}
    with st.expander("Training settings"):
        settings["seed"] = state.choice("Seed", "training_seed", range(10))
        lengths = {0: "As many as it needs"} | {
            epochs: str(epochs) for epochs in (1, 2, 5, 10, 20, 40)
        }
        return settings | {"epochs": state.choice("Epochs", "epochs", lengths) or None}


def style_controls() -> Style:
    """The look of the playground's images."""
    names = [name for name in Style.model_fields if f"item_{name}" in state.params()]
    now = dict(Style()) | {
        name: Style.read_setting(name, state.params()[f"item_{name}"]) for name in names
    }

    def show(widget: Any, label: str, name: str, **options: Any) -> None:
        state.bound(widget, label, f"item_{name}", now[name], getattr(Style(), name), **options)

    show(st.selectbox, "Shape", "shape", options=list(SHAPES), format_func=str.capitalize)
    show(st.slider, "Size", "scale", min_value=0.5, max_value=1.5, step=0.1)
    show(st.toggle, "Outlines", "outline")
    with st.container(horizontal=True):
        show(st.color_picker, "Items", "colour")
        show(st.color_picker, "Background", "background")
    st.divider()
    return Style(**now)
