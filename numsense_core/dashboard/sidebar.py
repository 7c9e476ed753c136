"""The controls that study pages share."""

from collections.abc import Iterable

import streamlit as st

from numsense_core.dashboard import state
from numsense_core.dashboard.site import in_classroom
from numsense_core.dashboard.stimulus_settings import stimulus_settings
from numsense_core.networks.catalogue import model_titles
from numsense_core.stats.thresholds import STOPS, Thresholds
from numsense_core.stimuli.catalogue import DESIGNS, Imported
from numsense_core.stimuli.own.library import kept_sets
from numsense_core.studies.features import chance_levels
from numsense_core.studies.study import Study
from numsense_core.text import plain, words

#: Settings that are dropped when another stimulus set is chosen, since they would not suit it.
_NOT_CARRIED = ("saved", "set", "target", "confounds", "unit", "formats")


def study_controls(designs: Iterable[str] = DESIGNS, *, to_run: bool = True) -> Study:
    """Choose the stimuli and the network. A study that is to run is checked first."""
    with st.sidebar:
        return network_and_settings(_stimulus_set(designs), to_run=to_run)


def network_and_settings(*names: str, to_run: bool = True) -> Study:
    """The controls under the choice of stimuli. Returns the study of the first set named."""
    state.refuse_private(names[0], {})
    params = state.params()
    if params.get("saved") and names[0] == params.get("stimuli"):
        study = state.study(names[0])
        st.info(f"Showing {plain(study.label)}.", icon=":material/folder_open:")
        st.button("Leave the saved study", on_click=state.reset)
        return study
    state.choice("Network", "network", model_titles(), also={"layers": None, "unit": None})
    with st.expander("Stimulus settings") if to_run else st.container():
        stimulus_settings(names)
    with st.expander("Analysis settings"):
        state.choice("Read responses", "relu", {True: "After the ReLU", False: "Before the ReLU"})
        counts = {3000, 99, 299, 999, 10000} | {
            int(n) for n in [params.get("permutations", "")] if n.isdecimal()
        }
        state.choice("Permutations", "permutations", sorted(counts), 3000)
        plain_network = state.study("whole", {"network": params.get("network", "vgg16")})
        layers = plain_network.model.architecture.names
        chosen = state.choices("Layers", "layers", layers, [], placeholder="All that fit")
    study = state.study(names[0])
    if to_run:
        study.check()
        if study.layers and not chosen:
            st.caption(
                f"With this many images, a study holds the layers from {study.layers[0]} on."
            )
    return study


def threshold_controls(study: Study, *, presets: bool = True) -> Thresholds:
    """Sliders whose every stop is already computed."""
    now, default, roles = state.thresholds(), Thresholds(), study.stimuli.roles
    chance = chance_levels(study)
    # Moving either slider leaves the printed preset, and keeps the other where it is.
    leave = dict.fromkeys(Thresholds.SETTINGS.values()) | now.replace(free_shuffle=False).settings()
    with st.sidebar.container(key="thresholds"):
        label = f"R² for {plain(words(roles.target))} above"
        state.bound(
            st.select_slider,
            label,
            "threshold",
            now.target,
            default.target,
            leave,
            options=STOPS.targets,
        )
        st.caption(f"Noise alone gives about {chance[roles.target]:.3f}.")
        if roles.confounds:
            stops = {
                "options": STOPS.confounds,
                "format_func": lambda stop: "any" if stop == 1 else str(stop),
            }
            why = (
                "The paper prints 0.001, which selects almost nothing. 0.05 is our choice, near "
                "chance."
            )
            state.bound(
                st.select_slider,
                "R² for each confound under",
                "confound_threshold",
                now.confound,
                default.confound,
                leave,
                help=why,
                **stops,
            )
            st.caption(
                f"Noise alone gives about {max(chance[name] for name in roles.confounds):.3f}."
            )
        if presets:
            _presets(now)
    # Only the study pages show the printed null, so only they keep its free shuffle.
    return now if presets else now.replace(free_shuffle=False)


def layer_control(study: Study, label: str = "Layer") -> str:
    names = [layer.name for layer in study.chosen_layers]
    return state.choice(label, "layer", names, names[-1], also={"unit": None})


def _presets(now: Thresholds) -> None:
    cleared = dict.fromkeys(Thresholds.SETTINGS.values())
    printed = "The paper's thresholds, 0.1 and 0.001, and its free shuffle."
    with st.container(horizontal=True):
        st.button(
            "Default",
            on_click=state.update,
            kwargs=cleared,
            type="primary" if now == Thresholds() else "secondary",
        )
        st.button(
            "As printed",
            on_click=state.update,
            kwargs=cleared | {"as_printed": True},
            help=printed,
            type="primary" if now.free_shuffle else "secondary",
        )


def _stimulus_set(designs: Iterable[str]) -> str:
    titles = {name: DESIGNS[name].title for name in designs}
    own = {} if in_classroom() else {kept.id: kept for kept in kept_sets()}
    titles |= {set_id: kept.title for set_id, kept in own.items()}
    name = state.params().get("stimuli", "whole")
    if state.params().get("saved") and name in (*titles, Imported.name):
        return name  # A saved study's stimuli are not open to choice.
    current = state.params().get("set", "") if name == Imported.name else name

    def changed(chosen: str) -> None:
        dropped = dict.fromkeys([*_NOT_CARRIED, *state.unshared_settings()])
        state.update(**dropped, stimuli=None if chosen == "whole" else chosen)
        if chosen in own:
            state.update(stimuli=Imported.name, **Imported.as_kept(own[chosen]).options())

    shown = current if current in titles else next(iter(titles))
    listed = {"options": list(titles), "format_func": titles.__getitem__}
    state.showing(st.selectbox, "Stimuli", "stimulus set", shown, changed, **listed)
    return name if name == Imported.name else shown
