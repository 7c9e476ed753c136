"""A trial's answers as the paper's tables."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from numsense_core.counting.image_sets import COUNTS, ImageSet, Task
from numsense_core.counting.published import published_accuracy
from numsense_core.counting.trial import Test, Trial
from numsense_core.stats.inference import binomial_interval
from numsense_core.text import weber_text

if TYPE_CHECKING:
    from numsense_core.stats.choice import ChoiceFit

#: The reference observers, by their columns in the generalisation table.
OBSERVERS = ("equalised", "shortcut", "counter")
_WEBER = ["weber", "weber_low", "weber_high", "weber_bound"]


def observer_names(task: Task) -> dict[str, str]:
    if task == "edges":
        names = ("Edges only", "Area + edges", "Components")
    else:
        names = ("Ink only", "Ink + edges", "Components")
    return dict(zip(OBSERVERS, names, strict=True))


def generalisation(trial: Trial) -> pd.DataFrame:
    """A row per finished test: accuracy with its 95% interval, the observers', and the paper's."""
    rows = []
    for test in trial.tests:
        if (answers := trial.answers(test)) is None:
            continue
        images = test.images(trial.recipe)
        right = answers["network"] == images.classes
        low, high = binomial_interval(int(right.sum()), len(right), 0.95)
        row = {"test_set": test.name, "accuracy": right.mean(), "low": low, "high": high}
        if images.task == "compare":
            smaller, larger = np.sort(images.counts).T
            row["adjacent"] = right[(larger - smaller == 1) & (smaller >= 3)].mean()
            fit = choice_fit(images, answers["network"])
            row |= dict(zip(_WEBER, (fit.weber, *fit.weber_interval, fit.weber_bound), strict=True))
        else:
            row["bias"] = (answers["network"] - images.classes).mean()
        as_published = trial.recipe.styles == ("circles",)
        row["published"] = published_accuracy(images.task, test.name) if as_published else np.nan
        rows.append(row | {name: (answers[name] == images.classes).mean() for name in OBSERVERS})
    return pd.DataFrame(rows)


def readable(table: pd.DataFrame, task: Task) -> pd.DataFrame:
    """A ``generalisation`` table, worded for reading."""
    share = "{:.1%}".format
    ends = zip(table["low"], table["high"], strict=True)
    table = table.assign(interval=[f"{low:.1%} to {high:.1%}" for low, high in ends])
    if "weber" in table:
        table["weber"] = [weber_text(*fit) or None for fit in table[_WEBER].to_numpy()]
    columns: dict[str, tuple[str, Callable[[Any], str]]] = {
        "test_set": ("Test set", str),
        "accuracy": ("Accuracy", share),
        "interval": ("95% interval", str),
        "adjacent": ("Pairs 3:4 to 7:8", share),
        "published": ("Published", share),
        "bias": ("Mean miscount", "{:+z.2f}".format),
        "weber": ("Weber fraction", str),
        **{name: (title, share) for name, title in observer_names(task).items()},
    }
    worded = {
        title: table[name].map(word, na_action="ignore")
        for name, (title, word) in columns.items()
        if name in table
    }
    return pd.DataFrame(worded, dtype=object).fillna("–")


def confusion(images: ImageSet, answers: np.ndarray) -> pd.DataFrame:
    """The probability of seeing each count n as each count; or, per pair, of being right."""
    if images.task == "compare":
        trials = pd.DataFrame(images.counts, columns=["left", "right"])
        pairs = trials.assign(accuracy=answers == images.classes).groupby(["left", "right"])
        return pairs["accuracy"].mean().reset_index()
    matrix = pd.crosstab(images.counts[:, 0], answers + 1, normalize="index")
    matrix = matrix.reindex(index=COUNTS, columns=COUNTS, fill_value=0.0)
    return (
        matrix.rename_axis(index="n", columns="perceived")
        .stack()
        .rename("probability")
        .reset_index()
    )


def confusions(trial: Trial) -> pd.DataFrame:
    """For each ``test_set``, how often each count was seen as each other, or each pair ordered."""
    tables = {
        test.name: confusion(test.images(trial.recipe), trial.required_answers(test)["network"])
        for test in trial.tests
    }
    return pd.concat(tables, names=["test_set"]).reset_index("test_set").reset_index(drop=True)


def in_cell(images: ImageSet, answers: np.ndarray, row: int, column: int) -> np.ndarray:
    """The images behind one cell of ``confusion``; in a comparison, the mistakes first."""
    if images.task != "compare":
        return np.flatnonzero((images.counts[:, 0] == row) & (answers + 1 == column))
    found = np.flatnonzero((images.counts == (row, column)).all(axis=1))
    return found[np.argsort(answers[found] == images.classes[found], kind="stable")]


def choice_fit(images: ImageSet, answers: np.ndarray) -> "ChoiceFit":
    from numsense_core.stats.choice import fit_choices

    return fit_choices(np.log2(images.counts[:, 1:] / images.counts[:, :1]), answers == 1)


def by_ratio(images: ImageSet, answers: np.ndarray) -> pd.DataFrame:
    """Accuracy against the larger count over the smaller, with the fit if there is one."""
    right = choice_fit(images, answers).right
    trials = {
        "ratio": images.counts.max(axis=1) / images.counts.min(axis=1),
        "accuracy": answers == images.classes,
        "fit": np.where(images.classes, right, 1 - right),
    }
    return pd.DataFrame(trials).groupby("ratio", as_index=False).mean()


def edge_pixels(trial: Trial, test: Test) -> pd.DataFrame:
    """Each class's histogram of edge pixels, as in the paper's Figure 10."""
    from numsense_core.counting.observers import EDGE

    pixels = np.expm1(trial.required_answers(test)["features"][:, EDGE]).round()
    width = max(2, round(np.ptp(pixels) / 15))
    images = pd.DataFrame(
        {"n": test.images(trial.recipe).counts[:, 0], "pixels": pixels // width * width}
    )
    return images.groupby("n")["pixels"].value_counts(normalize=True).rename("share").reset_index()


def variety(trials: list[Trial]) -> pd.DataFrame:
    """Accuracy for each training mix in each test style."""
    tables = [
        table.assign(
            trained_on=" + ".join(trial.recipe.styles),
            seen=table["test_set"].isin(trial.recipe.styles),
        )
        for trial in trials
        if not (table := generalisation(trial)).empty
    ]
    columns = ["trained_on", "test_set", "accuracy", "seen"]
    return pd.concat(tables)[columns] if tables else pd.DataFrame(columns=columns)
