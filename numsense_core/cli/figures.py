"""The command for the papers' figures, and the options that write any other's."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from numsense_core.cli.common import allow_factories, note, reporting
from numsense_core.errors import InputError

if TYPE_CHECKING:
    from numsense_core.results.figure import Figure

Folder = Annotated[
    Path | None, typer.Option("--figures", help="A folder for the charts, with their numbers.")
]


class Figures:
    """What was asked for. It is refused at once, before the long work, if it cannot be written."""

    def __init__(self, context: typer.Context, folder: Path | None) -> None:
        from numsense_core.results.pictures import Layout
        from numsense_core.runtime.stamped import require_folder

        self.folder, self.layout = folder, Layout(**context.meta["layout"])
        if folder:
            require_folder(folder)
        elif context.meta["layout"]:
            raise InputError("The figures' options need a folder to write to. Add --figures DIR.")

    def write(self, title: str, make: Callable[[], Sequence["Figure"]]) -> None:
        from numsense_core.results.figure import INDEX, write_figures

        if not self.folder:
            return
        if not (figures := make()):
            note("There is no chart to write.")
            return
        write_figures(figures, self.folder, self.layout, title)
        note(f"Wrote {len(figures)} figures and {INDEX} to {self.folder}")


def papers(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write to.")],
    paper: Annotated[str | None, typer.Option(help="chuang or wu. By default, both.")] = None,
    network: Annotated[str, typer.Option(help="For the first paper's figures.")] = "vgg16",
    classifier: Annotated[
        str, typer.Option(help="For the second's: compact, or alexnet.")
    ] = "compact",
    seed: int = 0,
) -> None:
    """Write our version of every results figure and table of both papers, with an index."""
    from numsense_core.exchange.papers import paper_figures

    allow_factories([network])
    chosen: dict[str, Any] = {
        "paper": paper,
        "network": network,
        "classifier": classifier,
        "seed": seed,
    }
    chosen |= context.meta["layout"]
    with reporting() as progress:
        written = paper_figures(folder, **chosen, progress=progress)
    note(f"Wrote {len(written)} figures and index.html to {folder}")
