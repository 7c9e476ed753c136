"""Colours and axes that all charts share.

The palette is Okabe and Ito's, which colour-blind readers can tell apart. Its blue is lightened to
show on dark pages too.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import altair as alt
import pandas as pd
from altair.utils import schemapi

BLUE, ORANGE, GREEN, PINK = "#1F86C7", "#E69F00", "#009E73", "#CC79A7"
RED, SKY, OLIVE, GREY = "#D55E00", "#56B4E9", "#A8A020", "#8A8F98"
SERIES = (BLUE, ORANGE, GREEN, RED, SKY, OLIVE)
#: Published figures are always pink diamonds, and chance is always grey.
PUBLISHED, CHANCE = PINK, GREY
#: Of a page's main chart and of a lesser one, with their legends and axes.
HEIGHT, LOW = 390, 300

_FEATURES = {
    "size": ORANGE,
    "size_ratio": ORANGE,
    "spacing": GREEN,
    "spacing_ratio": GREEN,
    "numerator": SKY,
    "denominator": RED,
}

# Altair checks every object against the schema as it is built, which would take most of a redraw.
# Reports and tests still check the finished chart.
schemapi.disable_debug_mode()

Chart = Any  # Altair's single, layered and faceted charts have no useful common type.


def feature_colours(features: Sequence[str]) -> dict[str, str]:
    """The target, which comes first, is blue; each other feature keeps its colour everywhere."""
    target, *others = features
    known = {name: _FEATURES[name] for name in others if name in _FEATURES}
    spare = [colour for colour in (*SERIES[1:], GREY) if colour not in known.values()] * len(
        features
    )
    return {target: BLUE} | {name: known.get(name) or spare.pop(0) for name in others}


def coloured(field: str, colours: dict[str, str], *, legend: bool = True) -> alt.Color:
    symbol = alt.expr("datum.value == 'Published' ? 'diamond' : 'circle'")
    entry = 40 + 7 * max(map(len, colours), default=0)  # Roughly, in pixels.
    across = alt.expr(f"clamp(floor((containerSize()[0] - 70) / {entry}), 1, 4)")
    look: Any = {"labelLimit": 420, "columns": across, "symbolOpacity": 1, "symbolType": symbol}
    key = alt.Legend(orient="top", offset=8, **look) if legend else None
    scale = alt.Scale(domain=list(colours), range=list(colours.values()))
    return alt.Color(f"{field}:N", title=None, scale=scale, legend=key)


def series_colours(names: Iterable[str]) -> dict[str, str]:
    return {name: SERIES[i % len(SERIES)] for i, name in enumerate(dict.fromkeys(names))}


def in_order(field: str, table: pd.DataFrame, title: str | None = None) -> alt.X:
    """An axis of names, in the table's order and not the alphabet's."""
    axis = alt.Axis(labelAngle=0, labelOverlap="greedy", labelSeparation=4)
    return alt.X(f"{field}:N", sort=list(dict.fromkeys(table[field])), title=title, axis=axis)


def share(field: str, title: str, **scale: Any) -> alt.Y:
    return alt.Y(f"{field}:Q", title=title, axis=alt.Axis(format="~%"), scale=alt.Scale(**scale))


def root_share(field: str, title: str, top: float = 0) -> alt.Y:
    """An axis that leaves small shares room to differ. It reaches at least to ``top``."""
    ticks = [0, 1e-4, 0.001, 0.0025, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1]
    return alt.Y(
        f"{field}:Q",
        title=f"{title} (square-root scale)",
        axis=alt.Axis(format=".2~p", values=ticks, labelOverlap="greedy", labelSeparation=4),
        scale=alt.Scale(type="sqrt", domain={"unionWith": [0, max(top, 1e-4)]}),
    )


def rule(**position: float) -> Chart:
    """A dashed line at ``x=`` or ``y=``."""
    ((axis, value),) = position.items()
    line = alt.Chart(pd.DataFrame({"at": [value]})).mark_rule(
        color=GREY, strokeDash=[5, 4], size=1.5
    )
    return line.encode(**{axis: "at:Q"})


def tip(field: str, title: str | None = None, form: str = ".3~p") -> alt.Tooltip:
    return alt.Tooltip(f"{field}:Q", title=title or field, format=form)
