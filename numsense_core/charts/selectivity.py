"""The figures of Chuang, Hubbard & Austerweil."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from numsense_core.charts import style
from numsense_core.charts.style import Chart, coloured, tip
from numsense_core.text import percent, words

NULL, PAPER = "Shuffled: median, 1–99%", "Published"


def proportions(
    tables: Mapping[str, pd.DataFrame],
    published: pd.DataFrame | None = None,
    top: float = 0,
    blind: pd.DataFrame | None = None,
) -> Chart:
    """Selective units by layer. The first study is drawn over its null.

    The tables are ``StudyResult.by_depth``. Networks with different layers are overlaid by depth.
    ``blind`` has a ``model`` that cannot count, whose ``proportion`` is drawn as a line.
    """
    shown = [
        "layer",
        "depth",
        "selective",
        "proportion",
        "p",
        "null_low",
        "null_median",
        "null_high",
    ]
    parts = [table[shown].assign(series=name) for name, table in tables.items()]
    measured = pd.concat(parts)
    places = measured.drop_duplicates(["layer", "depth"]).sort_values("depth")
    alike = places["layer"].is_unique and places["depth"].is_unique
    x = style.in_order("layer", places, "Layer")
    if not alike:
        axis, scale = alt.Axis(format="%", tickCount=5), alt.Scale(domain=[0, 1], nice=False)
        x = alt.X("depth:Q", title="Relative depth", axis=axis, scale=scale)
    y = style.root_share("proportion", "Selective units", top)
    cited = published is not None and len(published) > 0 and alike
    colours = style.series_colours(tables) | {NULL: style.CHANCE}
    colour = coloured("series", colours | ({PAPER: style.PUBLISHED} if cited else {}))

    # Every threshold change builds this chart, and Altair reads channels given as text slowly.
    layer = alt.Tooltip("layer:N")
    null = alt.Chart(parts[0].assign(series=NULL)).encode(x, colour)
    layers = [
        null.mark_bar(size=12, opacity=0.3, cornerRadius=2).encode(
            alt.Y("null_low:Q"), alt.Y2("null_high:Q")
        ),
        null.mark_point(shape="triangle", filled=True, opacity=1).encode(
            alt.Y("null_median:Q"), tooltip=[layer, tip("null_median", "null median")]
        ),
    ]
    details = [tip("selective", form=","), tip("proportion"), tip("p", form=".2~g")]
    line = alt.Chart(measured).mark_line(point=alt.OverlayMarkDef(size=55))
    layers.append(line.encode(x, y, colour, tooltip=[alt.Tooltip("series:N"), layer, *details]))
    if cited and published is not None:
        diamonds = alt.Chart(published.assign(series=PAPER)).mark_point(
            shape="diamond", size=150, strokeWidth=2, opacity=1
        )
        layers.append(
            diamonds.encode(x, y, colour, tooltip=[layer, tip("proportion", "published")])
        )
    if blind is not None and len(blind):
        model, share = blind.iloc[0]
        level = alt.Chart(blind)
        text = f"{model}, which cannot count: {percent(share)}"
        layers += [
            level.mark_rule(color=style.RED, strokeDash=[5, 4], size=1.5),
            level.mark_text(text=text, color=style.RED, align="left", x=4, dy=-8),
        ]
    return alt.layer(*layers).encode(y).properties(height=style.HEIGHT)


def histograms(
    table: pd.DataFrame,
    colours: Mapping[str, str],
    limits: Sequence[float],
    beside: Sequence[pd.DataFrame] = (),
) -> Chart:
    """One layer's sensitivities, a step curve per feature, on the axes of those ``beside`` it.

    ``limits`` are any thresholds for the target and the confounds, whose passing sides are shaded.
    """
    filled = pd.concat([table, *beside]).query("units > 0")
    widest, rarest = (
        max(0.2, sum(limits[:1]) + 0.05, filled["high"].max()),
        min(0.01, filled["share"].min()),
    )
    curves = table[table["high"] <= widest].assign(feature=table["feature"].map(words))
    colour = coloured("feature", {words(name): value for name, value in colours.items()})
    # An empty band breaks its curve, since a log axis has no place for it.
    curves["share"] = curves["share"].where(curves["units"] > 0)
    curves["middle"] = (curves["low"] + curves["high"]) / 2
    chart = alt.Chart(curves).mark_line(interpolate="step", point=alt.OverlayMarkDef(size=12))
    axis: dict[str, Any] = {"title": "Sensitivity (R²)", "scale": alt.Scale(domain=[0, widest])}
    steps = chart.encode(
        alt.X("middle:Q", **axis),
        alt.Y(
            "share:Q",
            title="Share of varying units",
            scale=alt.Scale(type="log", domain=[rarest, 1]),
            axis=alt.Axis(format=".1~p", tickCount=5),
        ),
        colour,
        tooltip=[
            "feature:N",
            tip("low", "from", ".3f"),
            tip("high", "to", ".3f"),
            tip("units", form=","),
        ],
    )
    target = words(next(iter(colours)))
    zones = [(edge, widest, f"{target} must be over {edge:g}", style.BLUE) for edge in limits[:1]]
    zones += [(min(x, widest), 0, f"confounds under {x:g}", style.ORANGE) for x in limits[1:]]
    marks = []
    for line, (edge, end, text, shade) in enumerate(zones):
        zone = alt.Chart(pd.DataFrame({"edge": [edge], "end": [float(end)]}))
        at_edge = zone.encode(alt.X("edge:Q", **axis))
        marks += [
            at_edge.mark_rect(color=shade, opacity=0.1).encode(x2="end:Q"),
            at_edge.mark_rule(color=shade, strokeDash=[5, 4], size=1.5),
            zone.mark_text(
                text=text, color=shade, align="right", x="width", dx=-6, y=10 + 16 * line
            ),
        ]
    return alt.layer(*marks, steps).properties(height=style.HEIGHT)


def density(
    table: pd.DataFrame,
    target: str,
    against: str,
    corner: tuple[float, float] | None,
    ideal: float | None = None,
) -> Chart:
    """Units by two sensitivities. ``corner`` is the x and y of the criterion's box."""
    root = alt.Scale(type="sqrt", domain=[0, 1])
    ticks = alt.Axis(values=[0, 0.01, 0.05, 0.1, 0.25, 0.5, 1], format=".3~g", grid=False)
    x = alt.X("x:Q", title=f"R² for {words(against)}", scale=root, axis=ticks)
    y = alt.Y("y:Q", title=f"R² for {words(target)}", scale=root, axis=ticks)
    shade = alt.Color(
        "units:Q",
        title="Units",
        scale=alt.Scale(type="log", scheme="viridis"),
        legend=alt.Legend(format="~s"),
    )
    cells = alt.Chart(table).mark_rect()
    layers = [cells.encode(x, y, shade, x2="x2:Q", y2="y2:Q", tooltip=[tip("units", form=",")])]
    if corner:
        box = pd.DataFrame({"x": [0.0], "x2": [corner[0]], "y": [corner[1]], "y2": [1.0]})
        frame = alt.Chart(box).mark_rect(filled=False, stroke=style.RED, strokeWidth=2)
        layers.append(frame.encode(x, y, x2="x2:Q", y2="y2:Q"))
    if ideal is not None:
        star = alt.Chart(pd.DataFrame({"x": [ideal], "y": [1.0]})).encode(x, y)
        place: dict[str, Any] = (
            {"align": "right", "dx": -8} if ideal > 0.2 else {"align": "left", "dx": 8}
        )
        layers += [
            star.mark_point(shape="cross", size=160, filled=True, color=style.RED, opacity=1),
            star.mark_text(text="ideal fraction unit", dy=16, color=style.RED, **place),
        ]
    return alt.layer(*layers).properties(height=style.HEIGHT)


def null_histogram(
    null: np.ndarray, observed: float, title: str, marked: str = "True labels"
) -> Chart:
    """What chance gives, and what was observed."""
    counts, edges = np.histogram(null, bins=30 if len(null) > 100 else 10)
    bars = pd.DataFrame({"low": edges[:-1], "high": edges[1:], "draws": counts})
    x = alt.X("low:Q", title=title, scale=alt.Scale(zero=False, nice=False, padding=20))
    mark = alt.Chart(pd.DataFrame({"low": [observed]})).encode(x)
    return alt.layer(
        alt.Chart(bars)
        .mark_rect(color=style.CHANCE, opacity=0.6)
        .encode(x, alt.Y("draws:Q", title="Draws"), x2="high:Q", y2=alt.datum(0)),
        mark.mark_rule(color=style.BLUE, size=3),
        mark.mark_text(text=marked, color=style.BLUE, y=-10, fontSize=13),
    ).properties(height=style.LOW)
