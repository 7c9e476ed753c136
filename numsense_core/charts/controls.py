"""Charts of replication, stability, readouts and sweeps."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from numsense_core.charts import style
from numsense_core.charts.style import Chart, coloured, share, tip
from numsense_core.text import words


def by_layer(
    table: pd.DataFrame, x: str, columns: Mapping[str, str], title: str, chance: float | None = None
) -> Chart:
    """A line for each of the columns that the table has, under its display name."""
    names = {
        column: name
        for column, name in columns.items()
        if column in table and table[column].notna().any()
    }
    lines = table.rename(columns=names).melt(x, list(names.values()), "series", "level")
    colours = {
        name: style.CHANCE if name == "Chance" else colour
        for name, colour in style.series_colours(names.values()).items()
    }
    chart = (
        alt.Chart(lines)
        .mark_line(point=True)
        .encode(
            style.in_order(x, table),
            share("level", title),
            coloured("series", colours),
            tooltip=[f"{x}:N", "series:N", tip("level", title)],
        )
    )
    return (chart if chance is None else chart + style.rule(y=chance)).properties(
        height=style.HEIGHT
    )


def over_seeds(table: pd.DataFrame) -> Chart:
    """Each seed's proportion by layer, with their range and mean."""
    base = alt.Chart(table[["layer", "seed", "proportion"]]).encode(
        style.in_order("layer", table, "Layer"), color=alt.value(style.BLUE)
    )
    return alt.layer(
        base.mark_area(opacity=0.15).encode(y="min(proportion):Q", y2="max(proportion):Q"),
        base.mark_line().encode(y="mean(proportion):Q"),
        base.mark_circle(size=45).encode(
            share("proportion", "Selective units"),
            tooltip=["seed:N", tip("proportion")],
        ),
    ).properties(height=style.HEIGHT)


def sweep(table: pd.DataFrame) -> Chart:
    """Each seed's proportion in each network's deepest layer, filled where it beats chance."""
    deepest = table.groupby(["network", "stimuli", "seed"], sort=False).tail(1)
    chart = alt.Chart(deepest[["network", "stimuli", "seed", "layer", "proportion", "p"]])
    return (
        chart.mark_point(size=110, filled=True, strokeWidth=2)
        .encode(
            style.in_order(
                "stimuli", deepest, "Deepest layer, by stimuli (solid points have p ≤ .05)"
            ),
            style.root_share("proportion", "Selective units"),
            coloured("network", style.series_colours(deepest["network"])),
            xOffset="network:N",
            opacity=alt.when(alt.datum.p <= 0.05).then(alt.value(0.9)).otherwise(alt.value(0.3)),
            tooltip=["network:N", "seed:N", "layer:N", tip("proportion"), tip("p", form=".2~g")],
        )
        .properties(height=style.HEIGHT)
    )


def over_images(table: pd.DataFrame) -> Chart:
    x = alt.X("images:Q", title="Images", axis=alt.Axis(values=table["images"].tolist()))
    y = share("proportion", f"Selective units in {table['layer'].iloc[0]}")
    chart = alt.Chart(table).mark_line(point=True, color=style.BLUE)
    return chart.encode(x, y, tooltip=["images:Q", tip("proportion")]).properties(
        height=style.HEIGHT
    )


def ratio_curves(table: pd.DataFrame, series: str) -> Chart:
    """Accuracy against ratio. A column ``fit`` is drawn dashed, for the first series."""
    x = alt.X(
        "ratio:Q",
        title="Larger ÷ smaller",
        scale=alt.Scale(type="log", domainMin=1, nice=False),
        axis=alt.Axis(values=[1, 1.25, 1.5, 2, 3, 5, 8], format=".3~g"),
    )
    y = share("accuracy", "Right answers", domain=[0, 1])
    chart = (
        alt.Chart(table)
        .mark_line(point=True)
        .encode(
            x,
            y,
            coloured(series, style.series_colours(table[series])),
            tooltip=[tip("ratio", form=".2f"), tip("accuracy")],
        )
    )
    if "fit" in table and table["fit"].notna().any():
        first = table[table[series] == table[series].iloc[0]]
        chart += (
            alt.Chart(first)
            .mark_line(strokeDash=[2, 3], color=style.GREY, interpolate="monotone")
            .encode(x, y="fit:Q")
        )
    return (chart + style.rule(y=0.5)).properties(height=style.HEIGHT)


def choice_weights(weights: pd.Series, colours: Mapping[str, str]) -> Chart:
    table = pd.DataFrame({"feature": weights.index.map(words), "weight": weights.to_numpy()})
    return (
        alt.Chart(table)
        .mark_bar(size=36)
        .encode(
            style.in_order("feature", table),
            alt.Y("weight:Q", title="Weight in the choice, per doubling"),
            coloured(
                "feature", {words(name): colour for name, colour in colours.items()}, legend=False
            ),
            tooltip=[tip("weight", form=".2f")],
        )
        .properties(height=style.HEIGHT)
    )
