"""The command for the counting experiments."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from numsense_core.cli.common import Csv, note, reporting, show
from numsense_core.cli.figures import Figures, Folder

if TYPE_CHECKING:
    from numsense_core.counting.trial import Trial


def counting(
    context: typer.Context,
    experiment: Annotated[
        int | None, typer.Option(min=1, max=6, help="By default, all six.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Seed of the images and the training.")] = 0,
    network: Annotated[str, typer.Option(help="compact, or alexnet.")] = "compact",
    styles: Annotated[
        str | None, typer.Option(help="What to train on, such as circles,hollow.")
    ] = None,
    images: Annotated[
        int | None, typer.Option(help="Training images. By default, the paper's.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(help="By default, what the network needs.")] = None,
    test_images: Annotated[int | None, typer.Option(min=1, help="Per class, or per pair.")] = None,
    over_training: Annotated[
        bool,
        typer.Option(
            "--over-training", help="Give selective units, cue conflict and accuracy by epoch."
        ),
    ] = False,
    csv: Csv = False,
    save: Annotated[
        Path | None, typer.Option(help="Write the classifier, for `numsense open`.")
    ] = None,
    figures: Folder = None,
) -> None:
    """Train a classifier if need be, and test how far it generalises."""
    from numsense_core.counting.experiments import SERIES, experiment_trial
    from numsense_core.counting.figures import trial_figures
    from numsense_core.errors import InputError

    charts = Figures(context, figures)
    if save and not experiment:
        raise InputError("The experiments use three classifiers. Choose one with --experiment.")
    if save:
        from numsense_core.exchange.opening import CLASSIFIER_FILE, save_classifier

        CLASSIFIER_FILE.check(save)
    given = {"seed": seed, "network": network, "styles": styles, "images": images, "epochs": epochs}
    settings = {name: value for name, value in given.items() if value is not None}
    if over_training and test_images:
        raise InputError("--over-training has its own test sets. Leave out --test-images.")
    series = [(experiment or 1,)] if experiment or over_training else SERIES.values()
    trials = [experiment_trial(numbers, test_images=test_images, **settings) for numbers in series]
    if over_training:
        _print_epochs(trials[0], charts, csv=csv)
    else:
        _print_trials(trials, csv=csv)
        charts.write("Counting", lambda: [each for t in trials for each in trial_figures(t)])
    if save:
        save_classifier(trials[0].recipe, save)
        note(f"Wrote {save}")


def _print_epochs(trial: "Trial", charts: Figures, *, csv: bool) -> None:
    from numsense_core.sweeps.over_training import over_training

    with reporting() as progress:
        result = over_training(trial.recipe, progress=progress)
    if csv:
        show(result.table, csv=True)
    else:
        answers = result.generalisation.pivot(index="epoch", columns="test_set", values="accuracy")
        show(answers[result.generalisation["test_set"].unique()].reset_index())
        print(f"\n{result}")
    charts.write(result.title, result.figures)


def _print_trials(trials: list["Trial"], *, csv: bool) -> None:
    import pandas as pd

    from numsense_core.counting.tables import confusions

    for trial in trials:
        with reporting() as progress:
            trial.run(progress)
        if not csv:
            _print_tables(trial)
    if csv:
        tables = [confusions(trial).assign(task=trial.recipe.task) for trial in trials]
        counts = {name: "Int64" for table in tables for name in table.select_dtypes("int")}
        show(pd.concat(tables).astype(counts), csv=True)


def _print_tables(trial: "Trial") -> None:
    from numsense_core.counting import findings, tables
    from numsense_core.counting.published import SOURCE, published_cells

    summary = tables.generalisation(trial)
    print(f"{trial.recipe.label} (--network {trial.recipe.name} in a study)\n")
    show(tables.readable(summary, trial.recipe.task))
    print(f"\n{findings.generalisation_finding(summary)}")
    print(f"Published: AlexNet in {SOURCE}. The last three columns are simple observers.")
    if scope := findings.weber_scope(trial.recipe):
        print(scope)
    for name, cells in tables.confusions(trial).groupby("test_set", sort=False):
        _, row, column, value = cells.columns
        paper = published_cells(trial.recipe.task, str(name))
        shown = {str(name): cells} | (
            {f"{name}, as published": paper}
            if len(paper) and trial.recipe.styles == ("circles",)
            else {}
        )
        for title, each in shown.items():
            matrix = each.pivot(index=row, columns=column, values=value)
            print(f"\n{title}\n{matrix.to_string(float_format='{:.3f}'.format, na_rep='*')}")
    print()
