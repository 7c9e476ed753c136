"""One stimulus of the user's own choosing, drawn as the study's are, and a unit's answer to it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from numsense_core.networks.unit import Unit
from numsense_core.stimuli.drawn import Drawn, Row
from numsense_core.stimuli.fractions import Fractions
from numsense_core.stimuli.illusions import Illusion
from numsense_core.stimuli.nasr import Nasr
from numsense_core.stimuli.pairs import Pairs
from numsense_core.stimuli.render import render
from numsense_core.stimuli.whole import WholeNumbers
from numsense_core.studies.study import Study

_SHARES = (0.05, 0.1, 0.15, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0)


@dataclass(frozen=True)
class Dial:
    """One thing that the user can set."""

    name: str
    title: str
    options: tuple[Any, ...]
    default: Any


def probed_design(study: Study) -> Drawn:
    """Plain dots stand in for imported sets, illusions and pairs, which have no such dials."""
    if isinstance(study.stimuli, Illusion | Pairs):
        return study.stimuli.as_dots()
    return study.stimuli if isinstance(study.stimuli, Drawn) else WholeNumbers()


def next_dial(design: Drawn, chosen: Row) -> Dial | None:
    """The dials come one at a time, since what fits the image depends on those before."""
    return next((dial for dial in _dials(design, chosen) if dial.name not in chosen), None)


def _dials(design: Drawn, chosen: Row) -> list[Dial]:
    if isinstance(design, Fractions):
        denominators = design.denominators
        whole = chosen.get("denominator", denominators[len(denominators) // 2])
        numerators = tuple(range(1, max(2, int(whole * max(1, *design.values))) + 1))
        return [
            Dial("denominator", "Denominator", denominators, whole),
            Dial("numerator", "Numerator", numerators, numerators[len(numerators) // 2]),
        ]
    most = max(design.axes()["numerosity"])
    count = Dial("numerosity", "Number of items", tuple(range(1, max(30, most) + 1)), 3)
    if isinstance(design, Nasr):
        return [count, Dial("set", "Set", design.axes()["set"], "standard")]
    # At a spacing of 1, the field of the design's largest number fills the image.
    widest = min(1, most / chosen.get("numerosity", 1))
    spacings = tuple(share for share in _SHARES if share <= widest)
    return [
        count,
        Dial("size", "Size", (*_SHARES, 1.5, 2.0, 3.0), 0.45),
        Dial("spacing", "Spacing", spacings, min(0.45, spacings[-1])),
    ]


def probe(study: Study, unit: Unit, chosen: Row, arrangement: int) -> tuple[np.ndarray, Row]:
    """The image for these dials, and its features with the unit's ``response``."""
    from numsense_core.networks.window import unit_responses

    design, row = probed_design(study), dict(chosen)
    if isinstance(design, Fractions):
        value = row["numerator"] / row["denominator"]
        row |= {"value": value, "size_ratio": 1.0, "spacing_ratio": 1.0}
    elif isinstance(design, WholeNumbers):
        row["size"] *= design.unit_size
        row["spacing"] *= design.unit_spacing
    image = render(design.scene_at(arrangement, row, study.model.architecture.side))
    (response,) = unit_responses(study.load(), unit, [image], relu=study.relu)
    return image, row | {"response": float(response)}
