"""The sidebar's choice of what makes a unit selective."""

from collections.abc import Sequence

import streamlit as st

from numsense_core.dashboard import state
from numsense_core.dashboard.widgets import spec_settings
from numsense_core.stats.criteria.catalogue import CRITERIA
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.stats.grid import STOPS
from numsense_core.studies.study import Study
from numsense_core.text import plain, words


def criterion_controls(
    studies: Sequence[Study],
    usual: str = Thresholds.name,
    *,
    fixed: bool = False,
    without: str = "",
    presets: bool = False,
) -> Criterion:
    """One of the criteria that suit all the studies, unless it is ``fixed``, with its settings.

    With ``presets``, the page can show the null of the paper's own thresholds and shuffle.
    """
    titles = {
        name: kind.title
        for name, kind in CRITERIA.items()
        if name == usual
        or not (fixed or name == without or any(kind().unsuitable(s.labelling) for s in studies))
    }
    with st.sidebar:
        name = (
            state.choice("Select units by", "criterion", titles, usual)
            if titles.keys() - {usual}
            else usual
        )
        if (kind := CRITERIA[name]) is not Thresholds:
            return kind(**spec_settings(kind))
    return _sliders(max(studies, key=lambda study: len(study.roles.confounds)), presets=presets)


def _sliders(study: Study, *, presets: bool) -> Thresholds:
    """Sliders whose every stop is already computed."""
    now, default, roles = state.thresholds(), Thresholds(), study.roles
    chance = study.labelling.chance
    # Moving either slider leaves the printed preset, and keeps the other where it is.
    leave = dict.fromkeys(Thresholds.setting_fields()) | now.replace(free_shuffle=False).settings()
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


def _presets(now: Thresholds) -> None:
    cleared = dict.fromkeys(Thresholds.setting_fields())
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
