"""The views that take people's data: their choices, and their brains."""

import streamlit as st

from numsense_core.analyses.people.similarity import Similarity
from numsense_core.analyses.people.trials import PeoplesChoices
from numsense_core.dashboard import analysis_panel, attachments, display, jobs, sidebar, state
from numsense_core.dashboard.site import in_classroom
from numsense_core.errors import InputError
from numsense_core.people.attached import Attached
from numsense_core.people.conditions import Conditions
from numsense_core.people.simulated import simulated_trials
from numsense_core.people.trial_columns import COLUMNS
from numsense_core.people.trials import likely_columns
from numsense_core.spec import digest
from numsense_core.text import as_csv, words

_NO_UPLOADS = "Uploads are off in a classroom. The teacher can load files with `numsense trials`."


def choices() -> None:
    study = sidebar.network_alone()
    st.markdown(_NO_UPLOADS if in_classroom() else PeoplesChoices().introduction)
    people = attachments.uploaded("Tables of trials, or a zip of them and their images", "trials")
    try:
        if people:
            analysis = PeoplesChoices(study=study, people=people, **_mapping(people))
        else:
            analysis = PeoplesChoices(study=study)
            with st.container(horizontal=True, vertical_alignment="center"):
                st.badge("Simulated people", icon=":material/casino:", color="orange")
                display.download(
                    "Their trials, as an example",
                    "simulated-trials.csv",
                    lambda: as_csv(simulated_trials()),
                )
        alone = analysis.replace(people_only=True)
        alone.check()
    except InputError as error:
        display.error(error)
        return
    try:
        analysis.check()
    except InputError as error:
        display.warning(f"The network cannot do these trials. {error}")
        analysis_panel.show(alone.result(), analysis.name)
        return
    with st.container():
        is_done = jobs.follow_when_asked("people", analysis.job)
    analysis_panel.show((analysis if is_done else alone).result(), analysis.name)


def _mapping(people: Attached) -> dict[str, object]:
    """A list for each of our columns, set to the table's likeliest. Only changes are passed on."""
    header, likely = likely_columns(people)
    usual = {ours: suited[0] if len(suited) == 1 else None for ours, suited in likely.items()}
    is_clear = (
        usual["left_count"] and usual["right_count"] and (usual["choice"] or usual["correct"])
    )
    chosen, table = {}, digest(header)
    with st.expander("Which column is which", expanded=not is_clear):
        for place, ours in zip(display.grid(len(COLUMNS), 4), COLUMNS, strict=True):
            index = header.index(theirs) if (theirs := usual[ours]) else None
            picked = place.selectbox(
                words(ours).capitalize(),
                ["", *header],
                0 if index is None else index + 1,
                lambda name: name or "None",
                key=f"column {ours} {table}",
                persist_state="session",
            )
            if picked != (theirs or "") or len(likely[ours]) > 1:
                chosen[ours] = picked
        keys = st.text_input(
            "The answers for left and right",
            placeholder="Such as f,j",
            width=260,
            key=f"answers {table}",
            persist_state="session",
        )
    return {"columns": chosen, "answers": keys}


def brains() -> None:
    study = sidebar.study_controls(Similarity.designs())
    st.markdown(Similarity().introduction)
    left, right = st.columns(2, gap="medium")
    with left:
        people = attachments.uploaded("People's matrices", "matrices")
    with right:
        labels = {name: words(name) for name in study.labelling.labels if name != "file"}
        usual = list(Similarity(study=study).labels)
        why = "They are sorted by the first, and within that by the next."
        names = state.choices("Labels that make a condition", "conditions", labels, usual, help=why)
        with st.expander("Order of the conditions, and regions"):
            assumed = Conditions.of(study.labelling.labels, names).table
            display.caption("This order is assumed. To give another, download it and rearrange it.")
            display.table(assumed, "conditions", height=220)
            order = attachments.uploaded("Your order", "order")
            regions = st.text_input(
                "Names of the regions",
                placeholder="Such as V1,IPS",
                key="regions",
                persist_state="session",
            )
    given = {"conditions": names * (names != usual), "regions": regions, "order": order}
    try:
        (analysis := Similarity(study=study, people=people, **given)).check()
    except InputError as error:
        display.error(error)
        return
    analysis_panel.run(analysis)
