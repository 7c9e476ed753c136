import streamlit as st

from numsense_core.charts import controls as charts
from numsense_core.charts.selectivity import null_histogram
from numsense_core.charts.style import feature_colours
from numsense_core.controls import behaviour
from numsense_core.controls.ablation import Ablation
from numsense_core.controls.comparison import comparison
from numsense_core.dashboard import display, jobs, sidebar, state
from numsense_core.dashboard.navigation import require_navigation
from numsense_core.dashboard.other_stimuli import against, other_stimuli
from numsense_core.stimuli.fractions import Fractions
from numsense_core.text import plain

READOUTS = {
    "accuracy": "Held-out images",
    "unseen_magnitudes": "Unseen magnitudes",
    "transfer": "After transfer",
    "erased": "Denominator erased",
    "conflicting": "Numerator misleads",
}

require_navigation()
study = sidebar.study_controls()
view = state.view("behaviour", ["Readout", "Comparison task", "Ablation"])

if view == "Readout":
    st.markdown(
        "A weighted sum of a layer's units learns to estimate the target, and is tested on "
        "images that it has not seen."
    )
    other = other_stimuli(study, "Transfer it to", nothing="Nothing else")
    if jobs.follow_when_asked("behaviour", behaviour.readout_jobs(study, other)):
        table = behaviour.readout(study, other)
        display.finding(behaviour.readout_finding(table))
        display.chart(
            charts.by_layer(table, "source", READOUTS, "Pairs put in the right order", chance=0.5),
            "readout",
            table,
        )
        st.caption(
            "Unseen magnitudes: trained on the smaller sizes or denominators, and tested on the "
            "larger."
        )
    display.command(study.command("control", "readout", **against(other)))

elif view == "Comparison task":
    with st.sidebar:
        study = study.replace(layers=(sidebar.layer_control(study),))
    st.markdown("The readout sees two images, and picks the one with the larger estimate.")
    if jobs.follow_when_asked("behaviour", behaviour.readout_jobs(study)[:1]):
        found = comparison(study)
        display.finding(found.finding)
        left, right = st.columns([3, 2])
        with left:
            display.chart(charts.ratio_curves(found.curve, "pairs"), "comparison", found.curve)
        if found.weights.notna().all():
            with right:
                colours = feature_colours(study.stimuli.roles.features)
                display.chart(
                    charts.choice_weights(found.weights, colours),
                    "weights",
                    found.weights.rename("weight").reset_index(),
                )
                st.caption("The bars are DeWind's weights.")
        if found.curve["fit"].notna().any():
            left.caption(
                "The dotted curve is the Weber fit. A smaller Weber fraction is a sharper sense."
            )
    display.command(study.command("control", "comparison"))

else:
    thresholds = sidebar.threshold_controls(whole := state.study("whole"), presets=False)
    study = study if isinstance(study.stimuli, Fractions) else state.study("side-by-side")
    st.markdown(
        "The whole-number units of one layer are silenced, and a readout of the deepest layer "
        f"then compares **{plain(study.stimuli.label.lower())}**."
    )
    names = [layer.name for layer in study.chosen_layers]
    layer = state.choice(
        "Silence units in", "silence", names, names[max(0, len(names) - 2)], width=380
    )
    job = Ablation(study=study, layer=layer, picked_on=whole.stimuli, thresholds=thresholds)
    if jobs.follow_when_asked("behaviour", job.steps()):
        outcome = job.outcome()
        display.finding(outcome.finding)
        figure = null_histogram(
            100 * outcome.random,
            100 * outcome.silenced,
            "Right answers (%), with random units silenced in grey",
            "Whole-number units",
        )
        display.chart(figure, "ablation", outcome.table)
    display.command(
        study.command("control", "ablation", thresholds=thresholds, silence=layer, **against(whole))
    )
