"""The controls that study pages share."""

from collections.abc import Collection, Iterable
from typing import Any

import streamlit as st

from numsense_core.dashboard import display, looks, state
from numsense_core.dashboard.network_controls import layer_controls, network_control
from numsense_core.dashboard.site import in_classroom
from numsense_core.dashboard.widgets import show_settings, stimulus_settings
from numsense_core.recording.source import Source
from numsense_core.stimuli.catalogue import DESIGNS, FRACTION_FORMATS, Imported
from numsense_core.stimuli.cues import CUES, FRACTION_CUES
from numsense_core.stimuli.own.columns import fractions_on_offer
from numsense_core.stimuli.own.library import kept_sets
from numsense_core.studies.study import Study
from numsense_core.text import plain, words

#: Settings that are dropped when another stimulus set is chosen, since they would not suit it.
_NOT_CARRIED = (
    "saved",
    "set",
    "target",
    "confounds",
    "fraction",
    "unit",
    "formats",
    "cues",
    "conditions",
)


def study_controls(
    designs: Iterable[str] = (), *, to_run: bool = True, for_looks: Any = None
) -> Study:
    """Choose the stimuli and the network. A study that is to run is checked first."""
    with st.sidebar:
        return network_and_settings(
            _stimulus_set(designs or DESIGNS), to_run=to_run, for_looks=for_looks
        )


def network_alone() -> Study:
    """For an analysis that brings its own stimuli, and reads one layer."""
    with st.sidebar:
        network_control()
        study = state.study("whole", {"network": state.params().get("network", "vgg16")})
        layer = layer_control(study)
    return study if layer == study.chosen_layers[-1].name else study.only(layer)


def network_and_settings(
    *names: str, to_run: bool = True, for_looks: Any = None, without: Collection[str] = ()
) -> Study:
    """The controls under the choice of stimuli. Returns the study of the first set named.

    Shape and colours go into the container ``for_looks``, if there is one. The page itself
    shows the settings named in ``without``.
    """
    state.refuse_private(names[0], {})
    params = state.params()
    if params.get("saved") and names[0] == params.get("stimuli"):
        study = state.study(names[0])
        st.info(f"Showing {plain(study.label)}.", icon=":material/folder_open:")
        st.button("Leave the saved study", on_click=state.reset)
        return study
    network_control()
    network = state.study("whole", {"network": params.get("network", "vgg16")}).model
    if network.about:
        display.caption(network.about)
    with st.expander("Stimulus settings") if to_run else st.container():
        if names[0] == Imported.name:
            _roles()
        else:
            settings = [each for each in stimulus_settings(names) if each.field not in without]
            apart = [each for each in settings if for_looks is not None and looks.is_look(each)]
            show_settings([each for each in settings if each not in apart], names)
            if apart:
                with for_looks:
                    looks.show(apart)
    with st.expander("Analysis settings"):
        state.choice("Read responses", "relu", {True: "After the ReLU", False: "Before the ReLU"})
        counts = {3000, 99, 299, 999, 10000} | {
            int(n) for n in [params.get("permutations", "")] if n.isdecimal()
        }
        state.choice("Permutations", "permutations", sorted(counts), 3000)
        chosen = layer_controls(network.architecture)
        if names[0] != Imported.name:
            cues = (*CUES, *FRACTION_CUES * (names[0] in FRACTION_FORMATS))
            why = "Measured cues that a selective unit must ignore too. The test is then slower."
            titles = {cue: words(cue).capitalize() for cue in cues}
            state.choices("Further confounds", "cues", titles, [], help=why, placeholder="None")
    study = state.study(names[0])
    if to_run:
        study.check()
        if study.layers and not chosen:
            st.caption(
                f"With this many images, a study holds the layers from {study.layers[0]} on."
            )
    return study


def layer_control(study: Source, label: str = "Layer") -> str:
    names = [layer.name for layer in study.chosen_layers]
    return state.choice(label, "layer", names, names[-1], also={"unit": None})


def _roles() -> None:
    kept = Imported(set=state.params().get("set", "")).kept
    columns = {name: words(name) for name in kept.table.columns[1:]}
    offered = {"": "None"} | {
        name: name for name in [*fractions_on_offer(kept.table), kept.fraction] if name
    }
    if len(offered) > 1 and state.choice("As a fraction", "fraction", offered):
        target, columns = "value", columns | {"denominator": "denominator"}
    else:
        target = state.choice("Target", "target", columns, "numerosity")
    others = {name: title for name, title in columns.items() if name != target}
    why = "Features that a selective unit must ignore."
    confounds = state.choices("Confounds", "confounds", others, [], help=why)
    if target in state.params().get("confounds", "").split(","):  # It has just been chosen.
        state.update(confounds=confounds or None)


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
