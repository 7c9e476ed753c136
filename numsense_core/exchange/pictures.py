"""Charts as files."""

import vl_convert

from numsense_core.charts.style import Chart

WIDTH = 680


def as_svg(chart: Chart) -> str:
    return vl_convert.vegalite_to_svg(_spec(chart), allowed_base_urls=[])


def as_png(chart: Chart) -> bytes:
    return vl_convert.vegalite_to_png(_spec(chart), scale=3, allowed_base_urls=[])


def _spec(chart: Chart) -> dict:
    return chart.properties(width=WIDTH).to_dict()
