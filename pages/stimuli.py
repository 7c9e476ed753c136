import streamlit as st

from numsense_core.charts import stimuli as charts
from numsense_core.dashboard import display, export_view, sidebar, state, study_views
from numsense_core.dashboard.navigation import require_navigation
from numsense_core.stimuli.cues import cue_correlations, cue_finding
from numsense_core.stimuli.measure import DEFINITIONS
from numsense_core.stimuli.own.columns import count_warning
from numsense_core.stimuli.own.imported import Imported
from numsense_core.stimuli.presenting import as_zip
from numsense_core.text import words

PER_PAGE = 32

require_navigation()
study = sidebar.study_controls(to_run=False)
stimuli, target = study.draw(), study.stimuli.roles.target
study_views.samples(study)

correlations = cue_correlations(stimuli.measured, target)
display.finding(cue_finding(stimuli.measured, target))
if isinstance(study.stimuli, Imported):
    display.warning(count_warning(stimuli.measured))
with st.container(horizontal=True, vertical_alignment="center"):
    page = "fraction_sense" if study.roles.is_fraction else "number_sense"
    state.link(
        page, f"Test the network on these {len(stimuli):,} images", formats=study.stimuli.name
    )
    display.download("Images and labels", "stimuli.zip", lambda: as_zip(stimuli))

view = state.view(
    "stimuli_view", ["Cues", "Stimulus space", "Gallery", "Labels", "For an experiment"]
)
if view == "Cues":
    display.chart(charts.cues(correlations, target), "cues", correlations)
    st.caption(
        "Size is item area × total area. Spacing is field area² ÷ number, where the field is the "
        "unseen circle that items are placed in. A ratio is numerator ÷ denominator. "
        + " ".join(
            f"**{words(name).capitalize()}**: {text.lower()}." for name, text in DEFINITIONS.items()
        )
    )
elif view == "Stimulus space":
    features = {name: words(name).capitalize() for name in stimuli.measured.select_dtypes("number")}
    left, right = st.columns(2)
    x = state.choice(
        "Across",
        "x",
        features,
        "denominator" if "denominator" in features else "total_area",
        left.selectbox,
    )
    y = state.choice(
        "Up", "y", features, "numerator" if "numerator" in features else "hull", right.selectbox
    )
    display.chart(charts.space(stimuli.measured, x, y, target), "stimulus-space", stimuli.measured)
elif view == "Gallery":
    starts = {
        n: f"{n + 1} to {min(n + PER_PAGE, len(stimuli))}" for n in range(0, len(stimuli), PER_PAGE)
    }
    start = state.choice("Images", "gallery", starts, width=200)
    shown = range(start, min(start + PER_PAGE, len(stimuli)))
    display.gallery(
        [stimuli[i] for i in shown], [study_views.name_of(study, i) for i in shown], across=8
    )
elif view == "For an experiment":
    export_view.show(study)
    st.stop()
else:
    display.table(stimuli.measured, "labels")
display.command(
    study.replace(layers=(), permutations=3000, relu=True, cues=()).command(
        "stimuli", out="stimuli"
    )
)
