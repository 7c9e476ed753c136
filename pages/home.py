import streamlit as st

from numsense_core.dashboard import ladder_view, state, study_views
from numsense_core.dashboard.navigation import require_navigation
from numsense_core.networks.catalogue import upbringing

require_navigation()
study = state.usual_study("whole")
st.markdown(
    "You can tell two dots from five at a glance, without counting. Here a network that "
    f"{upbringing(study.network)} looks at dots, and each of its units is tested for the same gift."
)
study_views.samples(study)

(results,) = study_views.follow_studies([(study, state.thresholds())])
ladder_view.follow([results])
if results.measured:
    ladder_view.show(results)

WAYS_IN = {
    "tour": (
        "New to this?",
        "Try the task yourself, then see how a network is tested.",
        "Take the tour",
    ),
    "number_sense": (
        "Number neurons",
        "Move the thresholds and watch the answer change.",
        "Open the study",
    ),
    "fraction_sense": (
        "Fractions",
        "Is it the ratio that units see, or only its top?",
        "Test fractions",
    ),
    "illusions": ("Like people?", "See whether it miscounts as you do.", "Try an illusion"),
    "counting": ("Learning to count", "Train a network to count, and then fool it.", "Train one"),
}
for column, (page, (title, text, action)) in zip(
    st.columns(len(WAYS_IN), border=True), WAYS_IN.items(), strict=True
):
    with column:
        st.markdown(f"**{title}**\n\n{text}")
        state.link(page, action)
st.caption(
    "After Chuang, Hubbard & Austerweil (selective units in VGG16) and Wu, Zhang & Du (counting "
    "classifiers)."
)
