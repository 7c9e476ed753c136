"""Charts of perceived number, and of illusions."""

from typing import Any

import altair as alt
import pandas as pd

from numsense_core.charts import style
from numsense_core.charts.style import Chart, tip
from numsense_core.text import words


def estimates(images: pd.DataFrame, means: pd.DataFrame, target: str) -> Chart:
    top = max(images["number"].max(), images["estimate"].quantile(0.995))
    scale = alt.Scale(domain=[0, 1.03 * top], nice=False)
    x = alt.X(
        "number:Q",
        title=f"True {words(target)}",
        scale=alt.Scale(domainMin=0, nice=False, padding=8),
    )
    y = alt.Y("estimate:Q", title="Estimate", scale=scale)
    spread = means.assign(low=means["estimate"] - means["sd"], high=means["estimate"] + means["sd"])
    base = alt.Chart(spread).encode(x, color=alt.value(style.ORANGE))
    return alt.layer(
        base.mark_line(strokeDash=[5, 4]).encode(y="number:Q", color=alt.value(style.GREY)),
        alt.Chart(images[["number", "estimate"]].round(3))
        .mark_circle(size=22, opacity=0.35, color=style.BLUE, clip=True)
        .encode(x, y),
        base.mark_rule(size=2, clip=True).encode(y="low:Q", y2="high:Q"),
        base.mark_line(point=True, clip=True).encode(
            y, tooltip=["number:Q", tip("estimate", form=".2f"), tip("sd", form=".2f")]
        ),
    ).properties(height=style.HEIGHT)


def weber_by_number(steps: pd.DataFrame, overall: float, target: str) -> Chart:
    top = min(4 * overall, 1.1 * steps[["weber", "weber_high"]].max().max())
    table = steps.assign(
        number=(steps["smaller"] * steps["larger"]) ** 0.5, high=steps["weber_high"].fillna(top)
    )
    ticks = sorted({*steps["smaller"], *steps["larger"]})
    base = alt.Chart(table).encode(
        alt.X(
            "number:Q",
            title=f"{words(target).capitalize()} (log scale)",
            scale=alt.Scale(type="log", domain=[ticks[0], ticks[-1]], nice=False),
            axis=alt.Axis(values=ticks, format=".3~g", labelOverlap="greedy"),
        ),
        color=alt.value(style.BLUE),
    )
    y = alt.Y("weber:Q", title="Weber fraction", scale=alt.Scale(domain=[0, top]))
    return alt.layer(
        base.mark_rule(size=2, clip=True).encode(y="weber_low:Q", y2="high:Q"),
        base.mark_circle(size=55, opacity=1, clip=True).encode(
            y, tooltip=["smaller:Q", "larger:Q", tip("weber", form=".2f")]
        ),
        style.rule(y=overall),
    ).properties(height=style.HEIGHT)


def bias_by_layer(table: pd.DataFrame) -> Chart:
    """An interval that dwarfs the others runs off the chart."""
    ends = table[["low", "high"]].abs().max(axis=1)
    reach = 1.15 * max(0.1, min(ends.max(), 2 * ends.median()), min(1, table["bias"].abs().max()))
    is_more = table["people"].iloc[0] == "more"
    side = pd.DataFrame(
        {
            "from": [0],
            "to": [reach if is_more else -reach],
            "text": f"People see {table['people'].iloc[0]}",
        }
    )
    y = alt.Y(
        "bias:Q",
        title="Bias in perceived number",
        scale=alt.Scale(domain=[-reach, reach], nice=False),
        axis=alt.Axis(format="+~%"),
    )
    base = alt.Chart(table).encode(
        style.in_order("layer", table, "Layer"), color=alt.value(style.BLUE)
    )
    label: Any = {"align": "left", "dx": 8, "dy": 14 if is_more else -14, "color": style.PUBLISHED}
    details = ["layer:N", *(tip(name, form="+.1%") for name in ("bias", "low", "high"))]
    return alt.layer(
        alt.Chart(side)
        .mark_rect(color=style.PUBLISHED, opacity=0.12)
        .encode(y="from:Q", y2="to:Q"),
        alt.Chart(side).mark_text(**label).encode(x=alt.value(0), y="to:Q", text="text:N"),
        style.rule(y=0),
        base.mark_rule(size=2, clip=True).encode(y="low:Q", y2="high:Q"),
        base.mark_circle(size=60, opacity=1, clip=True).encode(y, tooltip=details),
    ).properties(height=style.HEIGHT)
