"""Left and right arrays for a comparison task, with the simple cues right as often as wrong."""

import re
from fractions import Fraction
from itertools import product
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from numsense_core.roles import Roles
from numsense_core.spec import Listed, Slider, split_list
from numsense_core.stimuli.colours import Colour
from numsense_core.stimuli.drawn import Drawn, Levels, Repeats, Row
from numsense_core.stimuli.hulls import hull_of
from numsense_core.stimuli.placement import PackingError
from numsense_core.stimuli.scene import Scene
from numsense_core.stimuli.shapes import SHAPES, Shape
from numsense_core.stimuli.whole import (
    FIELD_RADIUS,
    MOST_ITEMS,
    BlackAndWhite,
    SizeSpread,
    WholeNumbers,
)

SIDES = ("left", "right")
CONGRUENCE = {"congruent": 1, "incongruent": -1}
WIDEST_RATIO = 4
#: The ink of an array, as a share of the whole field, before its condition moves it.
INK = 0.04
MOST_TRIES = 100


def _read_ratios(typed: Any) -> list[Fraction]:
    """1:2, 2/1, 0.5 and 2 are all the larger number over the smaller: 2."""
    ratios = []
    if isinstance(typed, str):
        typed = split_list(re.sub(r"\s*([:/])\s*", r"\1", typed))
    for text in map(str, typed):
        try:
            ratio = Fraction(text[:24].replace(":", "/"))
            ratios.append(max(ratio, 1 / ratio))
        except (ValueError, ZeroDivisionError):
            raise ValueError(f"'{text}' is not a ratio. Type it as 3:4, 3/4 or 0.75") from None
        if not 1 < ratios[-1] <= WIDEST_RATIO:
            raise ValueError(f"{text} must be unequal, and at most 1:{WIDEST_RATIO}")
    return ratios


class Pairs(Drawn):
    """Left and right arrays at chosen ratios, for people to compare.

    The array with more items has more ink in half of the pairs, a larger hull in half, and is on
    the left in half, in every combination. Images 2k and 2k + 1 are a pair's left and right.
    """

    name = "pairs"
    title = "Pairs to compare"
    packing_advice = "Use fewer items, a smaller dot scale, or ratios nearer to 1."

    ratios: Annotated[
        tuple[Fraction, ...],
        BeforeValidator(_read_ratios),
        Levels,
        Field(min_length=1, description="Ratios of the two numbers, such as 1:2,3:4"),
    ] = (Fraction(6, 5), Fraction(4, 3), Fraction(3, 2), Fraction(2))
    between: Annotated[
        tuple[Annotated[int, Field(ge=4)], Annotated[int, Field(le=MOST_ITEMS)]],
        Listed,
        Field(description="The fewest and the most items, such as 8,32"),
    ] = (8, 32)
    repeats: Repeats = 3
    dot_scale: Annotated[
        float, Slider(0.4, 3.0, 0.1), Field(ge=0.4, le=3, description="Multiplies every radius")
    ] = 1.0
    shape: Annotated[Shape, Field(description=f"One of {', '.join(SHAPES)}")] = "circle"
    colour: Annotated[Colour, Field(title="Items", description="Item colour")] = "#ffffff"
    size_spread: SizeSpread = 0.0
    black_and_white: BlackAndWhite = False

    @property
    def roles(self) -> Roles:
        return Roles("numerosity", (), ())

    def as_dots(self) -> WholeNumbers:
        look = {name: value for name, value in self if name in WholeNumbers.model_fields}
        return WholeNumbers(numerosities=self.between, **look | {"repeats": 1})

    def axes(self) -> dict[str, tuple[Any, ...]]:
        cues = dict.fromkeys(["area_cue", "hull_cue"], tuple(CONGRUENCE))
        return {"ratio": self.ratios, **cues, "larger": SIDES, "side": SIDES}

    def labels(self) -> pd.DataFrame:
        files, rows = super().labels()["file"], []
        pairs = product(self.ratios, CONGRUENCE, CONGRUENCE, SIDES, range(self.repeats))
        for pair, (ratio, area, hull, larger, repeat) in enumerate(pairs):
            counts = self._counts(ratio)
            fewer, more = counts[(2 * repeat + 1) * len(counts) // (2 * self.repeats)]
            rows += [
                (more if side == larger else fewer, float(ratio), area, hull, larger, side, pair)
                for side in SIDES
            ]
        labels = pd.DataFrame(rows, columns=["numerosity", *self.axes(), "pair"])
        return pd.concat([files, labels], axis=1)

    def stream(self, index: int, row: Row) -> list[int]:
        return [self.seed, index // 2, 4]

    def scene(self, row: Row, side: int, rng: np.random.Generator) -> Scene:
        """Ink and field each differ by the pair's ratio, one way or the other."""
        ratio, is_larger, like = row["ratio"], row["side"] == row["larger"], self.as_dots()
        counts = (row["numerosity"] * ratio ** (np.arange(2) - is_larger)).round().astype(int)
        area, hull = (
            ratio ** (CONGRUENCE[row[cue]] * np.array([-0.5, 0.5]))
            for cue in ("area_cue", "hull_cue")
        )
        whole = np.pi * FIELD_RADIUS**2
        sizes = (INK * whole * self.dot_scale**2 * area) ** 2 / counts
        spacings = (whole * hull / np.sqrt(float(max(self.ratios)))) ** 2 / counts
        for _ in range(MOST_TRIES):
            rows = [
                {"numerosity": n, "size": a, "spacing": b}
                for n, a, b in zip(counts, sizes, spacings, strict=True)
            ]
            scenes = [like.scene(each, side, rng) for each in rows]
            # More items fill their field better, so it is the hulls that must differ enough.
            fewer, more = map(_hull, scenes)
            if np.log(more / fewer) * CONGRUENCE[row["hull_cue"]] > max(0.1, np.log(ratio) / 2):
                return scenes[is_larger]
        raise PackingError(f"{counts[0]} and {counts[1]} items cannot be given such hulls")

    def _counts(self, ratio: Fraction) -> list[tuple[int, int]]:
        low, high = self.between
        multiples = range(-(-low // ratio.denominator), high // ratio.numerator + 1)
        return [(k * ratio.denominator, k * ratio.numerator) for k in multiples]

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        for ratio in (each for each in self.ratios if not self._counts(each)):
            raise ValueError(
                f"No two numbers from {self.between[0]} to {self.between[1]} are exactly as "
                f"{ratio.denominator}:{ratio.numerator}. Widen that range, or change the ratio"
            )
        self.as_dots()
        return self


def _hull(scene: Scene) -> float:
    centres = np.vstack([group.centres for group in scene.groups])
    return hull_of(centres, np.concatenate([group.radii for group in scene.groups]).mean())


def conditions(labels: pd.DataFrame) -> pd.DataFrame:
    """A row for each pair, for a loop in PsychoPy. ``numsense trials`` knows these columns."""
    names = {"file": "image", "numerosity": "count", "total_area": "total_area", "hull": "hull"}
    left, right = (labels[labels["side"] == side].set_index("pair") for side in SIDES)
    sides = {
        f"{side}_{new}": table[old]
        for old, new in names.items()
        for side, table in zip(SIDES, (left, right), strict=True)
    }
    about = left[["ratio", "area_cue", "hull_cue"]].round(4).assign(corrAns=left["larger"])
    return pd.DataFrame(sides).join(about).reset_index()
