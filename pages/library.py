import streamlit as st

from numsense_core.dashboard import display, jobs, library_views, state, uploads
from numsense_core.dashboard.navigation import require_navigation
from numsense_core.dashboard.site import in_classroom
from numsense_core.runtime import library
from numsense_core.runtime.store import GB, LARGEST_LIMIT, SMALLEST_LIMIT, store
from numsense_core.text import plain

require_navigation()
left, right = st.columns([3, 2], gap="large")
with left:
    st.subheader("Kept until you delete it", anchor=False)
    if not in_classroom():
        display.caption(f"These files are in {library.root()}.")
        uploads.saved_file()
    library_views.contents()
    if not in_classroom():
        library_views.bin_contents()

with right:
    st.subheader("Cached results", anchor=False)
    size, limit, tickets = store().size, store().limit, jobs.queue().tickets()
    st.progress(
        min(1.0, size / limit),
        f"{size / GB:.2f} GB of {limit / GB:g} GB. Past the limit, the results used least "
        "recently go.",
    )
    if not in_classroom():
        if st.button("Clear the cache", icon=":material/delete:"):
            library_views.confirm(
                f"Delete {size / GB:.2f} GB of cached results? They are computed again when they "
                "are wanted, and everything in the library stays."
                + " The running job will repeat what it had finished."
                * bool(tickets),
                "Clear it",
                store().clear,
            )
        state.showing(
            st.number_input,
            "Limit, in GB",
            "limit",
            limit / GB,
            lambda new: library_views.attempt(lambda: store().set_limit(new)),
            min_value=SMALLEST_LIMIT / GB,
            max_value=LARGEST_LIMIT / GB,
            step=1.0,
            format="%g",
        )
    st.subheader("Jobs", anchor=False)
    for ticket in tickets:
        status = ticket.progress if ticket.state == "running" else "queued"
        st.markdown(plain(f"{ticket.job.title}: {status}"))
    if not tickets:
        st.caption("None is running.")
