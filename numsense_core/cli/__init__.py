"""The ``numsense`` command. Commands import what they need when they run, so help is instant."""

import atexit
import gc
import sys
import warnings
from collections.abc import Callable
from functools import partial

import typer

from numsense_core.cli import (
    analyses,
    counting,
    figures,
    housekeeping,
    networks,
    people,
    responses,
    stimuli,
)
from numsense_core.cli.common import taking
from numsense_core.errors import Notice, NumsenseError

app = typer.Typer(
    help="Do neural networks have a sense of number and of fractions?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

app.command("app")(housekeeping.dashboard)
_READING = ("folders", "network", "before_relu")
_ANALYSING = (*_READING, "layers", "permutations", "cues", "figures")
_FIGURES = taking("figures")
app.command(cls=taking("folders", "network", "presentation", "figures"))(stimuli.stimuli)
app.command(cls=taking(*_ANALYSING, "criterion"))(analyses.study)
app.command(cls=taking(*_READING, "figures"))(responses.unit)
app.command(cls=taking(*_READING))(responses.responses)
app.command(cls=taking(*_ANALYSING, "analyses"))(analyses.control)
app.command(
    cls=taking("folders", "before_relu", "layers", "permutations", "cues", "analyses", "figures")
)(analyses.sweep)
_BESIDE = ("network", "layers", "before_relu", "figures")
app.command(cls=taking(*_BESIDE, "trials"))(people.trials)
app.command(cls=taking(*_BESIDE, "permutations", "scorecard"))(people.scorecard)
app.command(cls=_FIGURES)(counting.counting)
app.command("figures", cls=_FIGURES)(figures.papers)
app.command()(networks.layers)
app.command(cls=_FIGURES)(stimuli.measure)
app.command()(stimuli.settings)
app.command("open", cls=_FIGURES)(analyses.open_saved)
app.command()(housekeeping.warm)
app.command()(housekeeping.cache)


def _worded(usual: Callable[..., str], message: object, kind: type, *place: object) -> str:
    return f"numsense: {message}\n" if kind is Notice else usual(message, kind, *place)


def main() -> None:
    # Searching the libraries' own objects for garbage takes a fifth of a cached command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    warnings.formatwarning = partial(_worded, warnings.formatwarning)
    try:
        app(prog_name="numsense")
    except NumsenseError as error:
        sys.exit(f"numsense: {error}")
