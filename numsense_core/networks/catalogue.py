"""Every family of networks, and from a name to its network."""

import pkgutil
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from numsense_core.errors import InputError
from numsense_core.networks.architecture import Architecture
from numsense_core.networks.families.modules import REGISTERED
from numsense_core.networks.families.stacks import Stack
from numsense_core.networks.model import Absent, Model
from numsense_core.networks.weights import Downloaded, Untrained, WeightsFile

#: Subclasses of ``Model``, as ``module:class``. The first that knows a name has it, and timm comes
#: last because it is slow to ask.
FAMILIES = [
    "numsense_core.networks.families.stacks:Stack",
    "numsense_core.networks.families.references:Reference",
    "numsense_core.counting.family:TrainedClassifier",
    "numsense_core.networks.families.timm_models:TimmModel",
]
#: The networks that were trained to name objects, and that the dashboard always offers.
SHORT_LIST = {
    "vgg16": "VGG16",
    "alexnet": "AlexNet",
    "resnet18": "ResNet-18",
    "vit-tiny": "ViT-Tiny",
}


def find_model(name: str) -> Model:
    """Read ``NETWORK``, ``NETWORK-untrained``, ``NETWORK-untrained-SEED`` or ``NETWORK@FILE``."""
    if name in REGISTERED:
        return REGISTERED[name]
    base, _, file = name.partition("@")
    twin = None if file else re.fullmatch(r"(.+)-untrained(?:-(\d{1,9}))?", name.lower())
    model = _member(twin[1] if twin else base.lower())
    if (file or twin) and not model.has_weights:
        raise InputError(f"{model.title} has no weights to change. Give its name alone.")
    return _with_weights(model, file, int(twin[2] or 0) if twin else None)


@lru_cache(maxsize=64)
def _with_weights(model: Model, file: str, seed: int | None) -> Model:
    if file:
        return replace(model, title=f"{model.title}, own weights", weights=WeightsFile(file))
    if seed is not None:
        title = f"{model.title}, untrained" + (f" (weights seed {seed})" if seed else "")
        return replace(model, title=title, weights=Untrained(seed))
    trained = ", trained" * isinstance(model.weights, Downloaded)
    return replace(model, title=model.title + trained)


def absent_model(title: str, architecture: Architecture) -> Model:
    """A saved study's network, of which this machine knows only the layers."""
    return (Stack if architecture.steps else Model)(title, architecture, Absent())


def model_titles() -> dict[str, str]:
    """The networks to offer in a list. Listing them loads none."""
    titles: dict[str, str] = {}
    for name, title in SHORT_LIST.items():
        titles |= {name: f"{title}, trained", f"{name}-untrained": f"{title}, untrained"}
    return titles | {name: t for family in _families() for name, t in family.offered().items()}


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


def _families() -> Iterator[type[Model]]:
    return map(_imported, FAMILIES)


_imported = lru_cache(pkgutil.resolve_name)


def _member(name: str) -> Model:
    for family in _families():
        if model := family.find(name):
            return model
    raise InputError(
        f"There is no network '{name}'. Use {', '.join(SHORT_LIST)}, a reference model such as "
        "blur, a timm name or a trained classifier's name; add -untrained for random weights."
    )
