"""A trial's figures, with the paper's beside them."""

import pandas as pd

from numsense_core.counting import files, tables
from numsense_core.counting.published import SOURCE, TABLES, published_cells
from numsense_core.counting.trial import Test, Trial
from numsense_core.results.figure import Figure, Plate


def published_matrix(trial: Trial, test: Test) -> Figure | None:
    """It is shown only beside a classifier that learnt from the paper's kind of image."""
    from numsense_core.charts.counting import confusion

    if (cells := published_cells(trial.recipe.task, test.name)).empty or trial.recipe.styles != (
        "circles",
    ):
        return None
    number = TABLES[trial.recipe.task, test.name]
    caption = (
        f"Published: AlexNet in {SOURCE}, Table {number}. Cells that are not certain are empty."
    )
    return Figure(f"published-table-{number}", caption, confusion(cells, published=True), cells)


def matrices(trial: Trial, test: Test, name: str) -> Plate:
    """Ours, and beside it the paper's if there is one."""
    from numsense_core.charts.counting import confusion

    table = tables.confusion(test.images(trial.recipe), trial.required_answers(test)["network"])
    panels = [
        (f"Measured: {trial.recipe.learner.title}", Figure(name, "", confusion(table), table))
    ]
    caption = f"{trial.recipe.label}, tested on {test.name.replace('-', ' ')}."
    if paper := published_matrix(trial, test):
        panels.append(("Published: AlexNet", paper))
        caption += f" {paper.caption}"
    return Plate.of(name, caption, [panels])


def edge_pixels(trial: Trial, test: Test, name: str) -> Figure:
    from numsense_core.charts.counting import edge_histograms

    table = tables.edge_pixels(trial, test)
    return Figure(name, "Edge pixels in the images of each count.", edge_histograms(table), table)


def trial_figures(trial: Trial) -> list[Figure]:
    from numsense_core.charts import controls, counting

    recipe, task = trial.recipe, trial.recipe.task
    history = pd.DataFrame(files.history_so_far(recipe))
    curve = counting.learning_curve(history, recipe.epoch_count)
    figures = [Figure(f"{task}-learning", f"How it learnt: {recipe.label}.", curve, history)]
    for test in trial.tests:
        figures.append(matrices(trial, test, name := f"{task}-{test.name}"))
        if task == "edges":
            figures.append(edge_pixels(trial, test, f"{name}-pixels"))
        elif task == "compare":
            ratios = tables.by_ratio(test.images(recipe), trial.required_answers(test)["network"])
            chart = controls.ratio_curves(ratios.assign(test_set=test.name), "test_set")
            figures.append(Figure(f"{name}-ratio", "Accuracy against the ratio.", chart, ratios))
    if task == "count":
        table = tables.variety([trial])
        figures.append(
            Figure("count-accuracy", "Accuracy on each test set.", counting.variety(table), table)
        )
    return figures
