"""The paper's six experiments: what each trains on, and what it is tested with."""

from dataclasses import dataclass
from typing import Any

from numsense_core.counting.image_sets import COUNTS, PAIRS, Task
from numsense_core.counting.recipe import PAPER_IMAGES, PAPER_PAIRS, Recipe
from numsense_core.counting.styles import STYLES, Style
from numsense_core.counting.trial import Test, Trial
from numsense_core.errors import InputError

BASELINE = "baseline"


@dataclass(frozen=True)
class Experiment:
    title: str
    task: Task
    styles: dict[str, Style]


def _named(*names: str) -> dict[str, Style]:
    return {name: STYLES[name] for name in names}


EXPERIMENTS = {
    1: Experiment("Size", "count", _named("varied-sizes")),
    2: Experiment("Shape", "count", _named("triangles", "squares", "pentagons")),
    3: Experiment("Colour", "count", _named("swapped-colours")),
    4: Experiment("Outline", "count", _named("hollow")),
    5: Experiment(
        "Edge maps", "edges", {"scaled-up": Style(scale=1.5), "scaled-down": Style(scale=0.5)}
    ),
    6: Experiment("Comparison", "compare", _named("triangles", "hollow")),
}

#: Experiments that share a classifier.
SERIES: dict[Task, tuple[int, ...]] = {"count": (1, 2, 3, 4), "edges": (5,), "compare": (6,)}


def experiment_trial(
    numbers: tuple[int, ...], *, test_images: int | None = None, **settings: Any
) -> Trial:
    """The counting experiments with these numbers: any of 1 to 4, or 5, or 6.

    Its ``run`` trains the classifier if need be, and tests it on ``test_images`` of each class.
    ``settings`` are ``network``, ``styles``, ``images``, ``epochs`` and ``seed``.
    """
    if not numbers or set(numbers) - set(EXPERIMENTS):
        raise InputError(f"The experiments are numbered 1 to {len(EXPERIMENTS)}.")
    task = EXPERIMENTS[numbers[0]].task
    usual = {"images": PAPER_PAIRS if task == "compare" else PAPER_IMAGES}
    recipe = Recipe(task=task, **usual | settings)
    styles = {k: v for number in numbers for k, v in EXPERIMENTS[number].styles.items()}

    def size(name: str) -> int:
        if task == "compare":
            return len(PAIRS) * (test_images or 50)
        # The paper holds out 100 images a class of the kind it trains on, and tests on 1,000.
        return len(COUNTS) * (test_images or (100 if (name, task) == (BASELINE, "count") else 1000))

    tests = [Test(name=BASELINE, styles=recipe.training_set().styles, size=size(BASELINE))]
    tests += [Test(name=name, styles=(style,), size=size(name)) for name, style in styles.items()]
    return Trial(recipe=recipe, tests=tuple(tests))


def variety_trial(recipe: Recipe) -> Trial:
    """A short test of the classifier in every style."""
    size = len(COUNTS) * 100
    tests = (Test(name=name, styles=(style,), size=size) for name, style in STYLES.items())
    return Trial(recipe=recipe, tests=tuple(tests))
