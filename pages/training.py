import streamlit as st

from numsense_core.counting.files import history_so_far
from numsense_core.counting.recipe import Recipe
from numsense_core.counting.styles import STYLES
from numsense_core.dashboard import analysis_panel, counting_settings, counting_views, jobs, state
from numsense_core.dashboard.navigation import require_navigation
from numsense_core.sweeps.over_training import OverTraining

require_navigation()
with st.sidebar:
    styles = state.choices("Trained on", "styles", STYLES.keys(), ["circles"])
    recipe = Recipe(styles=styles, **counting_settings.learner_controls())
st.markdown(
    "The classifier is kept as it learns to count. Each epoch then takes the tests that VGG16 "
    "takes, in its dense layers too, and is tried on images unlike those that it learnt from."
)

job = OverTraining(recipe=recipe)
if counting_views.may_start("training", job, recipe) and jobs.follow(
    "training", job, news=lambda: len(history_so_far(recipe))
):
    analysis_panel.show(job.result(), "over-training")
elif jobs.was_asked_for(job):
    counting_views.learning_curve(recipe)
