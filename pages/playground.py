import streamlit as st

from numsense_core.charts.counting import variety
from numsense_core.counting import findings, playground, tables
from numsense_core.counting.experiments import variety_trial
from numsense_core.counting.files import history_so_far
from numsense_core.counting.image_sets import COUNTS
from numsense_core.counting.recipe import Recipe
from numsense_core.counting.styles import STYLES
from numsense_core.counting.trial import Trial
from numsense_core.dashboard import (
    analysis_panel,
    counting_settings,
    counting_views,
    display,
    jobs,
    state,
)
from numsense_core.dashboard.navigation import require_navigation
from numsense_core.sweeps.over_training import OverTraining

require_navigation()
view = state.view("play", ["Fool it", "What variety cures", "Over training"])
with st.sidebar:
    style = counting_settings.style_controls() if view == "Fool it" else None
    why = "Each mix is a new classifier, trained once and kept."
    styles = state.choices("Trained on", "styles", STYLES.keys(), ["circles"], help=why)
    recipe = Recipe(styles=styles, **counting_settings.learner_controls())

if style:
    if counting_views.follow_training("counting", Trial(recipe=recipe)):
        with st.spinner("Testing on fresh images"):
            images, answers = playground.play(recipe, style)
        display.gallery(list(images.stack(range(6))), [str(n) for n in COUNTS], across=9)
        display.finding(findings.play_finding(recipe, images, answers))
        counting_views.confusion(images, answers, "playground")
elif view == "Over training":
    st.markdown(
        "The classifier is kept as it learns to count. Each epoch then takes the tests that VGG16 "
        "takes, in its dense layers too, and is tried on images unlike those that it learnt from."
    )
    job = OverTraining(recipe=recipe)
    if counting_views.may_start("counting", job, recipe) and jobs.follow(
        "counting", job, news=lambda: len(history_so_far(recipe))
    ):
        analysis_panel.show(job.result(), "over-training")
    elif jobs.was_asked_for(job):
        counting_views.learning_curve(recipe)
else:
    trials = [variety_trial(each) for each in playground.siblings(recipe)]
    with st.container():
        counting_views.follow_training("counting", trials[-1])  # The others may be anyone's.
    if not (table := tables.variety(trials)).empty:
        display.finding(findings.variety_finding(table))
        display.chart(variety(table), "variety", table)
        st.caption("A row for each mix tested so far. Add styles under *Trained on* for another.")
counting_views.closing(recipe)
