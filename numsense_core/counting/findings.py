"""A classifier's results in a sentence."""

import numpy as np
import pandas as pd

from numsense_core.counting.image_sets import ImageSet
from numsense_core.counting.recipe import Recipe


def play_finding(recipe: Recipe, images: ImageSet, answers: np.ndarray) -> str:
    error = answers - images.classes
    lean = (
        f", {'over' if error.mean() > 0 else 'under'}counting by {abs(error.mean()):.1f} on average"
    )
    return (
        f"Trained on {' + '.join(recipe.styles)}, it gets {np.mean(error == 0):.1%} of these "
        f"{len(images)} fresh images right{lean if abs(error.mean()) >= 0.05 else ''}."
    )


def generalisation_finding(table: pd.DataFrame) -> str:
    baseline, worst = table.iloc[0], table.sort_values("accuracy").iloc[0]
    opening = (
        f"The network gets {baseline.accuracy:.1%} right on new images like those it trained on"
    )
    if worst.test_set == baseline.test_set:
        return f"{opening}."
    return (
        f"{opening}, and {worst.accuracy:.0%} on its worst test, "
        f"{worst.test_set.replace('-', ' ')}, where counting connected components gets "
        f"{worst.counter:.0%}."
    )


def variety_finding(table: pd.DataFrame) -> str:
    mix = table[table["trained_on"] == table["trained_on"].iloc[-1]]
    seen, unseen = mix[mix["seen"]], mix[~mix["seen"]]
    opening = (
        f"Trained on {mix['trained_on'].iloc[0]}, it averages {seen['accuracy'].mean():.0%} there"
    )
    if unseen.empty:
        return f"{opening}."
    worst = unseen.sort_values("accuracy").iloc[0]
    return (
        f"{opening} and {unseen['accuracy'].mean():.0%} in other styles, down to "
        f"{worst.accuracy:.0%} on {worst.test_set}."
    )


def weber_scope(recipe: Recipe) -> str:
    """Nothing, unless the classifier compares."""
    return (
        f"Weber fractions are for 1 to 8 items, after training on {recipe.images:,} images, with "
        "95% intervals."
    ) * (recipe.task == "compare")
