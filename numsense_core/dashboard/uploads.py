"""Files that visitors bring. They arrive as bytes: no path that a visitor types is ever opened."""

import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import pandas as pd
import streamlit as st

from numsense_core.dashboard import analysis_panel, display
from numsense_core.errors import InputError
from numsense_core.results.result import Result
from numsense_core.stimuli.own.audit import Audit
from numsense_core.stimuli.own.columns import Problem
from numsense_core.stimuli.own.files import File, from_uploads
from numsense_core.stimuli.own.labels import find_table, read_labels
from numsense_core.stimuli.own.library import UNNAMED
from numsense_core.stimuli.own.survey import survey
from numsense_core.text import as_csv, counted, plain, problem_lines

MOST_LISTED = 200


def stimuli() -> tuple[str, Audit] | None:
    """A name for the uploaded set, and what was found in it."""
    left, right = st.columns(2)
    uploads = left.file_uploader("Images, a zip or a table", accept_multiple_files=True)
    uploads += right.file_uploader("Or a whole folder", accept_multiple_files="directory")
    if not uploads:
        st.session_state.pop("audit", None)
        return None
    ids = [upload.file_id for upload in uploads]
    bar = st.empty()  # Always there, so that what follows keeps its place and is not drawn twice.
    if st.session_state.get("audit", (None,))[0] != ids:
        files = from_uploads(File.holding(upload.name, upload.getvalue()) for upload in uploads)

        def progress(stage: str, done: float) -> None:
            bar.progress(done, stage)

        st.session_state["audit"] = ids, find_table(files), survey(files, progress)
        bar.empty()
    first = PurePosixPath(uploads[0].name)
    named = len(first.parts) > 1 or first.suffix.lower() == ".zip"
    title = PurePosixPath(first.parts[0]).stem if named else UNNAMED
    _, table, found = st.session_state["audit"]
    names, nameless = {}, read_labels(found.names, table).nameless
    with st.expander("Name the labels", expanded=not table) if nameless else st.empty():
        for place, (part, levels) in zip(
            display.grid(len(nameless), 4), nameless.items(), strict=True
        ):
            label = plain(f"{part} ({levels})")
            if typed := place.text_input(label, placeholder="Such as numerosity", max_chars=40):
                names[part] = typed
    checked = Audit.of(found, table, names)
    for sentence in checked.labels.reading:
        display.caption(sentence)
    return title, checked


def go_on_without(problems: Sequence[Problem]) -> bool:
    """List the problems, and say whether the visitor will do without those files."""
    listed = "\n".join(f"- {plain(line)}" for line in problem_lines(problems, MOST_LISTED))
    st.markdown(f"**{counted(len(problems), 'problem')}**")
    with st.container(height=260 if len(problems) > 6 else "content"):
        st.warning(listed, icon=":material/warning:")
    display.download("Every problem (CSV)", "problems.csv", lambda: as_csv(pd.DataFrame(problems)))
    return st.checkbox("Go on without the files that have a problem")


def saved_file() -> None:
    """Add a saved study or classifier to the library, or show a saved result."""
    upload = st.file_uploader("Open a saved study, result or classifier")
    if upload is None or st.session_state.get("opened") == upload.file_id:
        return
    from numsense_core.exchange.opening import open_file

    with tempfile.TemporaryDirectory() as folder, st.spinner("Checking the file"):
        (path := Path(folder, "The upload")).write_bytes(upload.getbuffer())
        try:
            opened = open_file(path)
        except InputError as error:
            display.error(error)
            return
    if isinstance(opened, Result):
        st.markdown(f"**{plain(opened.title)}**")
        analysis_panel.show(opened, "opened")
        return
    st.session_state["opened"] = upload.file_id
    st.success(f"Added {plain(opened.label)}.")
