"""A study's figures, for its pages and its report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from numsense_core.analyses.selectivity.dissociability import dissociability_figures
from numsense_core.analyses.selectivity.published import NO_REPLICATION, comparable
from numsense_core.results.figure import Figure
from numsense_core.text import counted, words

if TYPE_CHECKING:
    from numsense_core.analyses.selectivity.result import StudyResult


def for_report(result: "StudyResult") -> list[Figure]:
    ends = list(dict.fromkeys([result.layers[0].name, result.layers[-1].name]))
    paper, ladder = comparable(result.study, result.criterion), result.analysis.ladder
    figures = [by_layer(overlay(result, result.pins), paper, blind=ladder and ladder.blind())]
    figures += histograms(result, ends)
    if result.study.roles.confounds:
        figures.append(against_confounds(result, ends[-1]))
    if result.study.roles.is_fraction:
        figures += dissociability_figures(result, ends[-1]).values()
    return figures + (result.ratios.figures() if result.ratios else [])


def overlay(result: "StudyResult", others: Sequence["StudyResult"]) -> pd.DataFrame:
    """Their tables by depth, each under a ``study`` that says how it differs from the first."""
    networks = {getattr(each.study, "network", None) for each in (result, *others)}
    tables: dict[str, pd.DataFrame] = {}
    for each in (result, *(other for other in others if other.measured)):
        name, model = each.title, getattr(each.study, "model", None)
        if len(networks) > 1 and model and model.title not in name:
            name += f", {model.title}"
        if each.criterion != result.criterion:
            settings = each.analysis.settings().items()
            name += (
                f" ({', '.join(f'{words(k)} {v}' for k, v in settings) or 'default thresholds'})"
            )
        if name in tables and each.layers != result.layers:
            name += f", {counted(len(each.layers), 'layer')}"
        tables.setdefault(name, each.by_depth)
    return pd.concat(tables, names=["study"]).reset_index("study")


def of_varying(table: pd.DataFrame) -> pd.DataFrame:
    """A study's table, with its proportions as shares of the units that vary."""
    shares = table[["proportion", "null_low", "null_median", "null_high"]].astype(float)
    varying = (table["units"] - table["constant"]).clip(lower=1)
    return table.assign(**shares.mul(table["units"] / varying, axis=0))


def by_layer(
    overlaid: pd.DataFrame,
    published: pd.DataFrame,
    top: float = 0,
    blind: pd.DataFrame | None = None,
) -> Figure:
    """The paper's Figures 3 and 4, with the strongest of the ``blind`` models."""
    from numsense_core.charts.selectivity import proportions

    strongest = (
        None if blind is None else blind.astype({"proportion": float}).nlargest(1, "proportion")
    )
    chart = proportions(
        dict(list(overlaid.groupby("study", sort=False))), published, top, strongest
    )
    return Figure(
        "proportions",
        f"Selective units by layer. {NO_REPLICATION * len(published[:1])}".strip(),
        chart,
        overlaid,
    )


def histograms(result: "StudyResult", layers: Sequence[str]) -> list[Figure]:
    """One for each layer, on the same axes."""
    from numsense_core.charts import selectivity as charts
    from numsense_core.charts.style import feature_colours

    bands = {layer: result.histograms(layer) for layer in layers}
    colours, beside = feature_colours(result.study.roles.features), list(bands.values())
    limits = list(result.criterion.limits(result.study.labelling).values())
    return [
        Figure(
            f"histograms-{layer}",
            f"Sensitivities in {layer}",
            charts.histograms(table, colours, limits[:2], beside),
            table,
        )
        for layer, table in bands.items()
    ]


def against_confounds(result: "StudyResult", layer: str) -> Figure:
    from numsense_core.charts.selectivity import density

    limits = list(result.criterion.limits(result.study.labelling).values())
    table, corner = result.density(layer), (limits[1], limits[0]) if limits else None
    chart = density(table, result.study.roles.target, "the largest confound", corner)
    box = " The selective ones lie in the box." * bool(limits)
    return Figure("density", f"Every unit of {layer} that varies.{box}", chart, table)
