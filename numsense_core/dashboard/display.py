"""Findings, charts, tables and images, each with its downloads."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from numsense_core.results.pictures import Layout, draw
from numsense_core.stats.verdicts import FAILS, PASSES, PENDING, TOO_FEW
from numsense_core.stimuli.export import png
from numsense_core.text import as_csv, plain

_MARKS = {
    PASSES: ":green[:material/check_circle:]",
    FAILS: ":red[:material/cancel:]",
    TOO_FEW: ":gray[:material/help:]",
    PENDING: ":gray[:material/pending:]",
}


def finding(sentence: str) -> None:
    with st.container(border=True):
        st.markdown(f"##### {plain(sentence)}", anchors=False)


def verdict(word: str, sentence: str) -> None:
    """A finding under its mark, and "passes", "fails" or "too few to tell"."""
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"#### {_MARKS[word]} {word.capitalize()}", anchors=False)
        st.markdown(f"##### {plain(sentence)}", anchors=False)


def ladder(conclusion: str, rungs: pd.DataFrame, name: str = "") -> Any:
    """The conclusion, over a line for each rung. Returns the box that holds them."""
    with (box := st.container(border=True, gap="xsmall")):
        st.markdown(f"#### {plain(conclusion)}", anchors=False)
        for rung in rungs.itertuples():
            claim = f"{_MARKS[rung.verdict]} **{rung.claim}: {rung.verdict}.**"
            st.container(key=f"rung-{rung.rung}{name}").markdown(f"{claim} {plain(rung.finding)}")
    return box


def caption(text: str) -> None:
    st.caption(plain(text))


def warning(text: str) -> None:
    """Nothing, if the text is empty."""
    if text:
        st.warning(plain(text), icon=":material/warning:")


def notice(text: str) -> None:
    """A passing message, which the next page shows if this one is about to be left."""
    st.session_state["notice"] = plain(text)


def error(cause: object) -> None:
    st.error(plain(str(cause)), icon=":material/error:")


def download(label: str, name: str, content: Callable[[], str | bytes], **options: Any) -> None:
    """The content is made only when the button is pressed."""
    look: dict[str, Any] = {
        "type": "tertiary",
        "icon": ":material/download:",
        "key": f"download {name}",
    } | options
    st.download_button(label, content, name, on_click="ignore", **look)


def spec_of(figure: Any) -> dict:
    # Validating against Vega-Lite's schema would take longer than the rest of a redraw.
    return figure.to_dict(validate=False)


def chart(
    figure: Any, name: str, data: pd.DataFrame | None = None, caption: str = "", **options: Any
) -> Any:
    """An Altair chart or its ``spec_of``. Returns the selection, if the options ask for one."""
    spec = figure if isinstance(figure, dict) else spec_of(figure)

    def picture(kind: str) -> bytes:
        return draw([[("", spec)]], Layout(format=kind))

    files: dict[str, Any] = {kind: partial(picture, kind) for kind in ("svg", "pdf", "png")}
    with st.container(gap=None):
        shown = st.vega_lite_chart(spec=spec, width="stretch", **options)
        if caption:
            st.caption(plain(caption))
        _files(name, files if data is None else files | {"csv": partial(as_csv, data)})
    return shown


def table(shown: pd.DataFrame, name: str, data: pd.DataFrame | None = None, **options: Any) -> Any:
    """``data`` is what the download holds, if not the table as shown."""
    fits: dict[str, Any] = {"height": "content"} if len(shown) <= 20 else {}
    with st.container(gap=None):
        selection = st.dataframe(shown, hide_index=True, **fits | options)
        _files(name, {"csv": partial(as_csv, shown if data is None else data)})
    return selection


def _files(name: str, kinds: Mapping[str, Callable[[], str | bytes]]) -> None:
    with st.container(horizontal=True, horizontal_alignment="right"):
        for kind, content in kinds.items():
            download(f":gray[:small[↓ {kind.upper()}]]", f"{name}.{kind}", content, icon=None)


def grid(count: int, across: int = 2) -> list[Any]:
    """Places in rows of equal columns."""
    rows = (st.columns(min(across, count), gap="medium") for _ in range(0, count, across))
    return [place for row in rows for place in row][:count]


def picture(image: np.ndarray, text: str | None = None, width: Any = "stretch") -> None:
    # Enlarging by whole pixels keeps a small image crisp.
    zoom = max(1, 256 // max(image.shape))
    sharp = image.repeat(zoom, 0).repeat(zoom, 1)
    st.image(png(sharp), text and plain(text), width, output_format="PNG", alt=text or "A stimulus")


def gallery(
    images: Sequence[np.ndarray], captions: Sequence[str] | None = None, across: int = 5
) -> None:
    for start in range(0, len(images), across):
        for index, column in enumerate(
            st.columns(across, gap="xsmall", wrap=False)[: len(images) - start], start
        ):
            with column:
                picture(images[index], captions[index] if captions else None)


def command(line: str) -> None:
    if not line:
        return
    st.caption("To reproduce this from the command line:")
    st.code(line, "bash", wrap_lines=True)
