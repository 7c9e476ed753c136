"""The tables and figures of Wu, Zhang & Du."""

import altair as alt
import pandas as pd

from numsense_core.charts import style
from numsense_core.charts.neurons import PICK
from numsense_core.charts.style import Chart, coloured


def matrix(
    table: pd.DataFrame,
    titles: dict[str, str],
    *,
    clickable: bool = False,
    levels: int = 0,
    darkest: str = "#08519C",
) -> Chart:
    """A table of probabilities. ``titles`` names the columns for rows, columns and values.

    With ``levels``, the rows and columns run from 1 to that, whichever cells the table has.
    """
    row, column, value = titles
    axis = alt.Axis(labelAngle=0, orient="top", labelLimit=110)
    rows, columns = (
        alt.Scale(domain=list(range(1, levels + 1)) or _order(table[n])) for n in (row, column)
    )
    base = alt.Chart(table).encode(
        alt.X(f"{column}:O", title=titles[column], axis=axis, scale=columns),
        alt.Y(f"{row}:O", title=titles[row], scale=rows, axis=alt.Axis(labelLimit=320)),
    )
    shade = alt.Color(
        f"{value}:Q", scale=alt.Scale(domain=[0, 1], range=["#F2F6FA", darkest]), legend=None
    )
    cells = base.mark_rect(stroke="#D5DBE1", cursor="pointer" if clickable else "default").encode(
        shade, tooltip=[alt.Tooltip(f"{value}:Q", title=titles[value], format=".3f")]
    )
    if clickable:
        cells = cells.add_params(alt.selection_point(PICK, fields=[row, column]))
    ink = alt.when(alt.datum[value] > 0.5).then(alt.value("white")).otherwise(alt.value("#22303C"))
    numbers = base.mark_text(fontSize=13).encode(
        text=alt.Text(f"{value}:Q", format=".2~f"), color=ink
    )
    return (cells + numbers).properties(height=70 + 42 * (levels or table[row].nunique()))


def confusion(table: pd.DataFrame, *, clickable: bool = False, published: bool = False) -> Chart:
    """In the paper's layout: a row for each true count, or for each count on the left."""
    if "perceived" in table:
        titles = {"n": "True count", "perceived": "Perceived count", "probability": "Probability"}
    else:
        titles = {
            "left": "Items on the left",
            "right": "Items on the right",
            "accuracy": "Accuracy",
        }
    if published:
        return matrix(table, titles, levels=6 if "perceived" in table else 8, darkest="#8E3A6B")
    return matrix(table, titles, clickable=clickable)


def variety(table: pd.DataFrame) -> Chart:
    return matrix(
        table, {"trained_on": "Trained on", "test_set": "Tested on", "accuracy": "Accuracy"}
    )


def learning_curve(history: pd.DataFrame, epochs: int) -> Chart:
    names = {"training": "Training images", "validation": "Validation images"}
    curves = history.rename(columns=names).melt("epoch", list(names.values()), "images", "accuracy")
    x = alt.X(
        "epoch:Q",
        title="Epoch",
        scale=alt.Scale(domain=[1, max(2, epochs)]),
        axis=alt.Axis(tickMinStep=1, format="d"),
    )
    chart = alt.Chart(curves).mark_line(point=True)
    colour = coloured("images", style.series_colours(names.values()))
    return chart.encode(x, style.share("accuracy", "Accuracy", domain=[0, 1]), colour).properties(
        height=style.LOW
    )


def edge_histograms(table: pd.DataFrame) -> Chart:
    chart = alt.Chart(table).mark_line(interpolate="step-after")
    return chart.encode(
        alt.X("pixels:Q", title="Edge pixels in the image", scale=alt.Scale(zero=False)),
        style.share("share", "Share of images"),
        alt.Color("n:O", title="Count", scale=alt.Scale(scheme="viridis")),
    ).properties(height=style.LOW)


def _order(labels: pd.Series) -> list:
    unique = labels.unique().tolist()
    return sorted(unique) if pd.api.types.is_numeric_dtype(labels) else unique
