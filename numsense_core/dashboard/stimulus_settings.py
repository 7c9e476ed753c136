"""A widget for each setting of a design."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from numsense_core.dashboard import state
from numsense_core.errors import InputError
from numsense_core.spec import as_text
from numsense_core.stimuli.catalogue import Imported, design_type
from numsense_core.stimuli.shapes import SHAPES
from numsense_core.text import words

_TYPED = {"numerosities": "Numerosities", "values": "Fraction values", "factors": "Factors"}
_SLIDERS: dict[str, tuple[str, Any, Any, Any]] = {
    "sizes": ("Range of size", 0.05, 5.0, 0.05),
    "spacings": ("Range of spacing", 0.05, 1.0, 0.05),
    "levels": ("Levels of size and spacing", 2, 9, 1),
    "dot_scale": ("Dot scale", 0.4, 3.0, 0.1),
}
_SWITCHES = {"crossed": "Crossed design", "outline": "Outlines"}
_COLOURS = {
    "colour": "Items",
    "numerator_colour": "Numerator",
    "denominator_colour": "Denominator",
    "background": "Background",
}
_NUMBERS = {"repeats": ("Images per cell", 1, 40), "seed": ("Seed", 0, 2**32 - 1)}


def stimulus_settings(names: Sequence[str]) -> None:
    """For the settings of any of the named designs. It works while the settings are invalid."""
    if names[0] == Imported.name:
        _roles()
        return
    designs = [design_type(name)() for name in reversed(names)]
    defaults = {key: value for design in designs for key, value in design}
    notes = {k: f.description for design in designs for k, f in type(design).model_fields.items()}
    typed = state.params()

    def show(widget: Any, label: str, name: str, **options: Any) -> None:
        value = _readable(names, name, typed.get(name), defaults[name])
        state.bound(widget, label, name, value, defaults[name], help=notes[name], **options)

    for name in (name for name in _TYPED if name in defaults):
        default = as_text(defaults[name])
        state.bound(
            st.text_input,
            _TYPED[name],
            name,
            typed.get(name, default),
            default,
            help=notes[name],
            placeholder="The usual ones",
        )
    for name in (name for name in _SLIDERS if name in defaults):
        label, low, high, step = _SLIDERS[name]
        now = _readable(names, name, typed.get(name), defaults[name])
        reach = now if isinstance(now, tuple) else (now,)
        show(
            st.slider,
            label,
            name,
            min_value=min(low, *reach),
            max_value=max(high, *reach),
            step=step,
        )
    if "shape" in defaults:
        state.choice("Shape", "shape", {shape: shape.capitalize() for shape in SHAPES})
    for name in (name for name in _SWITCHES if name in defaults):
        show(st.toggle, _SWITCHES[name], name)
    if "denominator_erased" in defaults.keys() & typed.keys():  # Only a link turns it on.
        show(st.toggle, "Denominators erased", "denominator_erased")
    with st.container(horizontal=True):
        for name in (name for name in _COLOURS if name in defaults):
            value = _readable(names, name, typed.get(name), defaults[name])
            state.bound(st.color_picker, _COLOURS[name], name, value, defaults[name])
    for column, (name, (label, low, high)) in zip(st.columns(2), _NUMBERS.items(), strict=True):
        now = _readable(names, name, typed.get(name), defaults[name])
        state.bound(
            column.number_input,
            label,
            name,
            now,
            defaults[name],
            min_value=low,
            max_value=max(high, now),
        )


def _readable(names: Sequence[str], setting: str, text: str | None, default: Any) -> Any:
    """The setting's value on its own, whatever it clashes with; the default if it is nonsense."""
    if text is None:
        return default
    design = next(d for d in map(design_type, names) if setting in d.model_fields)
    try:
        return design.read_setting(setting, text)
    except InputError:
        return default


def _roles() -> None:
    kept = Imported(set=state.params().get("set", "")).kept
    columns = {name: words(name) for name in kept.table.columns[1:]}
    target = state.choice("Target", "target", columns, "numerosity")
    others = {name: title for name, title in columns.items() if name != target}
    why = "Features that a selective unit must ignore."
    confounds = state.choices("Confounds", "confounds", others, [], help=why)
    if target in state.params().get("confounds", "").split(","):  # It has just been chosen.
        state.update(confounds=confounds or None)
