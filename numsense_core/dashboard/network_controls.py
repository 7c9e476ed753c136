"""Choosing the network, searching for others, and choosing its layers."""

from contextlib import suppress

import streamlit as st

from numsense_core.dashboard import display, jobs, state
from numsense_core.dashboard.site import in_classroom
from numsense_core.errors import InputError, NumsenseError
from numsense_core.networks.architecture import ALL, Architecture
from numsense_core.networks.catalogue import known_names, usual_weights
from numsense_core.networks.layer import CLASS, MEAN
from numsense_core.networks.names import SIDES, Name
from numsense_core.networks.weights import Downloaded
from numsense_core.studies.download import Adding

_ADDING, _SEARCHING = "adding", "searching"
#: Settings that name a part of the network.
_PARTS = dict.fromkeys(["layers", "unit"])


def network_control() -> None:
    adding = st.session_state.get(_ADDING)
    if adding and adding.is_done():
        state.update(network=st.session_state.pop(_ADDING).network, **_PARTS)
        st.rerun()
    state.choice("Network", "network", state.networks_on_offer(), also=_PARTS)
    if jobs.follow(_ADDING, adding) and adding:  # It has finished meanwhile.
        st.rerun()
    if adding:
        st.button("Never mind", on_click=st.session_state.pop, args=(_ADDING, None))
    elif not in_classroom():
        st.button(
            "Find a network", icon=":material/search:", type="tertiary", on_click=_open_search
        )
    if st.session_state.get(_SEARCHING):  # A job's news redraws the page, and must not close it.
        _search()


def _open_search() -> None:
    st.session_state[_SEARCHING] = True


def _close_search() -> None:
    st.session_state[_SEARCHING] = False


@st.dialog("Find a network", on_dismiss=_close_search)
def _search() -> None:
    with st.spinner("Listing the networks"):
        names = known_names()
    typed = st.selectbox(
        "Name",
        names,
        index=None,
        placeholder="Such as resnet50 or facebook/dinov2-small",
        accept_new_options=True,
        filter_mode="contains",
        help="A name from timm or torchvision, or the id of any vision model on Hugging Face.",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        side = st.number_input(
            "Input size, in pixels", SIDES[0], SIDES[-1], None, 16, placeholder="Its usual one"
        )
        untrained = st.toggle("Untrained weights")
    if not typed:
        st.caption("For a network of your own, start with `numsense app --network NAME`.")
        return
    try:
        name = Name.read(typed)
        if name.file or name.is_factory:
            raise InputError(
                "For your own code or weights, start with numsense app --network NAME."
            )
        name = Name(name.base, side or name.side, 0 if untrained else name.seed)
        with st.spinner("Looking it up"):
            size = _download_size(name)
    except NumsenseError as error:
        display.error(error)
        return
    st.markdown(
        f"Its weights are a download of **{size / 1e6:,.0f} MB**."
        if size
        else "Nothing needs downloading."
    )
    if st.button("Download and use it" if size else "Use it", type="primary"):
        st.session_state[_ADDING] = job = Adding(network=str(name))
        jobs.ask_for(job)
        _close_search()
        st.rerun()


def _download_size(name: Name) -> int:
    weights = usual_weights(name.base)
    if name.seed is None and isinstance(weights, Downloaded) and not weights.is_here():
        return weights.size()
    return 0


def layer_controls(architecture: Architecture) -> list[str]:
    """The layers and the kind of unit, which a link holds together. Returns the layers chosen."""
    typed = [
        name
        for name in state.params().get("layers", "").split(",")
        if _is_known(name, architecture)
    ]
    parts = {name.partition("/")[2] for name in typed}
    part = parts.pop() if len(parts) == 1 else ""
    bare = [name.removesuffix(f"/{part}") for name in typed]
    chosen = [] if bare == [ALL] else list(dict.fromkeys(bare))

    def write(layers: list[str], part: str) -> None:
        if part:
            layers = [f"{name.partition('/')[0]}/{part}" for name in layers or [ALL]]
        state.update(layers=layers or None, unit=None)

    names = dict.fromkeys(
        [*architecture.names, *chosen, *(each.name for each in architecture.every)]
    )
    state.showing(
        st.multiselect,
        "Layers",
        "widget layers",
        chosen,
        lambda layers: write(layers, part),
        options=list(names),
        placeholder="The usual ones",
        help="The usual layers come first in the list, and then every module by its path.",
    )
    kinds = {"": "Every position", MEAN: "Each channel's mean"}
    if part == CLASS or architecture.layers[-1].class_tokens:
        kinds[CLASS] = "The class token"
    listed = {"options": list(kinds), "format_func": kinds.__getitem__}
    state.showing(st.selectbox, "Units", "units", part, lambda part: write(chosen, part), **listed)
    return typed


def _is_known(name: str, architecture: Architecture) -> bool:
    with suppress(InputError):
        return bool(architecture.chosen([name]))
    return False
