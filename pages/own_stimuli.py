import streamlit as st

from numsense_core.charts import stimuli as charts
from numsense_core.dashboard import display, state, uploads
from numsense_core.dashboard.navigation import path, require_navigation
from numsense_core.stimuli.cues import cue_correlations, cue_finding
from numsense_core.stimuli.own.images import decode
from numsense_core.stimuli.own.imported import Imported
from numsense_core.stimuli.own.importing import keep_usable, likely_target
from numsense_core.stimuli.own.segment import overlay
from numsense_core.studies.study import Study
from numsense_core.text import plain, words

require_navigation()
st.markdown(
    "Upload PNG, JPEG, BMP or TIFF images, loose or zipped. Items on a plain background are "
    "counted and measured. To add labels, include a CSV, TSV or Excel table with a column of "
    "file names."
)
if (upload := uploads.stimuli()) is None:
    st.caption(
        "Up to 5,000 images of 25 million pixels each, and 1 GB in all. Nothing leaves this "
        "machine."
    )
    st.stop()
suggested_title, checked = upload

if checked.problems:
    listed = "\n".join(f"- {plain(str(problem))}" for problem in checked.problems[:200])
    st.container(height=260 if len(checked.problems) > 6 else "content").warning(
        listed, icon=":material/warning:"
    )
    if not st.checkbox("Go on without the files named above"):
        st.stop()
if (table := checked.usable()).empty:
    st.error("No image is left. Mend the problems and upload again.")
    st.stop()

with st.sidebar:
    title = st.text_input("Name", suggested_title, max_chars=60)
    columns = list(table.columns[1:])
    target = st.selectbox(
        "Target", columns, columns.index(likely_target(table, checked.labelled)), words
    )
    labelled = [name for name in checked.labelled if name != target]
    confounds = st.multiselect(
        "Confounds", [name for name in columns if name != target], labelled[:2], words
    )
    if st.button("Keep this set and study it", type="primary"):
        study = Study(
            stimuli=Imported(set=keep_usable(title, checked).id, target=target, confounds=confounds)
        )
        study.check()
        st.switch_page(
            path("number_sense"),
            query_params=state.describe(study)
            | {"network": state.params().get("network", "vgg16")},
        )

correlations = cue_correlations(table, target)
display.finding(cue_finding(correlations, target))
names = table["file"].tolist()
shown = st.multiselect(
    "What was found, ringed in pink", names, names[:: -(-len(names) // 5)], max_selections=10
)
display.gallery([overlay(decode(checked.images[name].read())) for name in shown], shown)
display.chart(charts.cues(correlations, target), "cues", correlations)
display.table(table, "measurements")
display.command("numsense measure FOLDER --csv")
