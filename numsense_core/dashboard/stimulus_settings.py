"""A widget for each setting of a design, made from what the setting's field declares."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import streamlit as st

from numsense_core.dashboard import state
from numsense_core.errors import InputError
from numsense_core.spec import Choices, Rare, Slider, Swatch, Unshared, as_text, mark_of
from numsense_core.stimuli.catalogue import Imported, design_type
from numsense_core.stimuli.design import Design
from numsense_core.text import words


@dataclass(frozen=True)
class Setting:
    design: type[Design]
    name: str
    #: As the link has it, if it does.
    typed: str | None

    @cached_property
    def default(self) -> Any:
        return getattr(self.design(), self.name)

    @cached_property
    def value(self) -> Any:
        """The value on its own, whatever it clashes with; the default if it is nonsense."""
        if self.typed is not None:
            with suppress(InputError):
                return self.design.read_setting(self.name, self.typed)
        return self.default

    def mark(self, kind: type) -> Any:
        return mark_of(self.design.model_fields[self.name], kind)

    def widget(self) -> tuple[Any, dict[str, Any]]:
        """The widget that suits it, and that widget's options."""
        value, field = self.value, self.design.model_fields[self.name]
        if slider := self.mark(Slider):
            ends = (slider.low, slider.high, *(value if isinstance(value, tuple) else [value]))
            return st.slider, {"min_value": min(ends), "max_value": max(ends), "step": slider.step}
        if choices := self.mark(Choices):
            return st.selectbox, {"options": list(choices.options), "format_func": str.capitalize}
        if self.mark(Swatch):
            return st.color_picker, {}
        if isinstance(value, bool):
            return st.toggle, {}
        if isinstance(value, int | float):
            lowest = next((limit.ge for limit in field.metadata if hasattr(limit, "ge")), None)
            return st.number_input, {"min_value": None if lowest is None else type(value)(lowest)}
        return st.text_input, {"placeholder": "The usual ones"}


def stimulus_settings(names: Sequence[str]) -> None:
    """For the settings of any of the named designs. It works while the settings are invalid."""
    if names[0] == Imported.name:
        _roles()
        return
    typed = state.settings_for(names[0])
    owners = {key: d for d in map(design_type, reversed(names)) for key in d.model_fields}
    settings = [Setting(design, key, typed.get(key)) for key, design in owners.items()]
    widgets = {s: s.widget() for s in settings if s.typed or not s.mark(Rare)}
    # Settings of one kind stand together, and the colours share a row.
    for kind in (
        st.text_input,
        st.slider,
        st.selectbox,
        st.toggle,
        st.color_picker,
        st.number_input,
    ):
        alike = {setting: options for setting, (w, options) in widgets.items() if w == kind}
        if alike:
            with st.container(horizontal=kind == st.color_picker):
                for setting, options in alike.items():
                    _show(kind, setting, names, options)


def _show(widget: Any, setting: Setting, designs: Sequence[str], options: dict[str, Any]) -> None:
    field, value, default = (
        setting.design.model_fields[setting.name],
        setting.value,
        setting.default,
    )
    if widget == st.text_input:
        default = as_text(default)
        value = default if setting.typed is None else setting.typed
    title = field.title or words(setting.name).capitalize()
    also = state.claim(designs) if setting.mark(Unshared) else None
    note = None if field.description == title or setting.mark(Swatch) else field.description
    state.bound(widget, title, setting.name, value, default, also, help=note, **options)


def _roles() -> None:
    kept = Imported(set=state.params().get("set", "")).kept
    columns = {name: words(name) for name in kept.table.columns[1:]}
    target = state.choice("Target", "target", columns, "numerosity")
    others = {name: title for name, title in columns.items() if name != target}
    why = "Features that a selective unit must ignore."
    confounds = state.choices("Confounds", "confounds", others, [], help=why)
    if target in state.params().get("confounds", "").split(","):  # It has just been chosen.
        state.update(confounds=confounds or None)
