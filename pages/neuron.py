import streamlit as st

from numsense_core.analyses.selectivity.analysis import Selectivity
from numsense_core.dashboard import display, sidebar, state, study_views, unit_finder, unit_views
from numsense_core.dashboard.criterion_controls import criterion_controls
from numsense_core.dashboard.navigation import require_navigation
from numsense_core.neurons.browsing import ranked

VIEWS = {
    "Tuning": unit_views.tuning,
    "What drives it": unit_views.drivers,
    "Does it hold up?": unit_views.holding_up,
    "Probe": unit_views.probe,
}

require_navigation()
study = sidebar.study_controls()
criterion = criterion_controls([study])
with st.sidebar:
    layer = unit_finder.layer_control(study)

measured = study if layer in study.chosen_layers else study.only(layer.name)
results = Selectivity(study=study.only(layer.name), criterion=criterion).so_far()
if not results.measured:
    study_views.follow_studies([(measured, criterion)])
    study_views.samples(study)
    st.stop()

selective = ranked(results, layer.name)
unit = unit_finder.address_bar(study, results, layer, selective)
if profile := unit_views.profile_of(study, unit, criterion, "unit"):
    display.finding(profile.verdict)
    view = state.view("unit_view", [*VIEWS, unit_finder.BROWSING])
    if view in VIEWS:
        VIEWS[view](profile)
    else:
        unit_finder.browser(results, layer, selective)
    if view == "Tuning":
        plain_study = study.replace(layers=(), permutations=3000, cues=())
        display.command(plain_study.command("unit", str(unit), csv="true"))
