"""Results as one HTML page that needs no network and runs no script."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numsense_core.errors import InputError
from numsense_core.runtime.writing import Export
from numsense_core.stimuli.export import data_url

if TYPE_CHECKING:
    from numsense_core.results.result import Result


def _is_report(path: Path) -> bool:
    with path.open(encoding="utf-8") as file:
        return " · numsense</title>\n<style>" in file.read(4000)


REPORT_FILE = Export("a report", _is_report)


def save_report(result: "Result", path: Path) -> None:
    with REPORT_FILE.writing(path) as draft:
        draft.write_text(report(result), encoding="utf-8")


def report(result: "Result", *more: "Result") -> str:
    """The HTML of a page with each result's findings, figures, tables, methods and command."""
    if not all(hasattr(each, "finding") for each in (result, *more)):
        raise InputError(
            "A report is of results, each given by itself. For a study, even a saved one, give "
            "what run_study returns."
        )
    return str(_macros().page(result.title, [_section(each) for each in (result, *more)]))


def section(result: "Result") -> str:
    """One result, without a page round it."""
    return str(_section(result))


def _section(result: "Result") -> Any:
    from numsense_core.results.pictures import as_svg

    figures = [
        (figure.caption, data_url(as_svg(figure.chart.to_dict()).encode(), "svg+xml"))
        for figure in result.figures()
    ]
    pictures = [(each.caption, data_url(each.png)) for each in result.pictures.itertuples()]
    return _macros().section(result, pictures, figures)


@cache
def _macros() -> Any:
    import jinja2

    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True).module
