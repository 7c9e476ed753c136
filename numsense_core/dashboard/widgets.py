"""A widget for each setting of a spec, made from what the setting's field declares."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import streamlit as st
from pydantic.fields import FieldInfo

from numsense_core.dashboard import state
from numsense_core.errors import InputError
from numsense_core.spec import Choices, Rare, Slider, Spec, Swatch, Unshared, as_text, mark_of
from numsense_core.stimuli.catalogue import design_type
from numsense_core.text import words

#: Settings of one kind stand together, in this order.
_KINDS = (
    "text_input",
    "slider",
    "select_slider",
    "selectbox",
    "toggle",
    "color_picker",
    "number_input",
)


@dataclass(frozen=True)
class Setting:
    spec: type[Spec]
    field: str
    #: As the link has it, if it does.
    typed: str | None

    @property
    def info(self) -> FieldInfo:
        return self.spec.model_fields[self.field]

    @cached_property
    def default(self) -> Any:
        return getattr(self.spec(), self.field)

    @cached_property
    def value(self) -> Any:
        """The value on its own, whatever it clashes with; the default if it is nonsense."""
        if self.typed is not None:
            with suppress(InputError):
                return self.spec.read_setting(self.field, self.typed)
        return self.default

    @property
    def title(self) -> str:
        return self.info.title or words(self.field).capitalize()

    def widget(self) -> tuple[str, dict[str, Any]]:
        """The name of the widget that suits it, and that widget's options."""
        value = self.value
        if slider := mark_of(self.info, Slider):
            ends = (slider.low, slider.high, *(value if isinstance(value, tuple) else [value]))
            return "slider", {"min_value": min(ends), "max_value": max(ends), "step": slider.step}
        if (choices := mark_of(self.info, Choices)) and isinstance(value, str):
            return "selectbox", {"options": list(choices.options), "format_func": str.capitalize}
        if choices:
            return "select_slider", {"options": sorted({*choices.options, value})}
        if mark_of(self.info, Swatch):
            return "color_picker", {}
        if isinstance(value, bool):
            return "toggle", {}
        if isinstance(value, int | float):
            lowest = next((limit.ge for limit in self.info.metadata if hasattr(limit, "ge")), None)
            return "number_input", {"min_value": None if lowest is None else type(value)(lowest)}
        return "text_input", {"placeholder": "The usual ones"}

    def show(self, designs: Sequence[str] = (), title: str = "") -> None:
        info, value, default, (kind, options) = self.info, self.value, self.default, self.widget()
        if kind == "text_input":
            default = as_text(default)
            value = default if self.typed is None else self.typed
        title = title or self.title
        also = state.claim(designs) if mark_of(info, Unshared) else None
        note = None if kind == "color_picker" or info.description == title else info.description
        name = self.spec.setting_name(self.field)
        state.bound(getattr(st, kind), title, name, value, default, also, help=note, **options)


def spec_settings(spec: type[Spec], fields: Iterable[str] | None = None) -> dict[str, Any]:
    """For these fields of a criterion or an analysis, or all. Returns the values that were set."""
    typed = spec.values_in(state.params())
    settings = [Setting(spec, field, typed.get(field)) for field in fields or spec.model_fields]
    show_settings(settings)
    return {each.field: each.typed for each in settings if each.typed is not None}


def stimulus_settings(names: Sequence[str]) -> list[Setting]:
    """Those of any of the named designs, even while they are invalid."""
    typed = state.settings_for(names[0])
    owners = {key: d for d in map(design_type, reversed(names)) for key in d.model_fields}
    return [Setting(design, key, typed.get(key)) for key, design in owners.items()]


def show_settings(settings: list[Setting], designs: Sequence[str] = ()) -> None:
    shown = [setting for setting in settings if setting.typed or not mark_of(setting.info, Rare)]
    for kind in _KINDS:
        if alike := [setting for setting in shown if setting.widget()[0] == kind]:
            with st.container(horizontal=kind == "color_picker"):
                for setting in alike:
                    setting.show(designs)
