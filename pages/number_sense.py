from numsense_core.dashboard import ladder_view, sidebar, state, study_views
from numsense_core.dashboard.criterion_controls import criterion_controls
from numsense_core.dashboard.navigation import require_navigation
from numsense_core.stimuli.catalogue import plain_designs

require_navigation()
for_samples, for_looks = study_views.stage()
study = sidebar.study_controls(plain_designs(fractions=False), for_looks=for_looks)
with for_samples:
    study_views.samples(study)
criterion = criterion_controls([study], presets=True)

current, *pinned = study_views.follow_studies([(study, criterion), *study_views.pinned()])
ladder_view.follow([current])

if results := study_views.or_previous(current, "number sense"):
    blind = ladder_view.show(results)
    study_views.explain_if_empty(results)
    view = state.view("view", ["By layer", "Sensitivities", "Target against confounds", "Table"])
    if view == "By layer":
        study_views.by_layer(results, pinned, blind)
        study_views.denominator_control()
    elif view == "Sensitivities":
        study_views.histograms(results)
    elif view == "Target against confounds":
        study_views.against_confounds(results, sidebar.layer_control(results.study))
    else:
        study_views.tables(results)
    study_views.footer(results, pinned)
