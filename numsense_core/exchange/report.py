"""A study as one HTML page that needs no network and runs no script."""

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
    ratio_findings,
    selectivity_finding,
)
from numsense_core.studies.published import SOURCE, published
from numsense_core.studies.ratio_test import RatioTest
from numsense_core.studies.results import Results
from numsense_core.studies.tables import readable, readable_published


def _is_report(path: Path) -> bool:
    with path.open(encoding="utf-8") as file:
        return " · numsense</title>\n<style>" in file.read(4000)


REPORT_FILE = Export("a report", _is_report)


def save_report(results: Results, path: Path) -> None:
    with REPORT_FILE.writing(path) as draft:
        draft.write_text(report(results), encoding="utf-8")


def report(results: Results) -> str:
    """The HTML of a page with the study's findings, figures, tables, methods and command."""
    study, thresholds, stimuli = results.study, results.thresholds, results.study.draw()
    roles, ends = stimuli.roles, dict.fromkeys([results.layers[0].name, results.layers[-1].name])
    figures = {
        "Selective units by layer": charts.proportions(
            {study.label: results.table}, published(study)
        )
    }
    bands = {layer: results.histograms(layer) for layer in ends}
    for layer, table in bands.items():
        figures[f"Sensitivities in {layer}"] = charts.histograms(
            table, feature_colours(roles.features), list(bands.values())
        )
    if roles.confounds:
        corner, layer = (thresholds.confound, thresholds.target), results.layers[-1].name
        figures[f"Target against confounds in {layer}; selective units lie in the box"] = (
            charts.density(results.density(layer), roles.target, "the largest confound", corner)
        )
    findings = ratio_findings(RatioTest(study=study))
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
            f"Published by {SOURCE}": readable_published(study),
        },
        methods=methods(results),
        versions=versions(study),
        command=study.command(thresholds=thresholds),
    )


def _picture(chart: Chart) -> str:
    return data_url(as_svg(chart.to_dict()).encode(), "svg+xml")
