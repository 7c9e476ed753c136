"""Options, progress and tables that the commands share."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from numsense_core.errors import InputError
from numsense_core.runtime.progress import Progress, Tracker

if TYPE_CHECKING:
    import pandas as pd
    from tqdm import tqdm

    from numsense_core.studies.study import Study

Stimuli = Annotated[
    str,
    typer.Argument(
        metavar="STIMULI",
        help="whole, wide, nasr, side-by-side, intermixed, lines, circles, an illusion such as "
        "clustering, or a folder or zip of images.",
    ),
]
Scheduler = Annotated[str | None, typer.Option(help="The address of a Dask scheduler.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV instead of a table.")]


def taking(*parts: str) -> type[TyperCommand]:
    """A kind of command that also has the options that ``settings.offered`` generates."""

    class Command(TyperCommand):
        allow_extra_args = True

        def parse_args(self, context: Any, words: list[str]) -> list[str]:
            from numsense_core.cli.settings import offered, pop_settings, take_settings
            from numsense_core.results.pictures import Layout

            fields = {name: f for group in offered(parts).values() for name, f in group.items()}
            own = [option for each in self.get_params(context) for option in each.opts]
            context.meta["settings"], rest = take_settings(words, fields, own)
            context.meta["layout"] = pop_settings(Layout, context.meta["settings"])
            given = (context.meta["settings"].get(name, "") for name in ("network", "networks"))
            allow_factories(name for text in given for name in re.split("[,;]", text))
            if stray := super().parse_args(context, rest):
                raise InputError(
                    f"'{stray[0]}' follows no option. Join a list with commas and no spaces."
                )
            return []

        def format_epilog(self, context: Any, formatter: Any) -> None:
            from numsense_core.cli.settings import help_sections

            own = [option for each in self.get_params(context) for option in each.opts]
            for heading, rows in help_sections(parts, own):
                with formatter.section(heading):
                    formatter.write_dl(rows)

    return Command


def allow_factories(networks: Iterable[str]) -> None:
    """Let this process and its children import the functions that the user has named."""
    from numsense_core.networks.names import Name
    from numsense_core.networks.offering import offer

    offer(name.base for name in map(Name.read, networks) if name.is_factory)


def settings_of(context: typer.Context) -> dict[str, str]:
    """The values of a command's generated options."""
    return context.meta["settings"]


def study_of(context: typer.Context, stimuli: str) -> "Study":
    """For commands that do not run the whole study, and so need not fit it in memory."""
    from numsense_core.cli.settings import read_study

    return read_study(stimuli, settings_of(context), to_run=False)


def note(text: object) -> None:
    print(text, file=sys.stderr)


@contextmanager
def reporting() -> Iterator[Progress]:
    """Progress on stderr: a bar in a terminal, and in a log a line per stage and fifth of it."""
    tracker, logged = Tracker(), set()
    bar: tqdm | None = None

    def report(stage: str, done: float) -> None:
        nonlocal bar
        tracker(stage, done)
        if sys.stderr.isatty():
            from tqdm import tqdm

            if bar is None:
                bar = tqdm(
                    total=1,
                    bar_format="{percentage:3.0f}% |{bar:20}| {desc}",
                    leave=False,
                    miniters=0,
                )
            bar.set_description_str(str(tracker), refresh=False)
            bar.update(tracker.done - bar.n)
        elif (step := (stage, int(done * 5))) not in logged:
            logged.add(step)
            note(f"{done:4.0%} {tracker}")

    try:
        yield report
    finally:
        if bar is not None:
            bar.close()


def show(table: "pd.DataFrame", *, csv: bool = False) -> None:
    from numsense_core.text import as_csv, as_lines

    if csv:
        sys.stdout.write(as_csv(table))
    elif not table.empty:
        print(as_lines(table))
