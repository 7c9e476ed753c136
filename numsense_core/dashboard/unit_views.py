"""The ways to look at one unit."""

from typing import Any

import streamlit as st

from numsense_core.analyses.kinds import direction_figure
from numsense_core.charts import neurons as charts
from numsense_core.dashboard import analysis_panel, display, jobs, state
from numsense_core.dashboard.other_stimuli import other_stimuli
from numsense_core.dashboard.study_views import name_of
from numsense_core.errors import NumsenseError
from numsense_core.networks.unit import Unit
from numsense_core.neurons import figures, views
from numsense_core.neurons.probe import next_dial, probed_design
from numsense_core.neurons.probe import probe as probe_unit
from numsense_core.neurons.profile import Profile, agreement, kind_of, kind_sentence
from numsense_core.neurons.responses import quick_responses, responses_job
from numsense_core.results.figure import Figure
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.studies.study import Study
from numsense_core.text import plain

EXTREMES = 5


def profile_of(study: Study, unit: Unit, criterion: Criterion, slot: str) -> Profile | None:
    """``None`` while a job records the responses."""
    if (responses := quick_responses(study, unit)) is not None:
        jobs.follow(slot, None)
    elif jobs.follow(slot, responses_job(study, unit)):  # It has finished meanwhile.
        responses = quick_responses(study, unit)
    return None if responses is None else Profile(study, unit, responses, criterion)


def tuning(profile: Profile) -> None:
    study, roles = profile.study, profile.study.roles

    def show(figure: Figure) -> None:
        display.chart(figure.chart, figure.name, figure.data)

    left, right = st.columns([3, 2])
    with left:
        st.markdown("**Tuning curve**: every image, with means and standard errors")
        show(figures.tuning(profile, roles.target))
    with right:
        st.markdown("**What explains its responses**")
        show(figures.sensitivities(profile))

    (field, about_frame), stimuli = views.frame_of(study, profile.unit), study.draw()
    for column, word, chosen in zip(
        st.columns(2, gap="medium"), ("most", "least"), profile.extremes(EXTREMES), strict=True
    ):
        with column:
            st.markdown(f"**Images that drive it {word}**")
            captions = [
                f"{name_of(study, index)} → {profile.responses[index]:.3g}" for index in chosen
            ]
            display.gallery([views.framed(stimuli[index], field) for index in chosen], captions)
    st.caption(f"Label → response. {about_frame}")

    for column, feature in zip(
        st.columns(max(2, len(roles.confounds))), roles.confounds, strict=False
    ):
        with column:
            show(figures.tuning(profile, feature))
    if roles.is_fraction:
        st.markdown("**Value against magnitude**: a unit that codes the value has level rows")
        show(figures.by_magnitude(profile))


def drivers(profile: Profile) -> None:
    study, unit = profile.study, profile.unit
    order = profile.extremes(len(profile.responses))[0]
    index = st.selectbox(
        "Image, from the one that drives it most",
        order,
        format_func=lambda i: (
            f"{name_of(study, i)} → {profile.responses[i]:.3g} ({profile.table['file'][i]})"
        ),
    )
    image, channel, pixels, preferred = st.columns(4)
    with image:
        display.picture(
            views.framed(study.draw()[index], views.frame_of(study, unit)[0]),
            "The image, and the unit's place in it",
        )
    waiting, job = (
        st.container(),
        views.PreferredImage(study=study.replace(layers=()), unit=str(unit)),
    )
    if study.model.weights.fingerprint() is not None:
        with channel, st.spinner("Running the network"):
            display.picture(
                views.channel_map(study, unit, index), f"Where channel {unit.channel} responds"
            )
        with pixels, st.spinner("Following the gradient"):
            display.picture(
                views.influence_map(study, unit, index),
                "In that field, brightening raises (orange) or lowers (blue) the response",
            )
    with waiting:
        jobs.follow("preferred image", job)
    if synthesised := job.steps()[0].peek():
        with preferred:
            display.picture(synthesised["image"], "A synthesised image of what it prefers")


def holding_up(profile: Profile) -> None:
    study, target = profile.study, profile.study.roles.target
    other = other_stimuli(study, "Check it on")
    fresh = study.split()[1] if other is None else other
    if other is None and study.split()[0] != study:
        st.caption("An imported set has no fresh images: this half also helped to pick the unit.")
    if not (checked := profile_of(fresh, profile.unit, profile.criterion, "fresh responses")):
        display.chart(
            charts.tuning({"Original images": profile.tuning(target)}, target), "tuning-compared"
        )
        return
    kind = kind_of(profile, checked)
    display.finding(
        f"{agreement(profile, checked)} {'' if kind is None else kind_sentence(kind.iloc[0])}"
    )
    theirs = fresh.roles.target
    curves = {
        "Original images": profile.tuning(target),
        "Fresh images" if other is None else fresh.stimuli.label: checked.tuning(theirs),
    }
    chart = charts.tuning(curves, target if theirs == target else f"{target} or {theirs}")
    shown = [Figure("tuning-compared", "", chart, checked.table)]
    if kind is not None and "nearest" in kind:
        shown.append(direction_figure(kind))
    analysis_panel.figures(shown)


def probe(profile: Profile) -> None:
    study, target = profile.study, profile.study.roles.target
    design, chosen = probed_design(study), dict[str, Any]()
    controls, image, curve = st.columns([2, 2, 3], gap="medium")
    with controls:
        while dial := next_dial(design, chosen):
            widget: Any = st.select_slider if len(dial.options) > 1 else st.selectbox
            name = f"probe_{dial.name}"
            chosen[dial.name] = state.choice(dial.title, name, dial.options, dial.default, widget)
        why = "Another number gives another random layout."
        layout = state.choice("Arrangement", "probe", range(20), 0, st.select_slider, help=why)
    try:
        with curve, st.spinner("Running the network"):
            shown, point = probe_unit(study, profile.unit, chosen, layout)
    except NumsenseError as error:
        image.warning(plain(str(error)))
        return
    with image:
        framed = views.framed(shown, views.frame_of(study, profile.unit)[0])
        display.picture(framed, f"Response: {point['response']:.3g}")
    with curve:
        table = profile.tuning(target)
        is_own_kind = design == study.stimuli
        mark = (point[target], point["response"]) if is_own_kind else None
        display.chart(charts.tuning({"": table}, target, mark=mark), "probe", table)
    st.caption(
        "The diamond is the probe, on the tuning curve from the study."
        if is_own_kind
        else "The probe shows plain dots, since these stimuli have no such dials."
    )
