"""The visitor's own turn: which half held more dots?"""

import numpy as np
import pandas as pd
import streamlit as st

from numsense_core.counting.image_sets import ImageSet
from numsense_core.counting.styles import Style
from numsense_core.stimuli.export import data_url, png

TRIALS = 20
FLASH_SECONDS = 0.35
#: Ratios are pooled into these bands, since twenty trials are few.
BANDS = (1, 1.26, 1.6, 2.5, 8)


def play() -> pd.DataFrame:
    """Show the next trial, if any is left. Returns the ratio and outcome of those answered."""
    game = st.session_state.setdefault(
        "game", {"seed": int(np.random.default_rng().integers(2**31)), "answers": None}
    )
    images = ImageSet("compare", (Style(),), 56, 448, game["seed"], "visitor")
    ratios = images.counts.max(axis=1) / images.counts.min(axis=1)
    # As many trials from each band, in a random order.
    bands = pd.Series(np.digitize(ratios, BANDS[1:-1]))
    order = bands.groupby(bands).head(TRIALS // (len(BANDS) - 1)).index
    answers = game["answers"] or []

    playing = game["answers"] is not None and len(answers) < len(order)
    _flash(images[order[len(answers)]] if playing else None, len(answers))
    with st.container(horizontal=True, vertical_alignment="center"):
        if playing:
            for side, key in enumerate(("Left", "Right")):
                st.button(key, on_click=game["answers"].append, args=(side,), shortcut=key)
            st.caption(f"{len(answers) + 1} of {len(order)}")
        else:
            fresh = {"seed": game["seed"] + 1, "answers": []}
            st.button(
                "Play again" if answers else "Start",
                type="primary",
                on_click=game.update,
                args=(fresh,),
            )
    done = order[: len(answers)]
    return pd.DataFrame(
        {"ratio": ratios[done], "accuracy": images.classes[done] == np.array(answers, int)}
    )


def banded(trials: pd.DataFrame) -> pd.DataFrame:
    return trials.groupby(pd.cut(trials["ratio"], BANDS)).mean().dropna().reset_index(drop=True)


def _flash(image: np.ndarray | None, trial: int) -> None:
    """The browser does the timing, so the flash is as short on a slow connection."""
    dots = "" if image is None else f'<img alt="Dots" src="{data_url(png(image))}">'
    st.html(
        f"""<style>
        @keyframes flash{trial} {{ from, to {{ opacity: 1 }} }}
        .flash {{ width: min(100%, 340px); aspect-ratio: 1; background: #000; position: relative }}
        .flash::after {{ content: ""; position: absolute; inset: 0 50%; outline: .5px solid #666 }}
        .flash img {{ width: 100%; opacity: 0; animation: flash{trial} {FLASH_SECONDS}s .6s }}
        </style><div class="flash">{dots}</div>"""
    )
