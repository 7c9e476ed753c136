"""Charts about a stimulus set."""

import altair as alt
import pandas as pd

from numsense_core.charts import style
from numsense_core.charts.style import Chart, tip
from numsense_core.text import words


def cues(table: pd.DataFrame, target: str) -> Chart:
    """Each cue's correlation with the target."""
    table = table.assign(
        cue=table["cue"].map(words),
        label=table["correlation"].map(
            lambda r: "held constant" if pd.isna(r) else f"{round(r, 2) + 0:.2f}"
        ),
        correlation=table["correlation"].fillna(0),
    )
    scale = alt.Scale(domain=[-1.15, 1.15], nice=False)
    base = alt.Chart(table).encode(
        alt.X(
            "correlation:Q",
            title=f"Correlation with {words(target)} (log scales)",
            scale=scale,
            axis=alt.Axis(values=[-1, -0.5, 0, 0.5, 1]),
        ),
        alt.Y("cue:N", sort=list(table["cue"]), title=None),
    )
    labels = base.mark_text(
        color=style.GREY,
        align=alt.expr("datum.correlation < -0.005 ? 'right' : 'left'"),
        dx=alt.expr("datum.correlation < -0.005 ? -5 : 5"),
    )
    bars = base.mark_bar(color=style.BLUE) + labels.encode(text="label:N")
    return bars.properties(height=60 + 26 * len(table))


def space(labels: pd.DataFrame, x: str, y: str, target: str) -> Chart:
    """The stimuli by two of their features, on log axes where they can be."""

    def axis(name: str) -> dict[str, object]:
        kind = "log" if (labels[name] > 0).all() else "linear"
        scale = alt.Scale(type=kind, zero=False, nice=False, padding=15)  # type: ignore[arg-type]
        return {
            "title": words(name).capitalize(),
            "scale": scale,
            "axis": alt.Axis(format=".3~r", tickCount=5),
        }

    points = pd.DataFrame(
        {"x": labels[x], "y": labels[y], "level": labels[target], "file": labels["file"]}
    )
    kind = "O" if points["level"].nunique() <= 12 else "Q"
    shade = alt.Color(
        f"level:{kind}", title=words(target).capitalize(), scale=alt.Scale(scheme="viridis")
    )
    chart = alt.Chart(points).mark_circle(size=60, opacity=0.8, stroke=style.GREY, strokeWidth=0.5)
    return chart.encode(
        alt.X("x:Q", **axis(x)),  # type: ignore[arg-type]
        alt.Y("y:Q", **axis(y)),  # type: ignore[arg-type]
        shade,
        tooltip=["file:N", tip("x", words(x), ".4~r"), tip("y", words(y), ".4~r")],
    ).properties(height=380)
