"""From a network's name to its description, trained classifiers included."""

import re

from numsense_core.counting import files
from numsense_core.counting.recipe import LEARNERS
from numsense_core.errors import InputError
from numsense_core.networks.catalogue import SHORT_LIST, Model, find_model
from numsense_core.runtime.library import CLASSIFIERS


def model_named(name: str) -> Model:
    if not re.fullmatch(rf"({'|'.join(LEARNERS)})-[a-z]+-[0-9a-f]{{8}}", name):
        return find_model(name)
    if not (path := CLASSIFIERS.path(name)).is_file():
        raise InputError(
            f"The classifier {name} is not on this machine. Train it, or open its file."
        )
    recipe = files.read(path).recipe
    return Model(recipe.label, recipe.learner.architecture, files.ClassifierWeights(str(path)))


def twin_of(name: str) -> str:
    """A network on the short list, untrained if it is trained and the other way round."""
    trained = name.removesuffix("-untrained")
    if trained not in SHORT_LIST:
        return "vgg16"
    return f"{name}-untrained" if name == trained else trained


def upbringing(name: str) -> str:
    """What a network on the short list has learnt, as a clause."""
    untrained = name.endswith("-untrained")
    return "has never been taught anything" if untrained else "was only taught to name objects"


def model_titles() -> dict[str, str]:
    """The networks to offer in a list. Listing them loads none."""
    titles: dict[str, str] = {}
    for name, title in SHORT_LIST.items():
        titles |= {name: f"{title}, trained", f"{name}-untrained": f"{title}, untrained"}
    return titles | {saved.path.stem: saved.recipe.label for saved in files.classifiers()}
