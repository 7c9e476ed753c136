import streamlit as st

from numsense_core.charts import controls, counting
from numsense_core.counting import findings, tables
from numsense_core.counting.experiments import SERIES, experiment_trial
from numsense_core.counting.figures import published_matrix
from numsense_core.counting.recipe import PAPER_IMAGES, PAPER_PAIRS
from numsense_core.dashboard import counting_settings, counting_views, display, state
from numsense_core.dashboard.navigation import require_navigation

TITLES = {
    "count": "1 to 4: size, shape, colour, outline",
    "edges": "5: edge maps",
    "compare": "6: which half has more",
}
LESSONS = {
    "count": (
        "It learns to count 1 to 6 white circles, whose total area says nothing of their number."
    ),
    "edges": (
        "It learns from the contours of all kinds of objects, with as many edge pixels for every "
        "count."
    ),
    "compare": "It learns to say which half holds more white circles, 1 to 8 a side.",
}

require_navigation()
with st.sidebar:
    task = state.choice("Experiments", "task", TITLES, widget=st.radio, also={"test": None})
    settings = counting_settings.learner_controls()
    if task == "compare":
        sizes = {PAPER_PAIRS: "200, as in the paper", PAPER_IMAGES: "4,800"}
        settings["images"] = state.choice("Training images", "pairs", sizes, widget=st.radio)
trial = experiment_trial(SERIES[task], **settings)
st.markdown(
    f"**{trial.recipe.learner.title}.** {LESSONS[task]} Then it is tested on images that differ "
    "in one way."
)

with st.container():
    counting_views.follow_training("counting", trial)
if not (table := tables.generalisation(trial)).empty:
    display.finding(findings.generalisation_finding(table))
    test = counting_views.generalisation(trial, table)
    images, answers = test.images(trial.recipe), trial.required_answers(test)["network"]
    counting_views.confusion(images, answers, f"{task}-{test.name}", published_matrix(trial, test))

    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**How it learnt**")
        counting_views.learning_curve(trial.recipe)
    with right:
        if task == "edges":
            st.markdown("**Edge pixels for each count** (the paper's Figure 10)")
            histograms = tables.edge_pixels(trial, test)
            display.chart(counting.edge_histograms(histograms), "edge-pixels", histograms)
        elif task == "compare":
            curve = tables.by_ratio(images, answers).assign(test_set=test.name)
            fitted = ", with the Weber fit dotted" if curve["fit"].notna().any() else ""
            st.markdown(f"**Accuracy against ratio**{fitted}")
            display.chart(controls.ratio_curves(curve, "test_set"), "by-ratio", curve)
counting_views.closing(trial.recipe, SERIES[task])
