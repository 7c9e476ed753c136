"""Shape, colour and format, each one click away as a picture or a swatch."""

import base64
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np
import streamlit as st

from numsense_core.dashboard import state
from numsense_core.dashboard.widgets import Setting
from numsense_core.spec import Swatch, mark_of
from numsense_core.stimuli.catalogue import DESIGNS
from numsense_core.stimuli.colours import colour_name, rgb
from numsense_core.stimuli.export import png
from numsense_core.stimuli.render import render
from numsense_core.stimuli.scene import Group, Scene
from numsense_core.stimuli.shapes import SHAPES

SWATCHES = ("#ffffff", "#ff0000", "#ffff00", "#00ff00", "#00ffff", "#0000ff")
_SIDE = 64
_FIRST = {"shape": 0, "background": 1}


def is_look(setting: Setting) -> bool:
    return setting.field == "shape" or bool(mark_of(setting.info, Swatch))


def formats(chosen: Sequence[str], offered: Sequence[str]) -> None:
    """A click shows one format alone."""
    titles = {name: DESIGNS[name].title for name in offered}
    alone = chosen[0] if len(chosen) == 1 else None
    _pictures("Format", "formats", alone, titles, _sample, lambda new: state.update(formats=new))


def show(settings: Sequence[Setting]) -> None:
    """It works while the settings are invalid, so that a clash of colours can be undone."""
    for setting in sorted(settings, key=lambda each: _FIRST.get(each.field, len(_FIRST))):
        name = setting.spec.setting_name(setting.field)

        def changed(new: str | None, name: str = name, usual: str = setting.default) -> None:
            state.update(**{name: None if new == usual else new})

        if setting.field == "shape":
            titles = {shape: shape.capitalize() for shape in SHAPES}
            _pictures(setting.title, name, setting.value, titles, _shape, changed)
        elif setting.field == "background":
            setting.show()
        else:
            names = {colour: colour_name(colour).capitalize() for colour in SWATCHES}
            with st.container(horizontal=True, gap="xsmall", width="content", key=f"colour-{name}"):
                _pictures(setting.title, name, setting.value, names, _swatch, changed)
                setting.show(title="Any")


def _pictures(
    label: str,
    name: str,
    value: str | None,
    titles: Mapping[str, str],
    picture: Callable[[str], np.ndarray],
    changed: Callable[[str | None], None],
) -> None:
    def as_markdown(option: str) -> str:
        return f'![{titles[option]}]({_address(picture, option)} "{titles[option]}")'

    shown = {"options": list(titles), "format_func": as_markdown, "required": True}
    value = value if value in titles else None
    label += f": {titles[value].lower()}" if value else ""
    state.showing(st.segmented_control, label, f"look {name}", value, changed, **shown)


@cache
def _address(picture: Callable[[str], np.ndarray], option: str) -> str:
    return f"data:image/png;base64,{base64.b64encode(png(picture(option))).decode()}"


def _swatch(colour: str) -> np.ndarray:
    return np.full((_SIDE, _SIDE, 3), rgb(colour), np.uint8)


def _shape(name: str) -> np.ndarray:
    """Three items, which show that some shapes differ from item to item."""
    rng, centres = np.random.default_rng(5), np.array([(18, 18), (46, 27), (24, 47)], float)
    shapes = [SHAPES[name](rng) for _ in centres]
    return render(Scene(_SIDE, (Group(centres, np.full(3, 10.0), shapes),)))


def _sample(name: str) -> np.ndarray:
    """One of the format's stimuli, with few and large items so that it can be made out."""
    design = DESIGNS[name]()
    if "dot_scale" in type(design).model_fields:
        design = design.replace(dot_scale=2.2, factors=(1, 2))
    labels = design.labels()
    index = len(labels) * 3 // 5 - 1
    return render(design.scene_at(index, labels.iloc[index].to_dict()))
