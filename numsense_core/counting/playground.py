"""Trying a trained classifier on any style, and beside those trained on other mixes."""

from functools import lru_cache

import numpy as np

from numsense_core.counting import files
from numsense_core.counting.image_sets import COUNTS, ImageSet
from numsense_core.counting.recipe import Recipe
from numsense_core.counting.styles import Style
from numsense_core.counting.trial import Test


@lru_cache(maxsize=32)
def play(recipe: Recipe, style: Style) -> tuple[ImageSet, np.ndarray]:
    """Fresh images in any style and the trained classifier's answers, in a second or so."""
    from numsense_core.counting.classifier import load_classifier

    per_class = 100 if recipe.network == "compact" else 8
    images = Test(name="playground", styles=(style,), size=len(COUNTS) * per_class).images(recipe)
    return images, load_classifier(recipe).predict(images.stack(range(len(images))))


def siblings(recipe: Recipe) -> list[Recipe]:
    """The trained classifiers that differ from this one only in their styles, and then itself."""
    trained = [saved.recipe for saved in files.classifiers() if saved.recipe.task == recipe.task]
    others = [
        each for each in trained if each != recipe and each.replace(styles=recipe.styles) == recipe
    ]
    return [*sorted(others, key=lambda each: len(each.styles)), recipe]
