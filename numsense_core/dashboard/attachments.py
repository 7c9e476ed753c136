"""Uploaders for people's data. The files stay in the visitor's session, and are never stored."""

from functools import cache, partial

import streamlit as st

from numsense_core.dashboard.site import in_classroom
from numsense_core.people.attached import NOTHING, Attached
from numsense_core.stimuli.own.files import File


def uploaded(label: str, key: str) -> Attached:
    """The same object while the files stay the same, so that they are read only once.

    Streamlit empties an uploader that is not drawn, so the files are remembered beside it.
    """
    if in_classroom():
        return NOTHING
    kept, widget = f"attached {key}", f"uploader {key}"

    def changed() -> None:
        files = [File.holding(each.name, each.getvalue()) for each in st.session_state[widget]]
        # Unpacking can fail, and a callback's error would not be shown as a message.
        st.session_state[kept] = cache(partial(Attached.uploaded, files)) if files else None

    shown = st.file_uploader(label, accept_multiple_files=True, key=widget, on_change=changed)
    if (held := st.session_state.get(kept)) and not shown:
        st.button(
            "Stop using the files that were uploaded before",
            key=f"forget {key}",
            type="tertiary",
            icon=":material/close:",
            on_click=st.session_state.pop,
            args=(kept, None),
        )
    return held() if held else NOTHING
