import streamlit as st

from numsense_core.charts import neurons as charts
from numsense_core.dashboard import display, jobs, sidebar
from numsense_core.dashboard.navigation import require_navigation
from numsense_core.neurons.population import SCALES, population, population_jobs
from numsense_core.stimuli.nasr import Nasr

require_navigation()
study = sidebar.study_controls()
by_anova = isinstance(study.stimuli, Nasr)
thresholds = None if by_anova else sidebar.threshold_controls(study, presets=False)
with st.sidebar:
    layer = sidebar.layer_control(study)
st.markdown(
    "Selective units are grouped by what they prefer in one set of images, and each group's curve "
    "is drawn from another. "
    + (
        "Here units are picked as Nasr and colleagues did: a two-way ANOVA finds an effect of "
        "number, and none of set or of their interaction, at p = .01."
        if by_anova
        else "To compare with the literature, choose the stimuli *1 to 30 in three sets*."
    )
)

if jobs.follow_when_asked("population", population_jobs(study, layer)):
    found = population(study, layer, thresholds)
    display.finding(found.finding)
    if not found.curves.empty:
        scales = SCALES if found.curves["level"].min() > 0 else ["linear"]
        for column, scale in zip(st.columns(2), scales, strict=False):
            with column:
                display.chart(
                    charts.population_curves(found.curves, found.target, scale),
                    f"curves-{scale}",
                    found.curves,
                )
        left, right = st.columns(2)
        with left:
            display.chart(
                charts.preferences(found.preferences, found.target),
                "preferences",
                found.preferences,
            )
        with right:
            if not found.fits.empty:
                display.chart(charts.widths(found.fits, found.target), "widths", found.fits)
        st.caption(
            "Click a preference in a legend to see it alone. Dashed lines are Gaussian fits. "
            "Under the Weber–Fechner law, curves are symmetric on the log axis, and their widths "
            "grow with preference on the linear axis alone."
        )
display.command(
    study.replace(layers=(layer,)).command("control", "population", thresholds=thresholds)
)
