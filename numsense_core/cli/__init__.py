"""The ``numsense`` command. Commands import what they need when they run, so help is instant."""

import sys

import typer

from numsense_core.cli import controls, counting, housekeeping, stimuli, studies
from numsense_core.cli.common import TAKES_SETTINGS
from numsense_core.errors import NumsenseError

app = typer.Typer(
    help="Do neural networks have a sense of number and of fractions?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

app.command("app")(housekeeping.dashboard)
for command in (
    stimuli.stimuli,
    studies.study,
    studies.unit,
    studies.responses,
    controls.control,
    controls.sweep,
):
    app.command(context_settings=TAKES_SETTINGS)(command)
app.command()(counting.counting)
app.command()(stimuli.measure)
app.command()(stimuli.settings)
app.command("open")(housekeeping.open_saved)
app.command()(housekeeping.warm)
app.command()(housekeeping.cache)


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app(prog_name="numsense")
    except NumsenseError as error:
        sys.exit(f"numsense: {error}")
