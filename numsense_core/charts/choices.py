"""Charts of people's choices, with a network among them."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from numsense_core.charts import style
from numsense_core.charts.style import Chart, coloured, tip

_KINDS = {"person": "People", "simulated": "Simulated people", "network": "The network"}


def _by_kind(table: pd.DataFrame) -> tuple[pd.DataFrame, alt.Color]:
    table = table.assign(kind=table["kind"].map(_KINDS))
    return table, coloured("kind", style.series_colours(table["kind"]))


def _size() -> object:
    return (
        alt.when(alt.datum.kind == _KINDS["network"]).then(alt.value(150)).otherwise(alt.value(40))
    )


def weber_fractions(table: pd.DataFrame) -> Chart:
    table, colour = _by_kind(table)
    table = table.assign(value=table["weber"].fillna(table["weber_bound"])).dropna(subset="value")
    table = table.assign(rank=table["value"].rank(method="first"))
    shown = ["participant", "kind", "rank", "value", "weber", "weber_low", "weber_high"]
    ticks = [0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2, 5]
    y = alt.Y(
        "value:Q",
        title="Weber fraction (log scale)",
        scale=alt.Scale(type="log", nice=False, padding=10),
        axis=alt.Axis(values=ticks, format=".2~g"),
    )
    x = alt.X(
        "rank:Q",
        title="Rank",
        scale=alt.Scale(domain=[0.5, len(table) + 0.5], nice=False),
        axis=alt.Axis(tickMinStep=1, format="d", grid=False),
    )
    base = alt.Chart(table[shown]).encode(x, colour)
    shape = (
        alt.when("isValid(datum.weber)")
        .then(alt.value("circle"))
        .otherwise(alt.value("triangle-down"))
    )
    return alt.layer(
        base.mark_rule(opacity=0.5, size=1.5).encode(y="weber_low:Q", y2="weber_high:Q"),
        base.mark_point(filled=True, opacity=1).encode(
            y, size=_size(), shape=shape, tooltip=["participant:N", tip("value", "weber", ".3f")]
        ),
    ).properties(height=style.HEIGHT)


def weights(table: pd.DataFrame, features: Sequence[str]) -> Chart:
    table, colour = _by_kind(table)
    # People are spread sideways so that they do not hide each other.
    aside = np.where(table["kind"] == _KINDS["network"], 0, (table.index * 0.618) % 1 - 0.5)
    points = table.assign(aside=aside).melt(
        ["participant", "kind", "aside"], features, "feature", "weight"
    )
    chart = alt.Chart(points := points.dropna()).mark_circle(opacity=0.85)
    return (
        chart.encode(
            style.in_order("feature", points),
            alt.Y("weight:Q", title="Weight in the choice, per doubling"),
            colour,
            xOffset=alt.XOffset("aside:Q", scale=alt.Scale(domain=[-1.2, 1.2])),
            size=_size(),
            tooltip=["participant:N", tip("weight", form=".2f")],
        )
        + style.rule(y=0)
    ).properties(height=style.HEIGHT)
