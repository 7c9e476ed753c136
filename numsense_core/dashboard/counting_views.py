"""The parts of the pages about counting classifiers."""

from functools import lru_cache

import numpy as np
import pandas as pd
import streamlit as st

from numsense_core.charts import counting as charts
from numsense_core.charts.neurons import PICK
from numsense_core.counting import files, tables
from numsense_core.counting.findings import weber_scope
from numsense_core.counting.image_sets import ImageSet
from numsense_core.counting.published import SOURCE
from numsense_core.counting.recipe import Recipe
from numsense_core.counting.trial import Test, Trial
from numsense_core.dashboard import display, jobs, state
from numsense_core.dashboard.site import in_classroom
from numsense_core.results.figure import Figure
from numsense_core.runtime.job import Job
from numsense_core.spec import command_line
from numsense_core.stimuli.export import data_url, png
from numsense_core.text import counted

SHOWN_IMAGES = 8


def follow_training(slot: str, trial: Trial) -> bool:
    """As ``jobs.follow``, with the learning curve as it grows. AlexNet waits to be asked for."""
    if trial.is_done():
        return jobs.follow(slot, None)
    recipe = trial.recipe
    if not (trial.trained or may_start(slot, trial, recipe)):
        return False

    def news() -> object:
        return len(files.history_so_far(recipe)), sum(
            bool(trial.answers(test)) for test in trial.tests
        )

    if jobs.follow(slot, trial, news=news):
        return True
    if not trial.trained:
        training = recipe.training_set()
        display.gallery(list(training.stack(range(6))), across=8)
        learning_curve(recipe)
    return False


def may_start(slot: str, job: Job, recipe: Recipe) -> bool:
    """A job that may train AlexNet first shows its cost, and a button."""
    if recipe.network == "compact" or job.is_done() or jobs.was_asked_for(job):
        return True
    jobs.follow(slot, None)
    st.info(
        "AlexNet takes a quarter of an hour to an hour on two cores, and with its epochs 1.4 GB of "
        "disk. You can leave and come back; it resumes if stopped."
    )
    # In a classroom it would hold up everyone's jobs, and nobody could cancel it.
    st.button(
        "Train AlexNet", type="primary", on_click=jobs.ask_for, args=(job,), disabled=in_classroom()
    )
    return False


def learning_curve(recipe: Recipe) -> None:
    if history := files.history_so_far(recipe):
        table = pd.DataFrame(history)
        display.chart(charts.learning_curve(table, recipe.epoch_count), "learning-curve", table)


def generalisation(trial: Trial, table: pd.DataFrame) -> Test:
    """The table, a row per test set. Returns the test whose row is open."""
    tests = {test.name: test for test in trial.tests if test.name in set(table["test_set"])}
    shown = tables.readable(table, trial.recipe.task)
    shown.insert(1, "Images", [_strip(test.images(trial.recipe)) for test in tests.values()])
    config = {"Images": st.column_config.ImageColumn(width=170)}

    def row_picked() -> None:
        if cells := st.session_state["tests"].selection.cells:
            state.update(test=list(tests)[cells[0][0]])

    display.table(
        shown,
        "generalisation",
        table,
        column_config=config,
        row_height=56,
        key="tests",
        on_select=row_picked,
        selection_mode="single-cell",
    )
    compared = "the pairs 3:4 to 7:8" if trial.recipe.task == "compare" else "all counts"
    display.caption(
        f"Published: AlexNet in {SOURCE}, over {compared}, where every cell is certain. The last "
        "three columns are simple observers: two that see only those measures, and one that "
        f"counts connected components. {weber_scope(trial.recipe)}"
    )
    worst = table.sort_values("accuracy")["test_set"].iloc[0]
    return tests[state.choice("Open a row", "test", tests.keys(), worst, st.pills, required=True)]


def confusion(
    images: ImageSet, answers: np.ndarray, name: str, paper: Figure | None = None
) -> None:
    """The matrix beside any published one, and the images in the clicked cell or the worst."""
    table = tables.confusion(images, answers)
    row_name, column_name, value = table.columns
    left, right = st.columns(2, gap="medium")
    if paper:
        left.markdown("**Measured**")
        right.markdown("**Published**")
    with left:
        event = display.chart(
            charts.confusion(table, clickable=True),
            f"confusion-{name}",
            table,
            key=f"cell {name}",
            on_select="rerun",
        )
    mistakes = (
        1 - table[value]
        if images.task == "compare"
        else table[value] * (table[row_name] != table[column_name])
    )
    cell = (event.selection[PICK] or [table.loc[mistakes.idxmax()]])[0]
    row, column = int(cell[row_name]), int(cell[column_name])
    found = tables.in_cell(images, answers, row, column)
    if paper:
        with right:
            display.chart(paper.chart, paper.name, paper.data, paper.caption)
    with st.container() if paper else right:
        what = (
            f"{row} on the left and {column} on the right, mistakes first"
            if images.task == "compare"
            else f"{row} seen as {column}"
        )
        st.markdown(f"**{counted(len(found), 'image')} of {what}**")
        display.gallery([images[index] for index in found[:SHOWN_IMAGES]], across=8 if paper else 4)
        st.caption("Click any cell to see its images.")


def closing(recipe: Recipe, experiments: tuple[int, ...] = ()) -> None:
    """The way into a study of the classifier, its file, and the commands of any experiments."""
    if (path := files.finished_path(recipe)).exists():
        with st.container(horizontal=True, vertical_alignment="center"):
            state.link(
                "number_sense",
                "Did learning to count create number neurons?",
                settings={"network": recipe.name},
            )
            display.download("Save the classifier", path.name, path.read_bytes)
    if not experiments:
        return
    options = recipe.command_options()
    display.command(
        "\n".join(command_line(["counting"], {"experiment": n, **options}) for n in experiments)
    )


@lru_cache(maxsize=64)
def _strip(images: ImageSet) -> str:
    framed = np.pad(images.stack([1, 3, 5]), ((0, 0), (1, 1), (1, 1), (0, 0)), constant_values=128)
    return data_url(png(np.hstack(list(framed))))
