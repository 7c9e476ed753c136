"""A chart with its numbers, and folders of such figures with an index."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from numsense_core.results.pictures import Layout, draw
from numsense_core.runtime import stamped
from numsense_core.text import as_csv

INDEX = "index.html"


@dataclass(frozen=True, eq=False)
class Figure:
    """An Altair ``chart`` with its ``caption``, and the ``data`` that it shows."""

    #: For its files.
    name: str
    caption: str
    chart: Any
    data: pd.DataFrame

    def picture(self, layout: Layout) -> bytes:
        return draw([[("", self.chart.to_dict())]], layout)

    def save(self, path: str | Path, width: str = "170mm", *, linear: bool = False) -> None:
        """As SVG, PDF or PNG, by the name's ending. Only a picture from numsense is replaced."""
        layout = Layout(format=(path := Path(path)).suffix[1:], width=width, linear=linear)
        with stamped.PICTURE_FILE.writing(path) as draft:
            draft.write_bytes(stamped.stamped(self.picture(layout)))


class Plate(Figure):
    """Several figures as lettered panels. Its ``chart`` is rows of their titles and charts."""

    @classmethod
    def of(cls, name: str, caption: str, rows: Sequence[Sequence[tuple[str, Figure]]]) -> "Plate":
        tables = pd.concat(
            {title: each.data for row in rows for title, each in row}, names=["panel"]
        )
        charts = [[(title, each.chart) for title, each in row] for row in rows]
        return cls(name, caption, charts, tables.reset_index("panel"))

    def picture(self, layout: Layout) -> bytes:
        return draw(
            [[(title, chart.to_dict()) for title, chart in row] for row in self.chart], layout
        )


def write_figures(
    figures: Sequence[Figure], folder: Path, layout: Layout, title: str, notes: Sequence[str] = ()
) -> None:
    """Each as a picture and a table, with an index. Earlier ones from numsense are replaced."""
    named = {figure.name.replace("/", "-"): figure for figure in figures}
    parts = [f"<h1>{escape(title)}</h1>", *(f"<p>{escape(note)}</p>" for note in notes)]
    for name, figure in named.items():
        file, caption = quote(f"{name}.{layout.format}"), escape(figure.caption or name)
        links = (
            f'<a href="{file}">{layout.format.upper()}</a> · <a href="{quote(name)}.csv">CSV</a>'
        )
        shown = f'<img src="{file}" alt="{caption}">' * (layout.format != "pdf")
        parts.append(f"<figure>{shown}<figcaption>{caption} {links}</figcaption></figure>")
    index = (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>\n'
        "<style>body {font: 16px/1.5 system-ui; max-width: 56rem; margin: 2rem auto; padding: 1rem}"
        " img {width: 100%} figure {margin: 3rem 0}</style>\n" + "\n".join(parts) + "\n</html>\n"
    )
    tables = {f"{name}.csv": as_csv(figure.data).encode() for name, figure in named.items()}
    pictures = ((f"{name}.{layout.format}", each.picture(layout)) for name, each in named.items())
    stamped.write_files(folder, {INDEX: index.encode()} | tables, pictures, overwrite=True)
