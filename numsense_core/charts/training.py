"""Charts over the course of training."""

import altair as alt
import pandas as pd

from numsense_core.charts import style
from numsense_core.charts.style import Chart, coloured, tip


def accuracy(table: pd.DataFrame) -> Chart:
    usual, *others = dict.fromkeys(table["test_set"])
    colour = coloured("test_set", {usual: style.GREY} | style.series_colours(others))
    y = style.share("accuracy", "Right answers", domain=[0, 1])
    lines = alt.Chart(table).mark_line(point=True)
    details = ["test_set:N", "epoch:Q", tip("accuracy")]
    return lines.encode(_epochs(table), y, colour, tooltip=details).properties(height=style.HEIGHT)


def selective(table: pd.DataFrame) -> Chart:
    y = style.root_share("proportion", "Selective units")
    return _by_layer(table, _epochs(table), y, _layers(table), alt.datum.p <= 0.05)


def conflict(table: pd.DataFrame) -> Chart:
    y = style.share("conflict", "Larger number picked, at worst", domain=[0, 1])
    passes = alt.datum.verdict == "passes"
    return _by_layer(table, _epochs(table), y, _layers(table), passes) + style.rule(y=0.5)


def by_checkpoint(table: pd.DataFrame) -> Chart:
    """A sweep's deepest layer, with a line for each set of stimuli and seed."""
    x = style.in_order("checkpoint", table, "Checkpoint (solid points have p ≤ .05)")
    y = style.root_share("proportion", "Selective units, deepest layer")
    colour = coloured("series", style.series_colours(table["series"]))
    return _by_layer(table, x, y, colour, alt.datum.p <= 0.05)


def _by_layer(table: pd.DataFrame, x: alt.X, y: alt.Y, colour: alt.Color, solid: Chart) -> Chart:
    base = alt.Chart(table).encode(x, y, colour)
    details = ["network:N", "layer:N", "selective:Q", tip("proportion"), tip("p", form=".2~g")]
    points = base.mark_circle(size=70).encode(
        opacity=alt.when(solid).then(alt.value(1)).otherwise(alt.value(0.25)), tooltip=details
    )
    return (base.mark_line(strokeWidth=1.5, opacity=0.7) + points).properties(height=style.HEIGHT)


def _epochs(table: pd.DataFrame) -> alt.X:
    axis = alt.Axis(values=sorted(set(table["epoch"].tolist())), format="d", labelOverlap="greedy")
    return alt.X("epoch:Q", title="Epochs of training", axis=axis)


def _layers(table: pd.DataFrame) -> alt.Color:
    """The convolutions darken with depth, and the dense layers stand out."""
    colours = ("#BBD8EE", "#8DBFE3", style.SKY, style.BLUE, "#14608F", style.ORANGE, style.RED)
    return coloured("layer", dict(zip(dict.fromkeys(table["layer"]), colours, strict=True)))
