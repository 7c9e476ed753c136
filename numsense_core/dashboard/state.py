"""The settings, which live in the URL and follow the visitor from page to page."""

import inspect
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import streamlit as st

from numsense_core.dashboard.site import in_classroom, page_path
from numsense_core.errors import InputError
from numsense_core.networks.catalogue import SHORT_LIST, model_titles
from numsense_core.networks.offering import named
from numsense_core.spec import Spec, Unshared, as_text, mark_of
from numsense_core.stats.criteria.catalogue import criterion_settings, criterion_type
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.stats.grid import STOPS
from numsense_core.stimuli.catalogue import DESIGNS, FRACTION_FORMATS, Imported, design_type
from numsense_core.stimuli.cues import FRACTION_CUES
from numsense_core.stimuli.whole import WholeNumbers
from numsense_core.studies.saved import SavedStudy
from numsense_core.studies.study import Study

Params = dict[str, str]
_STUDY_KEYS = ("network", "layers", "relu", "permutations", "cues")
#: The designs that the unshared settings, such as images per cell, are meant for. By default, any.
_CHOSEN_FOR = "chosen_for"
#: The settings that are chosen from a list and have other spellings, with a spec that reads each.
_LISTED: dict[str, type[Spec]] = {
    **dict.fromkeys(["layers", "relu", "permutations", "cues"], Study),
    **dict.fromkeys(["target", "confounds"], Imported),
    "shape": WholeNumbers,
}


def params() -> Params:
    return st.session_state.setdefault("params", {})


def read_url(url: Params | None) -> None:
    """Take the settings of a URL that the visitor brought, and show those in force."""
    if not url and "params" not in st.session_state and named() and not in_classroom():
        params()["network"] = named()[0]  # The dashboard was started for it.
    if url is not None and url != st.session_state.get("url", {}):
        st.session_state["params"] = {name: _respelt(name, text) for name, text in url.items()}
    if st.query_params.to_dict() != params():
        st.query_params.from_dict(params())
    st.session_state["url"] = dict(params())


def _respelt(name: str, text: str) -> str:
    """A setting as its list of options spells it, so that the list shows what the study reads."""
    if name in ("stimuli", "layers"):
        text = text.strip().lower()
    with suppress(InputError, KeyError):
        return as_text(_LISTED[name].read_setting(name, text))
    return text


def update(**changes: object) -> None:
    """For callbacks. ``None`` restores a default."""
    for name, value in changes.items():
        if value is None:
            params().pop(name, None)
        else:
            params()[name] = as_text(tuple(value) if isinstance(value, list) else value)
    # The URL is about to be rewritten, so what it holds now is not news.
    st.session_state["url"] = st.query_params.to_dict()


def reset() -> None:
    update(**dict.fromkeys(params()))


def bound(
    widget: Callable[..., Any],
    label: str,
    name: str,
    value: Any,
    default: Any,
    also: Mapping[str, object] | None = None,
    **options: Any,
) -> Any:
    """A widget that shows ``value``, and writes a change to the setting ``name`` (and ``also``)."""

    def write(new: Any) -> None:
        update(**{**(also or {}), name: None if new == default else new})

    showing(widget, label, f"widget {name}", value, write, **options)
    return value


def showing(
    widget: Callable[..., Any],
    label: str,
    name: str,
    value: Any,
    changed: Callable[[Any], None],
    **options: Any,
) -> None:
    """A widget that shows this value, whatever the page or the run before it showed.

    A value set through the session's state reaches the browser once, and a page change loses it.
    So the value is the widget's default, and one that changed elsewhere gets a new widget.
    """
    keys = st.session_state.setdefault("widget keys", {})
    if st.session_state.get(keys.setdefault(name, name), value) != value:
        keys[name] = f"{name} {uuid.uuid4().hex}"
    key, accepted = keys[name], inspect.signature(widget).parameters
    if "index" in accepted:
        options["index"] = list(options["options"]).index(value)
    else:
        options["default" if "default" in accepted else "value"] = value
    widget(label, key=key, on_change=lambda: changed(st.session_state[key]), **options)


def choice(
    label: str,
    name: str,
    titles: Mapping[Any, str] | Iterable[Any],
    default: Any = None,
    widget: Callable[..., Any] | None = None,
    **options: Any,
) -> Any:
    """One of some options, by default the first. A value that is not on offer gives way."""
    names = dict(titles) if isinstance(titles, Mapping) else {key: str(key) for key in titles}
    default = default if default in names else next(iter(names))
    value = {as_text(key): key for key in names}.get(params().get(name, ""), default)
    shown: dict[str, Any] = {"options": list(names), "format_func": names.__getitem__}
    return bound(widget or st.selectbox, label, name, value, default, **shown, **options)


def choices(
    label: str,
    name: str,
    titles: Mapping[str, str] | Iterable[str],
    default: list[str],
    **options: Any,
) -> list[str]:
    """Several of some options; with none, the default."""
    names = dict(titles) if isinstance(titles, Mapping) else {key: key for key in titles}
    value = [
        key for key in dict.fromkeys(params().get(name, "").split(",")) if key in names
    ] or default
    shown: dict[str, Any] = {"options": list(names), "format_func": names.__getitem__}
    return bound(st.multiselect, label, name, value, default, **shown, **options)


def switch(label: str, name: str, **options: Any) -> bool:
    return bound(st.toggle, label, name, params().get(name) == "true", False, **options)


def view(name: str, titles: Mapping[str, str] | Iterable[str]) -> str:
    """Tabs of which only the open one is computed."""
    return choice(
        "View",
        name,
        titles,
        widget=st.segmented_control,
        required=True,
        label_visibility="collapsed",
    )


def settings_for(design: str, given: Params | None = None) -> Params:
    """The settings, without the unshared ones that were chosen for other designs."""
    given = params() if given is None else given
    if design in given.get(_CHOSEN_FOR, design).split(","):
        return given
    return {name: text for name, text in given.items() if name not in unshared_settings()}


def claim(designs: Sequence[str]) -> dict[str, object]:
    """The changes that make the unshared settings these designs', and drop any others'."""
    inherited = params().keys() - settings_for(designs[0]).keys()
    return dict.fromkeys(inherited) | {_CHOSEN_FOR: tuple(designs)}


def unshared_settings() -> set[str]:
    fields = (item for design in DESIGNS.values() for item in design.model_fields.items())
    return {name for name, setting in fields if mark_of(setting, Unshared)} | {_CHOSEN_FOR}


def study(stimuli: str | None = None, given: Params | None = None) -> Study:
    """The study that the settings describe. Each design takes the settings that it knows."""
    given = params() if given is None else given
    name = stimuli or given.get("stimuli", "whole")
    given = settings_for(name, given)
    keys = [*design_type(name).model_fields, *_STUDY_KEYS]
    settings = {key: given[key] for key in keys if key in given}
    if name not in FRACTION_FORMATS:  # They come along from the page of fractions.
        cues = settings.get("cues", "").split(",")
        settings["cues"] = ",".join(cue for cue in cues if cue not in FRACTION_CUES)
    saved = given.get("saved") if name == given.get("stimuli", "whole") else None
    refuse_private(name, {"saved": saved or ""})
    if saved:
        opened = SavedStudy.named(saved)
        return opened.replace(layers=settings.get("layers") or opened.layers)
    # A network's name can hold a path, and a visitor must not choose one.
    if settings.get("network", "vgg16") not in networks_on_offer():
        search = "" if in_classroom() else ", or add it with Find a network"
        raise InputError(f"That network is not on offer here. Choose one from the list{search}.")
    return Study.from_settings(name, settings).within_limit()


def networks_on_offer() -> dict[str, str]:
    """In a classroom, only the teacher adds to the usual ones."""
    return model_titles(with_found=not in_classroom())


def usual_study(stimuli: str) -> Study:
    """For pages whose prose describes the default stimuli, and a network that never counted."""
    given = {key: text for key, text in params().items() if key in ("network", "permutations")}
    if given.get("network", "").removesuffix("-untrained") not in SHORT_LIST:
        given.pop("network", None)
    return study(stimuli, given)


def refuse_private(stimuli: str, settings: Params) -> None:
    """Call it before anything is read from an imported set or a saved study."""
    if in_classroom() and (settings.get("saved") or stimuli == Imported.name):
        raise InputError("Uploads are hidden in a classroom. Choose one of the built-in sets.")


def thresholds(given: Params | None = None) -> Thresholds:
    given = params() if given is None else given
    found = Thresholds.from_settings(
        {"as_printed": "true"} if given.get("as_printed") == "true" else given
    )
    if not found.on_stops:
        raise InputError(
            f"The dashboard's thresholds are {as_text(STOPS.targets)} for the target and "
            f"{as_text(STOPS.confounds)} for confounds. The command line takes any other."
        )
    return found


def criterion(given: Params) -> Criterion:
    kind = criterion_type(given.get("criterion", Thresholds.name))
    return thresholds(given) if kind is Thresholds else kind.from_settings(given)


def describe(chosen: Any, by: Criterion | None = None) -> Params:
    """The settings that lead to this study."""
    found = {"saved": chosen.saved} if isinstance(chosen, SavedStudy) else chosen.settings()
    found["stimuli"] = chosen.stimuli.name
    return found | (criterion_settings(by) if by else {})


def link(
    page: str,
    label: str,
    icon: str = "arrow_forward",
    settings: Params | None = None,
    **changes: str,
) -> None:
    """A link to a page that carries the current settings along, or others."""
    query = (params() if settings is None else settings) | changes
    st.page_link(page_path(page), label=label, icon=f":material/{icon}:", query_params=query)
