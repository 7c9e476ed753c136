"""Options, progress and tables that the commands share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from numsense_core.errors import InputError
from numsense_core.runtime.progress import Progress, Tracker

if TYPE_CHECKING:
    import pandas as pd
    from tqdm import tqdm

    from numsense_core.stats.thresholds import Thresholds
    from numsense_core.studies.study import Study

#: Options that a command does not know are settings of its stimuli.
TAKES_SETTINGS = {"allow_extra_args": True, "ignore_unknown_options": True}

Stimuli = Annotated[
    str,
    typer.Argument(
        metavar="STIMULI",
        help="whole, nasr, side-by-side, intermixed, lines, circles, or a folder or zip of images. "
        "Options such as --shape triangle may follow: `numsense settings STIMULI` lists them.",
    ),
]
Network = Annotated[
    str,
    typer.Option(
        help="vgg16, alexnet, resnet18, vit-tiny, a timm name or a classifier's name. Add "
        "-untrained for random weights, or @FILE for your own."
    ),
]
Layers = Annotated[str, typer.Option(help="Such as conv1,conv13. By default, all.")]
Seed = Annotated[int, typer.Option(help="Seed of the stimuli and the shuffles.")]
Permutations = Annotated[int, typer.Option(help="Shuffles in the permutation test.")]
Threshold = Annotated[float | None, typer.Option(help="Target R² to exceed.  [default: 0.1]")]
ConfoundThreshold = Annotated[
    float | None, typer.Option(help="Confound R² to stay under.  [default: 0.05]")
]
BeforeRelu = Annotated[bool, typer.Option("--before-relu", help="Read responses before the ReLU.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV instead of a table.")]


def read_settings(words: list[str]) -> dict[str, str]:
    """``--shape triangle --outline`` is ``{"shape": "triangle", "outline": "true"}``."""
    settings, name = {}, None
    for word in words:
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            name = name.replace("-", "_").replace("color", "colour")
            if name in settings:
                raise InputError(
                    f"{word} is given twice. Give it once, and join a list with commas."
                )
            settings[name] = value if equals else "true"
            name = None if equals else name
        elif name:
            settings[name], name = word, None
        else:
            raise InputError(f"'{word}' follows no option. Join a list with commas and no spaces.")
    return settings


def read_study(
    stimuli: str, words: list[str], *, to_run: bool = True, **options: object
) -> "Study":
    """From a set's name, or from a folder, which is imported unless its study is refused."""
    from numsense_core.stimuli.catalogue import DESIGNS, Imported
    from numsense_core.studies.study import Study

    if stimuli.startswith("-"):
        raise InputError(f"Name the stimuli before {stimuli}, such as: whole {stimuli} ...")
    settings = read_settings(words)
    if "relu" in settings.keys() & options:
        raise InputError("There is no option --relu. To read before it, give --before-relu.")
    if stimuli.lower() in (*DESIGNS, Imported.name) or not (
        Path(stimuli).exists() or "/" in stimuli
    ):
        return Study.from_settings(stimuli, {**settings, **options})

    from numsense_core.stimuli.own.importing import import_stimuli

    def study_of(design: Imported) -> Study:
        study = Study.from_settings(design.name, {**settings, **design.options(), **options})
        if to_run:
            study.check()
        return study

    skip = settings.pop("skip_problems", None)
    with reporting() as progress:
        design = import_stimuli(
            stimuli,
            settings.pop("target", None),
            settings.pop("confounds", ()),
            labels=settings.pop("labels", None),
            leave_out=(lambda problem: note(f"Left out: {problem}")) if skip else None,
            warn=note,
            check=study_of,
            progress=progress,
        )
    return study_of(design)


def read_thresholds(context: typer.Context) -> "Thresholds":
    from numsense_core.stats.thresholds import Thresholds

    return Thresholds.from_settings(context.params)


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
    from numsense_core.text import as_csv

    if csv:
        sys.stdout.write(as_csv(table))
    elif not table.empty:
        print(table.to_string(index=False, na_rep="", float_format="{:.4g}".format))
