import streamlit as st

from numsense_core.analyses.selectivity.result import StudyResult
from numsense_core.analyses.selectivity.wording import fraction_caveat
from numsense_core.dashboard import (
    display,
    fraction_views,
    ladder_view,
    looks,
    sidebar,
    state,
    study_views,
)
from numsense_core.dashboard.criterion_controls import criterion_controls
from numsense_core.dashboard.navigation import require_navigation
from numsense_core.stimuli.catalogue import DESIGNS, FRACTION_FORMATS
from numsense_core.text import plain

VIEWS = [
    "By layer",
    "Ratio test",
    "Sensitivities",
    "Target against confounds",
    "Dissociability",
    "Table",
]

require_navigation()
with st.sidebar:
    titles = {name: DESIGNS[name].title for name in FRACTION_FORMATS}
    carried = [name for name in titles if name == state.params().get("stimuli")]
    formats = state.choices("Formats to compare", "formats", titles, carried or ["side-by-side"])
narrow = len(formats) > 1
for_samples, for_looks = study_views.stage(with_samples=not narrow)
if not state.params().get("saved"):
    with for_looks:
        looks.formats(formats, FRACTION_FORMATS)
with st.sidebar:
    first = sidebar.network_and_settings(*formats, for_looks=for_looks)
if not narrow:
    with for_samples:
        study_views.samples(first)
studies = [first, *map(state.study, formats[1:])]
for study in studies[1:]:
    study.check()
criterion = criterion_controls(studies, without="ratio", presets=True)
with st.sidebar:
    st.caption("These thresholds are for the paper's test. The *Ratio test* view has its own.")
    reference = (
        [state.study("whole")] if state.switch("Whole numbers for reference", "reference") else []
    )

wanted = [(study, criterion) for study in studies]
wanted += [(study, state.thresholds()) for study in reference] + study_views.pinned()
found = study_views.follow_studies(wanted)
ladder_view.follow(found[: len(formats)])
shown: dict[str, StudyResult] = {}
blind = {}
for column, name, current in zip(display.grid(len(formats)), formats, found, strict=False):
    with column:
        if narrow:
            st.markdown(f"**{plain(current.study.label)}**")
            study_views.samples(current.study)
        if results := study_views.or_previous(current, name, beside=found[: len(formats)]):
            blind[name] = ladder_view.show(shown.setdefault(name, results), name)

if shown:
    view = state.view("view", VIEWS)
    # A format with many images has only the deepest layers, which the others have too.
    fewest = min(shown.values(), key=lambda results: len(results.layers))
    layer = sidebar.layer_control(fewest.study) if view in VIEWS[3:5] else ""
    top = max(results.table["proportion"].max() for results in shown.values())
    ratio_settings = fraction_views.ratio_settings(fewest) if view == "Ratio test" else None
    if view == "By layer":
        study_views.denominator_control()
    for column, name in zip(display.grid(len(formats)), formats, strict=True):
        if (results := shown.get(name)) is None:
            continue
        with column:
            if ratio_settings:
                fraction_views.ratio_test(results, name, *ratio_settings)
                continue
            study_views.explain_if_empty(results)
            if view == "By layer":
                display.caption(fraction_caveat(results))
                study_views.by_layer(results, found[len(formats) :], blind[name], f"-{name}", top)
            elif view == "Sensitivities":
                study_views.histograms(results, f"-{name}", across=1 if narrow else 2)
            elif view == "Target against confounds":
                study_views.against_confounds(results, layer, f"-{name}")
            elif view == "Dissociability":
                fraction_views.dissociable(results, layer, name, narrow=narrow)
            else:
                study_views.tables(results, f"-{name}", narrow=narrow)
            study_views.footer(results, found[len(formats) :], f"-{name}")
