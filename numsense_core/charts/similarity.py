"""Charts of dissimilarity matrices, and of their agreement with people's."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from numsense_core.charts import style
from numsense_core.charts.style import Chart, coloured, tip
from numsense_core.text import words


def _every_name(table: pd.DataFrame) -> alt.X:
    """The names after the layers' are no series, so none may be dropped for lack of room."""
    order = list(dict.fromkeys(table["layer"]))
    axis = alt.Axis(labelAngle=-55 if len(order) > 4 else 0, labelOverlap=False, labelFontSize=11)
    return alt.X("layer:N", sort=order, title=None, axis=axis)


def agreement(rows: pd.DataFrame) -> Chart:
    """One region's, by layer and then for each simple model."""
    network = rows["model"].iloc[0]
    others = rows["model"].map(lambda model: "A feature" if model == "feature" else "Reference")
    table = rows.assign(kind=others.mask(rows["model"] == network, network))
    colours = dict(
        zip(table["kind"].unique(), (style.BLUE, style.ORANGE, style.GREEN), strict=False)
    )
    base = alt.Chart(table).encode(_every_name(table), coloured("kind", colours))
    y = alt.Y("rho:Q", title="Agreement (Spearman's ρ)")
    band = alt.Chart(table[:1]).mark_rect(color=style.GREY, opacity=0.25)
    details = ["layer:N", *(tip(name, form=".3f") for name in ("rho", "rho_low", "rho_high"))]
    return alt.layer(
        band.encode(y="ceiling_low:Q", y2="ceiling_high:Q"),
        base.mark_rule(size=2).encode(y="rho_low:Q", y2="rho_high:Q"),
        base.transform_filter(alt.datum.kind == network).mark_line(size=1.5).encode(y),
        base.mark_circle(size=55, opacity=1).encode(y, tooltip=details),
    ).properties(height=style.HEIGHT + 40)


def weights(table: pd.DataFrame) -> Chart:
    """By layer, and then in each of people's regions."""
    table = table.reindex(columns=["model", "layer", "feature", "weight", "low", "high"])
    colours = {words(k): v for k, v in style.feature_colours(table["feature"].unique()).items()}
    table = table.assign(feature=table["feature"].map(words), people=table["model"] == "people")
    base = alt.Chart(table).encode(_every_name(table), coloured("feature", colours))
    y = alt.Y("weight:Q", title="Weight (standardised)")
    return alt.layer(
        style.rule(y=0),
        base.transform_filter(~alt.datum.people).mark_line().encode(y),
        base.mark_rule(size=2).encode(y="low:Q", y2="high:Q"),
        base.mark_circle(size=50, opacity=1).encode(
            y, tooltip=["layer:N", "feature:N", tip("weight", form=".2f")]
        ),
    ).properties(height=style.HEIGHT + 40)


def flat_map(places: pd.DataFrame, labels: Sequence[str]) -> Chart:
    """The first label is a colour, the second a size, and a third with few levels a shape."""
    table = places[["x", "y"]].assign(
        **{f"label{n}": places[name] for n, name in enumerate(labels)}
    )
    titles, few = [words(name).capitalize() for name in labels], places[list(labels)].nunique() <= 6
    key = (
        alt.Legend(format=".3~g")
        if pd.api.types.is_numeric_dtype(table["label0"])
        else alt.Legend()
    )
    channels: list[object] = [
        alt.Color("label0:O", title=titles[0], scale=alt.Scale(scheme="viridis"), legend=key)
    ]
    if len(labels) > 1 and few.iloc[1]:
        channels.append(alt.Size("label1:O", title=titles[1], scale=alt.Scale(range=[40, 220])))
    if len(labels) > 2 and places[labels[2]].nunique() <= 3:
        channels.append(alt.Shape("label2:N", title=titles[2]))
    reach = 1.1 * table[["x", "y"]].abs().max().max()
    scale, axis = alt.Scale(domain=[-reach, reach], nice=False), alt.Axis(labels=False, ticks=False)
    kept = f"First axis (the two keep {places['kept'].iloc[0]:.0%})"
    return (
        alt.Chart(table)
        .mark_point(filled=True, size=110, opacity=0.85, stroke=style.GREY, strokeWidth=0.5)
        .encode(
            alt.X("x:Q", title=kept, scale=scale, axis=axis),
            alt.Y("y:Q", title="Second axis", scale=scale, axis=axis),
            *channels,
            tooltip=[alt.Tooltip(f"label{n}:N", title=title) for n, title in enumerate(titles)],
        )
        .properties(height=style.HEIGHT + 40)
    )


def matrix(square: pd.DataFrame, title: str) -> Chart:
    cells = square.rename_axis(index="row", columns="column").stack().rename("value").reset_index()
    order, axis = list(square.index), alt.Axis(labelOverlap="greedy", labelFontSize=10)
    shade = alt.Color("value:Q", title="1 − r", scale=alt.Scale(range=["#F2F6FA", "#08519C"]))
    return (
        alt.Chart(cells.round(3))
        .mark_rect()
        .encode(
            alt.X("column:N", sort=order, title=title, axis=axis),
            alt.Y("row:N", sort=order, title=None, axis=axis),
            shade,
            tooltip=["row:N", "column:N", tip("value", "1 − r", ".2f")],
        )
        .properties(height=style.HEIGHT + 40)
    )
