"""A study as one HTML page that needs no network and runs no script."""

from collections.abc import Sequence
from pathlib import Path

import jinja2
import numpy as np

from numsense_core.charts import selectivity as charts
from numsense_core.charts.style import Chart, feature_colours
from numsense_core.exchange.pictures import as_svg
from numsense_core.exchange.saving import versions
from numsense_core.runtime.writing import Export
from numsense_core.stimuli.export import data_url, png
from numsense_core.stimuli.fractions import Fractions
from numsense_core.studies.findings import (
    FRACTION_CAVEAT,
    methods,
    overlay_tables,
    ratio_findings,
    ratio_methods,
    selectivity_finding,
)
from numsense_core.studies.published import SOURCE, comparable
from numsense_core.studies.ratio_test import RatioTest
from numsense_core.studies.results import Results
from numsense_core.studies.tables import readable, readable_published, readable_ratios


def _is_report(path: Path) -> bool:
    with path.open(encoding="utf-8") as file:
        return " · numsense</title>\n<style>" in file.read(4000)


REPORT_FILE = Export("a report", _is_report)


def save_report(results: Results, path: Path) -> None:
    with REPORT_FILE.writing(path) as draft:
        draft.write_text(report(results), encoding="utf-8")


def report(results: Results, pins: Sequence[Results] = ()) -> str:
    """The HTML of a page with the study's findings, figures, tables, methods and command.

    ``pins`` are further results to overlay on the chart of layers.
    """
    study, thresholds, stimuli = results.study, results.thresholds, results.study.draw()
    roles, ends = stimuli.roles, dict.fromkeys([results.layers[0].name, results.layers[-1].name])
    figures = {
        "Selective units by layer": charts.proportions(
            overlay_tables(results, pins), comparable(results)
        )
    }
    bands = {layer: results.histograms(layer) for layer in ends}
    for layer, table in bands.items():
        figures[f"Sensitivities in {layer}"] = charts.histograms(
            table, feature_colours(roles.features), results.limits, list(bands.values())
        )
    if roles.confounds:
        corner, layer = (thresholds.confound, thresholds.target), results.layers[-1].name
        figures[f"Target against confounds in {layer}; selective units lie in the box"] = (
            charts.density(results.density(layer), roles.target, "the largest confound", corner)
        )
    ratios = RatioTest(study=study)
    for layer, test in ratios.results().items():
        figures[f"Ratio units in {layer}, with true and with shuffled labels"] = (
            charts.null_histogram(test.null, test.observed, "Ratio units")
        )
    findings = ratio_findings(ratios)
    caveat = f" {FRACTION_CAVEAT}" if isinstance(study.stimuli, Fractions) else ""
    findings.append(selectivity_finding(results) + caveat)
    samples = np.linspace(0, len(stimuli) - 1, 6).astype(int)
    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True).render(
        title=study.label,
        findings=findings,
        samples=[data_url(png(stimuli[index])) for index in samples],
        figures={caption: _picture(chart) for caption, chart in figures.items()},
        tables={
            "Measured here": readable(results.table),
            "The ratio test": readable_ratios(ratios.table()),
            f"Published by {SOURCE}": readable_published(study),
        },
        methods=[methods(results), *[ratio_methods(ratios)] * bool(ratios.results())],
        versions=versions(study),
        command="\n".join(
            each.study.command(thresholds=each.thresholds) for each in (results, *pins)
        ),
    )


def _picture(chart: Chart) -> str:
    return data_url(as_svg(chart.to_dict()).encode(), "svg+xml")
