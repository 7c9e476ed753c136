import streamlit as st

from numsense_core.charts import stimuli as charts
from numsense_core.dashboard import display, state, uploads
from numsense_core.dashboard.navigation import require_navigation
from numsense_core.dashboard.site import page_path
from numsense_core.errors import NumsenseError
from numsense_core.stimuli.cues import cue_correlations, cue_finding
from numsense_core.stimuli.own.columns import fractions_on_offer, likely_confounds, with_fraction
from numsense_core.stimuli.own.imported import Imported
from numsense_core.stimuli.own.importing import keep_usable
from numsense_core.text import words


def settings_for(design: Imported) -> state.Params:
    network = state.params().get("network", "vgg16")
    return {"stimuli": design.name, "network": network, **design.options()}


require_navigation()
st.markdown(
    "Upload PNG, JPEG, BMP or TIFF images, loose or zipped. Items on a plain background are "
    "counted and measured. Labels can be in the names of the files or folders, or in a CSV, "
    "TSV or Excel table."
)
if (upload := uploads.stimuli()) is None:
    st.caption(
        "Up to 5,000 images of 25 million pixels each, and 1 GB in all. Nothing leaves this "
        "machine."
    )
    st.stop()
suggested_title, checked = upload

with st.container(horizontal=True):
    title = st.text_input("Name", suggested_title, max_chars=60).strip() or suggested_title
    columns = list(checked.table.columns[1:]) or [checked.likely_target]
    offered = [*columns, *fractions_on_offer(checked.table)]
    target = st.selectbox("Target", offered, columns.index(checked.likely_target), words)
    others = [name for name in columns if name != target]
    confounds = st.multiselect(
        "Confounds", others, likely_confounds(checked.labelled, target), words
    )

roles = Imported(confounds=confounds, **{"fraction" if "/" in target else "target": target})
try:
    checked, target = checked.for_features(roles), roles.roles.target
except NumsenseError as error:
    display.error(error)
    st.stop()
if checked.problems and not uploads.go_on_without(checked.problems):
    st.stop()
if (table := with_fraction(checked.usable(), roles.fraction)).empty:
    st.error("No image is left. Mend the problems and upload again.")
    st.stop()

if st.button("Keep this set and study it", type="primary"):
    try:
        design = keep_usable(
            title,
            checked,
            roles,
            check=lambda design: state.study(given=settings_for(design)).check(),
        )
    except NumsenseError as error:
        display.error(f"The set was not kept. {error}")
    else:
        if design.kept.title != title:
            display.notice(f"These images were in the library already, as '{design.kept.title}'.")
        st.switch_page(page_path("number_sense"), query_params=settings_for(design))

display.finding(cue_finding(table, target))
for warning in checked.warnings():
    display.warning(warning)
names = table["file"].tolist()
shown = st.multiselect("What was counted", names, names[:: -(-len(names) // 5)], max_selections=10)
display.gallery([checked.found.overlay(name) for name in shown], shown)
correlations = cue_correlations(table, target)
display.chart(charts.cues(correlations, target), "cues", correlations)
display.table(table, "measurements")
display.command("numsense measure FOLDER --csv")
