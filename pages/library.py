from pathlib import Path

import streamlit as st

from numsense_core.counting import shelf
from numsense_core.dashboard import jobs, state, uploads
from numsense_core.dashboard.navigation import in_classroom, require_navigation
from numsense_core.runtime.store import GB, store
from numsense_core.stimuli.catalogue import FRACTION_FORMATS
from numsense_core.stimuli.own.importing import likely_target
from numsense_core.stimuli.own.library import kept_sets
from numsense_core.studies.saved import saved_studies
from numsense_core.text import plain


def entry(title: str, file: Path, page: str, settings: state.Params) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        state.link(page, plain(title), settings=settings)
        st.caption(f"{file.stat().st_size / 1e6:,.1f} MB")
        if not in_classroom():
            with st.popover("Delete", type="tertiary"):
                st.button("Delete it for good", key=str(file), on_click=file.unlink, args=(True,))


require_navigation()
left, right = st.columns([3, 2], gap="large")
with left:
    st.subheader("Kept until you delete it", anchor=False)
    if not in_classroom():
        uploads.saved_file()
    sets, studies = ([], []) if in_classroom() else (kept_sets(), saved_studies())
    for saved in studies:
        page = (
            "fraction_sense"
            if saved.settings["stimuli"]["name"] in FRACTION_FORMATS
            else "number_sense"
        )
        entry(f"Saved study: {saved.title}", saved.path, page, uploads.settings_of(saved))
    for kept in sets:
        settings = {
            "stimuli": "own",
            "set": kept.id,
            "target": likely_target(kept.table, kept.labelled),
        }
        entry(f"Stimuli: {kept.title}", kept.path, "stimuli", settings)
    for classifier in (classifiers := shelf.classifiers()):
        entry(
            classifier.recipe.label,
            classifier.path,
            "number_sense",
            {"network": classifier.path.stem},
        )
    if not (studies or sets or classifiers):
        st.caption(
            "Nothing yet. Imported stimuli, trained classifiers and saved studies will be listed "
            "here."
        )

with right:
    st.subheader("Cached results", anchor=False)
    gauge = st.container()
    if not in_classroom():
        st.button(
            "Clear the cache",
            icon=":material/delete:",
            on_click=store().clear,
            help="Results are computed again when wanted.",
        )
        st.number_input(
            "Limit, in GB",
            1.0,
            None,
            store().limit / GB,
            1.0,
            key="limit",
            on_change=lambda: store().set_limit(st.session_state["limit"]),
        )
    size, limit = store().size, store().limit
    gauge.progress(
        min(1.0, size / limit),
        f"{size / GB:.2f} GB of {limit / GB:g} GB. Past the limit, the results used least "
        "recently go.",
    )
    st.subheader("Jobs", anchor=False)
    for ticket in (tickets := jobs.board().tickets()):
        st.markdown(
            plain(
                f"{ticket.job.title}: {ticket.progress if ticket.state == 'running' else 'queued'}"
            )
        )
    if not tickets:
        st.caption("None is running.")
