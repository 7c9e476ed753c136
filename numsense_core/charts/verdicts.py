"""Charts of cue conflict, of scaling, and of the kinds of unit."""

from collections.abc import Iterable
from typing import Any

import altair as alt
import pandas as pd

from numsense_core.charts import style
from numsense_core.charts.style import Chart, coloured, tip
from numsense_core.stats.verdicts import FAILS, MARKS, PASSES, TOO_FEW


def conflict_accuracy(table: pd.DataFrame) -> Chart:
    conditions = list(dict.fromkeys(table["condition"]))
    base = alt.Chart(table.dropna(subset="accuracy")).encode(
        style.in_order("layer", table, "Layer"),
        coloured("condition", style.series_colours(conditions)),
        xOffset=alt.XOffset("condition:N", sort=conditions),
    )
    details = ["layer:N", "condition:N", "units:Q", tip("accuracy"), tip("low"), tip("high")]
    return alt.layer(
        base.mark_rule(size=2).encode(y="low:Q", y2="high:Q"),
        base.mark_circle(size=55, opacity=1).encode(
            style.share("accuracy", "Larger number picked", domain=[0, 1]),
            tooltip=details,
        ),
        style.rule(y=0.5),
    ).properties(height=style.HEIGHT)


def effect_by_scale(effects: pd.DataFrame) -> Chart:
    """The measured effect beside what a ratio and a difference would give, all with a mean of 1."""
    scale = effects["scale"].drop_duplicates()
    names = "Measured, as the " + effects["growing"] + " grows"
    ideals = {"A difference": scale / scale.mean(), "A ratio": 1.0}
    lines = pd.concat(
        pd.DataFrame({"scale": scale, "effect": e, "series": name}) for name, e in ideals.items()
    )
    colours = dict(zip(names.unique(), (style.BLUE, style.SKY), strict=False))
    colour = coloured("series", colours | {"A difference": style.ORANGE, "A ratio": style.GREEN})
    x = alt.X("scale:Q", title="Scale (the denominator)", axis=alt.Axis(values=scale.tolist()))
    y = alt.Y("effect:Q", title="Effect of the value, over its mean")
    found = alt.Chart(effects.assign(series=names)).encode(x, colour)
    return alt.layer(
        alt.Chart(lines).mark_line(strokeDash=[5, 4]).encode(x, y, colour),
        found.mark_rule(size=2).encode(y="low:Q", y2="high:Q"),
        found.mark_line(point=True).encode(y, tooltip=["scale:Q", tip("effect", form=".2f")]),
    ).properties(height=style.HEIGHT)


def exponents(table: pd.DataFrame, ratio_like: float) -> Chart:
    x, table = (
        style.in_order("layer", table, "Layer"),
        table.assign(growing="Growing " + table["growing"]),
    )
    colour = coloured(
        "growing", dict(zip(table["growing"].unique(), (style.BLUE, style.SKY), strict=False))
    )
    base = alt.Chart(table.dropna(subset="exponent")).encode(x, colour, xOffset="growing:N")
    band = alt.Chart(pd.DataFrame({"low": [-ratio_like], "high": [ratio_like]}))
    y = alt.Y("exponent:Q", title="Exponent (ratio 0, difference 1)")
    return alt.layer(
        band.mark_rect(color=style.GREEN, opacity=0.15).encode(y="low:Q", y2="high:Q"),
        style.rule(y=1),
        base.mark_rule(size=2).encode(y="low:Q", y2="high:Q"),
        base.mark_circle(size=55, opacity=1).encode(
            y, tooltip=["layer:N", "units:Q", tip("exponent", form=".2f"), "verdict:N"]
        ),
    ).properties(height=style.HEIGHT)


def kind_shares(table: pd.DataFrame) -> Chart:
    return (
        alt.Chart(table)
        .mark_bar(size=48)
        .encode(
            style.in_order("kind", table),
            style.share("share", "Share of the selective units"),
            coloured("kind", _kind_colours(table["kind"]), legend=False),
            tooltip=["units:Q", tip("share")],
        )
        .properties(height=style.HEIGHT)
    )


def unit_directions(units: pd.DataFrame, axes: pd.DataFrame, kinds: Iterable[str]) -> Chart:
    """Units and simple cues, by their degrees from number towards size and towards spacing."""
    scale, ticks = alt.Scale(domain=[-90, 90]), alt.Axis(values=[-90, -45, 0, 45, 90])
    x = alt.X("size:Q", title="Degrees from number towards size", scale=scale, axis=ticks)
    y = alt.Y("spacing:Q", title="Degrees towards spacing", scale=scale, axis=ticks)
    look: Any = {"size": 18, "opacity": 0.35} if len(units) > 20 else {"size": 160, "opacity": 1}
    cues = alt.Chart(axes).encode(x, y)
    return alt.layer(
        alt.Chart(units).mark_circle(**look).encode(x, y, coloured("kind", _kind_colours(kinds))),
        cues.mark_point(shape="cross", size=110, filled=True, color=style.RED, opacity=1),
        cues.mark_text(
            dy=alt.expr("datum.cue == 'perimeter' ? 15 : -13"), color=style.RED, fontWeight="bold"
        ).encode(text="cue:N"),
    ).properties(height=style.HEIGHT)


def _kind_colours(kinds: Iterable[str]) -> dict[str, str]:
    return style.series_colours(kinds) | {"unclear": style.GREY}


def scorecard(table: pd.DataFrame) -> Chart:
    table = table.assign(text=table["verdict"].map(MARKS) + " " + table["figure"])
    axis: Any = {"domain": False, "ticks": False, "labelLimit": 220, "labelFontSize": 10}
    base = alt.Chart(table[["title", "test", "verdict", "text", "finding"]]).encode(
        alt.X("test:N", sort=None, title=None, axis=alt.Axis(orient="top", labelAngle=-40, **axis)),
        alt.Y("title:N", sort=None, title=None, axis=alt.Axis(**axis)),
    )
    shades = {PASSES: "#BFE7DC", FAILS: "#F7DFCC", TOO_FEW: "#EEF0F2"}
    return alt.layer(
        base.mark_rect(stroke="white", strokeWidth=2).encode(
            coloured("verdict", shades, legend=False), tooltip=["finding:N"]
        ),
        base.mark_text(fontSize=10, color="#22303C").encode(text="text:N"),
    ).properties(height=70 + 32 * table["title"].nunique())
