"""Charts of single units and of populations."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from numsense_core.charts import style
from numsense_core.charts.style import Chart, coloured, tip
from numsense_core.text import words

#: The name of the selection in charts that can be clicked.
PICK = "pick"


def tuning(
    curves: Mapping[str, pd.DataFrame],
    feature: str,
    colour: str = style.BLUE,
    unit: str = "",
    mark: tuple[float, float] | None = None,
) -> Chart:
    """Every stimulus as a point, and each level's mean with its standard error.

    ``mark`` is the level and response of one more stimulus, to be shown apart.
    """
    table = pd.concat([curve.assign(series=name) for name, curve in curves.items()])
    table = table.assign(low=table["mean"] - table["error"], high=table["mean"] + table["error"])
    numeric = pd.api.types.is_numeric_dtype(table["level"])
    levels = sorted(table["centre"].unique().tolist())
    place: dict[str, Any] = {
        "type": "nominal",
        "title": words(feature).capitalize() + f" ({unit})" * bool(unit),
        "axis": alt.Axis(labelAngle=0),
    }
    if numeric:
        ticks = sorted({*levels, *mark[:1]}) if mark else levels
        steps = np.diff(np.log(levels)) if levels[0] > 0 and len(levels) > 2 else np.arange(2)
        form = ".3~s" if levels[-1] >= 1e4 else ".3~r"
        kind: Any = "log" if np.ptp(steps) < 0.01 and table["level"].min() > 0 else "linear"
        place |= {
            "type": "quantitative",
            "axis": alt.Axis(values=ticks, format=form, labelOverlap="greedy"),
            "scale": alt.Scale(type=kind, zero=False, nice=False, padding=15),
        }
    colours = style.series_colours(curves) | {next(iter(curves)): colour}
    base = alt.Chart(table).encode(color=coloured("series", colours, legend=len(curves) > 1))
    means = base.properties(data=table.drop_duplicates(["series", "centre"])).encode(
        alt.X("centre", **place)
    )
    further = alt.Chart(pd.DataFrame([mark] if mark else [], columns=["level", "response"]))
    diamond = further.mark_point(shape="diamond", size=220, filled=True, opacity=1, color=style.RED)
    return alt.layer(
        base.mark_circle(size=26, opacity=0.35).encode(
            alt.X("level", **place),
            y="response:Q",
            tooltip=["file:N", tip("response", form=".3~r")],
        ),
        means.mark_rule(size=2.5).encode(y="low:Q", y2="high:Q"),
        means.mark_line(point=True).encode(alt.Y("mean:Q", title="Response")),
        *([diamond.encode(alt.X("level", **place), y="response:Q")] if mark else []),
    ).properties(height=style.LOW)


def sensitivities(table: pd.DataFrame, colours: Mapping[str, str]) -> Chart:
    """A unit's R² for each feature, with ticks for the threshold and for chance."""
    table = table.assign(feature=table["feature"].map(words))
    y = alt.Y("feature:N", sort=list(table["feature"]), title=None)
    colour = coloured(
        "feature", {words(name): value for name, value in colours.items()}, legend=False
    )
    marks = table.melt("feature", ["threshold", "chance"], "mark", "at").dropna()
    stroke = alt.Stroke(
        "mark:N",
        title=None,
        legend=alt.Legend(orient="top", symbolType="stroke"),
        scale=alt.Scale(domain=["threshold", "chance"], range=[style.RED, style.CHANCE]),
    )
    return alt.layer(
        alt.Chart(table)
        .mark_bar(size=18)
        .encode(
            alt.X("r2:Q", title="Sensitivity (R²)"), y, colour, tooltip=[tip("r2", "R²", ".3f")]
        ),
        alt.Chart(marks)
        .mark_tick(size=30, thickness=1, strokeWidth=2, opacity=1)
        .encode(alt.X("at:Q"), y, stroke, tooltip=["mark:N", tip("at", "R²", ".3f")]),
    ).properties(height=style.LOW)


def value_by_magnitude(table: pd.DataFrame) -> Chart:
    """A fraction unit's mean response for each value and denominator."""
    cells = table.groupby(["value", "denominator"], as_index=False)["response"].mean().round(4)
    return (
        alt.Chart(cells)
        .mark_rect()
        .encode(
            alt.X(
                "denominator:O", title="Denominator", axis=alt.Axis(labelAngle=0, labelOverlap=True)
            ),
            alt.Y("value:O", title="Value", sort="descending"),
            alt.Color("response:Q", title="Response", scale=alt.Scale(scheme="viridis")),
            tooltip=["value:Q", "denominator:Q", "response:Q"],
        )
        .properties(height=style.LOW)
    )


def place_map(cells: pd.DataFrame, grid: tuple[int, int]) -> Chart:
    """Where in the image the selective units lie, with class tokens above it. A click picks a
    cell's best."""
    cells = cells.assign(right=cells["column"] + cells["step"], below=cells["row"] + cells["step"])
    top = int(cells["row"].to_numpy().min(initial=0))
    plain = alt.Axis(format="d", grid=False, tickMinStep=1)
    chart = alt.Chart(cells).mark_rect(cursor="pointer")
    return _clickable(
        chart.encode(
            alt.X(
                "column:Q",
                title="Column",
                scale=alt.Scale(domain=[0, grid[1]], nice=False),
                axis=plain,
            ),
            alt.Y(
                "row:Q", title="Row", scale=alt.Scale(domain=[grid[0], top], nice=False), axis=plain
            ),
            alt.Color("units:Q", title="Units", scale=alt.Scale(scheme="viridis")),
            x2="right:Q",
            y2="below:Q",
            tooltip=["row:Q", "column:Q", "units:Q"],
        )
    )


def channel_map(channels: pd.DataFrame) -> Chart:
    """The 25 channels with the most selective units. A click picks a channel's best."""
    top = channels.nlargest(25, "units")
    chart = alt.Chart(top).mark_bar(color=style.BLUE, cursor="pointer")
    x = alt.X("channel:N", sort=top["channel"].tolist(), title="Channel")
    return _clickable(
        chart.encode(x, alt.Y("units:Q", title="Selective units"), tooltip=["channel:N", "units:Q"])
    )


def _clickable(chart: Chart) -> Chart:
    return chart.add_params(alt.selection_point(PICK, fields=["best"])).properties(
        height=style.HEIGHT
    )


def population_curves(curves: pd.DataFrame, target: str, scale: Any) -> Chart:
    """Each group's curve on fresh images, with its Gaussian dashed."""
    axis = alt.Axis(
        values=sorted(curves["level"].unique().tolist()), format=".3~r", labelOverlap="greedy"
    )
    base = alt.Chart(curves).encode(
        alt.X(
            "level:Q",
            title=f"{words(target).capitalize()} ({scale} axis)",
            axis=axis,
            scale=alt.Scale(type=scale, zero=False, nice=False),
        ),
        color=alt.Color(
            "preferred:O",
            title="Preferred",
            scale=alt.Scale(range=list(style.SERIES))
            if curves["preferred"].nunique() <= len(style.SERIES)
            else alt.Scale(scheme=alt.SchemeParams("viridis", extent=[0.15, 0.9])),
            legend=alt.Legend(
                format=".3~r", formatType="number", orient="top", columns=8, columnPadding=4
            ),
        ),
    )
    picked = alt.selection_point("group", fields=["preferred"], bind="legend")
    base = base.encode(opacity=alt.when(picked).then(alt.value(1)).otherwise(alt.value(0.07)))
    chart = base.mark_line().encode(alt.Y("response:Q", title="Scaled response")).add_params(picked)
    if f"fit_{scale}" in curves:
        chart += base.mark_line(strokeDash=[3, 3], size=1, interpolate="monotone").encode(
            y=f"fit_{scale}:Q"
        )
    return chart.properties(height=style.HEIGHT)


def preferences(table: pd.DataFrame, target: str) -> Chart:
    x = alt.X(
        "preferred:O",
        title=f"Preferred {words(target)}",
        axis=alt.Axis(labelAngle=0, format=".3~r", formatType="number"),
    )
    chart = alt.Chart(table).mark_bar(color=style.BLUE)
    return chart.encode(
        x, style.share("share", "Share of selective units"), tooltip=["units:Q"]
    ).properties(height=style.LOW)


def widths(fits: pd.DataFrame, target: str) -> Chart:
    """Under the Weber–Fechner law, widths grow on a linear axis and stay level on a log one."""
    names = {"linear": "Linear axis", "log": "Log axis (doublings)"}
    return (
        alt.Chart(fits.assign(scale=fits["scale"].map(names)))
        .mark_line(point=True)
        .encode(
            alt.X(
                "preferred:Q",
                title=f"Preferred {words(target)}",
                scale=alt.Scale(zero=False),
                axis=alt.Axis(values=fits["preferred"].unique().tolist(), format=".3~r"),
            ),
            alt.Y(
                "width:Q",
                title="Width of the Gaussian (σ)",
                scale=alt.Scale(type="log"),
                axis=alt.Axis(tickCount=5, format=".3~g"),
            ),
            coloured("scale", style.series_colours(names.values())),
            tooltip=[tip("width", form=".2f"), tip("r_squared", "R² of the fit", ".2f")],
        )
        .properties(height=style.LOW)
    )
