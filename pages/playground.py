import streamlit as st

from numsense_core.charts.counting import matrix
from numsense_core.counting import findings, playground, tables
from numsense_core.counting.experiments import variety_trial
from numsense_core.counting.image_sets import COUNTS
from numsense_core.counting.recipe import Recipe
from numsense_core.counting.styles import STYLES
from numsense_core.counting.trial import Trial
from numsense_core.dashboard import counting_settings, counting_views, display, state
from numsense_core.dashboard.navigation import require_navigation

require_navigation()
view = state.view("play", ["Fool it", "What variety cures"])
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
else:
    trials = [variety_trial(each) for each in playground.siblings(recipe)]
    with st.container():
        counting_views.follow_training("counting", trials[-1])  # The others may be anyone's.
    if not (table := tables.variety(trials)).empty:
        display.finding(findings.variety_finding(table))
        titles = {"trained_on": "Trained on", "test_set": "Tested on", "accuracy": "Accuracy"}
        display.chart(matrix(table, titles), "variety", table)
        st.caption("A row for each mix tested so far. Add styles under *Trained on* for another.")
counting_views.closing(recipe)
