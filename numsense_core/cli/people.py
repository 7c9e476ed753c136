"""Commands that set a network beside people, and beside other networks."""

from pathlib import Path
from typing import Annotated

import typer

from numsense_core.cli.analyses import Files, Report, Save
from numsense_core.cli.common import Csv, Scheduler, reporting, settings_of
from numsense_core.cli.figures import Figures, Folder


def trials(
    context: typer.Context,
    files: Annotated[
        list[Path], typer.Argument(help="Tables of trials, or folders or zips of them.")
    ],
    csv: Csv = False,
    report: Report = None,
    save: Save = None,
    figures: Folder = None,
) -> None:
    """Fit each participant's Weber fraction, and let a network do the same trials."""
    from numsense_core.analyses.people.trials import PeoplesChoices
    from numsense_core.cli.settings import read_analysis

    wanted = Files(Figures(context, figures), report, save)
    analysis = read_analysis(PeoplesChoices, "whole", settings_of(context)).replace(people=files)
    with reporting() as progress:
        result = analysis.compute(progress)
    wanted.give(result, csv=csv)


def scorecard(
    context: typer.Context,
    scheduler: Scheduler = None,
    csv: Csv = False,
    report: Report = None,
    save: Save = None,
    figures: Folder = None,
) -> None:
    """Give networks and reference models every test. Run it again to carry on."""
    from numsense_core.analyses.scorecard import analysis
    from numsense_core.cli.settings import read_study

    wanted, settings = Files(Figures(context, figures), report, save), dict(settings_of(context))
    networks = settings.pop("networks", "")
    with reporting() as progress:
        result = analysis.scorecard(
            networks,
            read_study("whole", settings, to_run=False),
            scheduler=scheduler,
            progress=progress,
        )
    wanted.give(result, csv=csv)
