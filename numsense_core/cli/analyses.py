"""Commands that analyse a study."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from numsense_core.cli.common import (
    Csv,
    Scheduler,
    Stimuli,
    allow_factories,
    note,
    reporting,
    settings_of,
    show,
)
from numsense_core.cli.figures import Figures, Folder
from numsense_core.errors import InputError, NumsenseError

if TYPE_CHECKING:
    from numsense_core.results.result import Result

Report = Annotated[Path | None, typer.Option(help="Write an HTML report.")]
Save = Annotated[Path | None, typer.Option(help="Write a file for `numsense open`.")]


def study(
    context: typer.Context,
    stimuli: Stimuli,
    csv: Csv = False,
    report: Report = None,
    units: Annotated[
        Path | None, typer.Option(help="Write each unit's sensitivities as Parquet.")
    ] = None,
    save: Save = None,
    figures: Folder = None,
) -> None:
    """Find selective units, and test whether they are more than chance gives.

    With a folder, give --target COLUMN and --confounds A,B.
    """
    _analyse(
        "study",
        stimuli,
        settings_of(context),
        csv,
        Files(Figures(context, figures), report, save, units),
    )


def control(
    context: typer.Context,
    stimuli: Stimuli,
    analysis: Annotated[str, typer.Argument(help="One of those listed below.")],
    csv: Csv = False,
    report: Report = None,
    save: Save = None,
    figures: Folder = None,
) -> None:
    """Follow a study up. Analyses of one layer take the deepest of --layers."""
    _analyse(
        analysis, stimuli, settings_of(context), csv, Files(Figures(context, figures), report, save)
    )


def _analyse(name: str, stimuli: str, settings: dict[str, str], csv: bool, files: "Files") -> None:
    from numsense_core.analyses.registry import analysis_type
    from numsense_core.cli.settings import read_analysis

    analysis = read_analysis(analysis_type(name), stimuli, settings)
    with reporting() as progress:
        result = analysis.compute(progress)
    files.give(result, csv=csv)


class Files:
    """The files that were asked for. A place is refused at once, before the long work."""

    def __init__(
        self,
        figures: Figures,
        report: Path | None,
        save: Path | None = None,
        units: Path | None = None,
    ):
        self.figures = figures
        asked = [path.absolute() for path in (report, units, save) if path]
        if len(set(asked)) < len(asked):
            raise InputError("Two options name the same file. Give each its own.")
        self.writers: dict[Path, Callable[[Any, Path], None]] = {}
        if report:
            from numsense_core.results.report import REPORT_FILE, save_report

            REPORT_FILE.check(report)
            self.writers[report] = save_report
        if units:
            from numsense_core.exchange.units import UNITS_FILE, save_units

            UNITS_FILE.check(units)
            self.writers[units] = save_units
        if save:
            from numsense_core.results.result_file import SAVED_FILE

            SAVED_FILE.check(save)
            self.writers[save] = lambda result, path: result.save(path)

    def give(self, result: "Result", *, csv: bool) -> None:
        """Print the result, and write it to each."""
        if csv:
            show(result.table, csv=True)
        else:
            print(result)
        for path, write in self.writers.items():
            write(result, path)
            note(f"Wrote {path}")
        self.figures.write(result.title, result.figures)


def open_saved(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A saved study, result or classifier.")],
    csv: Csv = False,
    report: Report = None,
    figures: Folder = None,
) -> None:
    """Print a saved file. A study or classifier also joins the library, for the dashboard."""
    from numsense_core.analyses.selectivity.analysis import Selectivity
    from numsense_core.counting.recipe import Recipe
    from numsense_core.exchange.opening import open_file
    from numsense_core.studies.saved import SavedStudy

    files, opened = Files(Figures(context, figures), report), open_file(file)
    if isinstance(opened, SavedStudy):
        files.give(Selectivity(study=opened, criterion=opened.file.criterion).so_far(), csv=csv)
    elif not isinstance(opened, Recipe):
        files.give(opened, csv=csv)  # type: ignore[arg-type]
    elif csv or report or figures:
        raise InputError(
            "A classifier has no table, report or figure. Open it without that option."
        )
    else:
        print(f"{opened.label} (--network {opened.name} in a study)")


def sweep(
    context: typer.Context,
    networks: Annotated[
        str,
        typer.Option(
            help="Such as vgg16,vgg16-untrained. NAME@FOLDER stands for each checkpoint there, and "
            "CLASSIFIER-epochs for each of its epochs."
        ),
    ] = "vgg16",
    stimuli: Annotated[
        str, typer.Option(help="Such as whole,lines, or folders of images.")
    ] = "whole",
    vary: Annotated[
        list[str] | None,
        typer.Option(help="A setting of the stimuli and its values, such as shape=circle,square."),
    ] = None,
    seeds: Annotated[str, typer.Option(help="Such as 0-2.")] = "0",
    analysis: Annotated[str, typer.Option(help="One of those listed below.")] = "study",
    scheduler: Scheduler = None,
    csv: Csv = False,
    figures: Folder = None,
) -> None:
    """Run an analysis of networks × stimulus sets × seeds into one table.

    The other options apply to every cell. Run it again to carry on after an interruption.
    """
    from numsense_core.cli.settings import read_stimuli_axis
    from numsense_core.stats.criteria.thresholds import Thresholds
    from numsense_core.sweeps.plan import Sweep
    from numsense_core.sweeps.running import readable_sweep, run_sweep, sweep_figures

    charts = Figures(context, figures)
    sets, settings = read_stimuli_axis(stimuli, vary or [], settings_of(context))
    plan = Sweep(
        networks=networks,
        stimuli=sets,
        seeds=seeds,
        settings=sorted(
            item for item in settings.items() if item[0] not in Thresholds.setting_fields()
        ),
        thresholds=Thresholds.from_settings(settings),
        analysis=analysis,
    )
    allow_factories(plan.networks)
    with reporting() as progress:
        table = run_sweep(plan, scheduler, progress)
    failed = table.dropna(subset="error")
    show(table if csv else readable_sweep(plan, table), csv=csv)
    charts.write(plan.label, lambda: sweep_figures(plan, table))
    for cell in failed.itertuples():
        note(f"{cell.network} on {cell.stimuli}, seed {cell.seed}: {cell.error}")
    if len(failed):
        raise NumsenseError(f"{len(failed)} of {len(plan.cells)} cells failed.")
