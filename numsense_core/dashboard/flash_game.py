"""The visitor's own turn: which half held more dots?"""

import math
import secrets
import time
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import streamlit as st

from numsense_core.counting.image_sets import ImageSet
from numsense_core.counting.styles import Style
from numsense_core.dashboard import display
from numsense_core.stimuli.export import data_url, png
from numsense_core.stimuli.pairs import SIDES
from numsense_core.stimuli.render import ink
from numsense_core.text import as_csv

TRIALS = 20
#: Seconds of blank before the dots, and of dots.
LEAD_SECONDS, FLASH_SECONDS = 0.6, 0.35
#: Ratios are pooled into these bands, since twenty trials are few.
BANDS = (1, 1.26, 1.6, 2.5, 8)


@dataclass
class Game:
    seed: int
    #: It tells apart two players of one name, and stays the same from round to round.
    code: str = field(default_factory=lambda: secrets.token_hex(3))
    started: bool = False
    answers: list[int] = field(default_factory=list)
    #: When the present trial, or the end, was first drawn.
    shown: float = math.inf

    def start(self) -> None:
        if not self.started or self._seen:
            self.seed, self.started, self.answers, self.shown = self.seed + 1, True, [], math.inf

    def answer(self, side: int) -> None:
        if self._seen:
            self.answers.append(side)
            self.shown = math.inf

    @property
    def _seen(self) -> bool:
        """A press that comes before the dots do is the second half of a double one."""
        return time.monotonic() - self.shown > LEAD_SECONDS


def play() -> pd.DataFrame:
    """Show the next trial, if any is left. Returns the ratio and outcome of those answered."""
    game = st.session_state.setdefault("game", Game(int(np.random.default_rng().integers(2**31))))
    images = ImageSet("compare", (Style(),), 56, 448, game.seed, "visitor")
    ratios = images.counts.max(axis=1) / images.counts.min(axis=1)
    # As many trials from each band, in a random order.
    bands = pd.Series(np.digitize(ratios, BANDS[1:-1]))
    order = bands.groupby(bands).head(TRIALS // (len(BANDS) - 1)).index
    trial = len(game.answers)

    playing = game.started and trial < len(order)
    _flash(images[order[trial]] if playing else None, trial)
    game.shown = min(game.shown, time.monotonic())
    with st.container(horizontal=True, vertical_alignment="center"):
        if playing:
            for side, key in enumerate(("Left", "Right")):
                st.button(key, on_click=game.answer, args=(side,), shortcut=key)
            st.caption(f"{trial + 1} of {len(order)}")
        else:
            st.button("Play again" if trial else "Start", type="primary", on_click=game.start)
    done = order[:trial]
    if trial and not playing:
        _offer(game, images, done)
    return pd.DataFrame(
        {"ratio": ratios[done], "accuracy": images.classes[done] == np.array(game.answers, int)}
    )


def _offer(game: Game, images: ImageSet, shown: pd.Index) -> None:
    """The round's trials, as a file that `numsense trials` reads."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Your name, if you like", max_chars=40, width=180).strip()
        player, answers = f"{name or 'player'}-{game.code}", list(game.answers)

        def table() -> str:
            from numsense_core.stimuli.measure import measure

            rows = []
            for index, answer in zip(shown, answers, strict=True):
                row: dict[str, object] = {"participant": player, "choice": SIDES[answer]}
                for side, group in zip(SIDES, images.scene(index).groups, strict=True):
                    found = measure(ink(group, images.side))
                    row |= {f"{side}_{n}": round(found[n]) for n in ("count", "total_area", "hull")}
                rows.append(row)
            return as_csv(pd.DataFrame(rows))

        display.download("Your trials (CSV)", f"trials-{game.code}-{game.seed % 1000}.csv", table)


def banded(trials: pd.DataFrame) -> pd.DataFrame:
    return trials.groupby(pd.cut(trials["ratio"], BANDS)).mean().dropna().reset_index(drop=True)


def _flash(image: np.ndarray | None, trial: int) -> None:
    """The browser does the timing, so the flash is as short on a slow connection."""
    dots = "" if image is None else f'<img alt="Dots" src="{data_url(png(image))}">'
    timing = f"{FLASH_SECONDS}s {LEAD_SECONDS}s"
    st.html(
        f"""<style>
        @keyframes flash{trial} {{ from, to {{ opacity: 1 }} }}
        .flash {{ width: min(100%, 340px); aspect-ratio: 1; background: #000; position: relative }}
        .flash::after {{ content: ""; position: absolute; inset: 0 50%; outline: .5px solid #666 }}
        .flash img {{ width: 100%; opacity: 0; animation: flash{trial} {timing} }}
        </style><div class="flash">{dots}</div>"""
    )
