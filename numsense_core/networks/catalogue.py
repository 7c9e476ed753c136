"""Every family of networks, and from a name to its network."""

import difflib
import pkgutil
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from numsense_core.errors import InputError
from numsense_core.networks import offering
from numsense_core.networks.architecture import Architecture
from numsense_core.networks.families.modules import REGISTERED
from numsense_core.networks.families.stacks import Stack
from numsense_core.networks.model import Absent, Model
from numsense_core.networks.names import Name
from numsense_core.networks.weights import Downloaded, Untrained, Weights, WeightsFile

#: Subclasses of ``Model``, as ``module:class``. The first that knows a name has it, and the
#: libraries come last because they are slow to ask.
FAMILIES = [
    "numsense_core.networks.families.stacks:Stack",
    "numsense_core.networks.families.references:Reference",
    "numsense_core.counting.family:TrainedClassifier",
    "numsense_core.networks.families.factories:Factory",
    "numsense_core.networks.families.timm_models:TimmModel",
    "numsense_core.networks.families.torchvision_models:TorchvisionModel",
    "numsense_core.networks.families.hub_models:HubModel",
]
#: The networks that were trained to name objects, and that the dashboard always offers.
SHORT_LIST = {
    "vgg16": "VGG16",
    "alexnet": "AlexNet",
    "resnet18": "ResNet-18",
    "vit-tiny": "ViT-Tiny",
}


def find_model(text: str) -> Model:
    """The network of a name, as ``Name`` reads it."""
    if text in REGISTERED:
        return REGISTERED[text]
    model = _member(name := _read(text))
    if (name.file or name.seed is not None) and not model.has_weights:
        raise InputError(f"{model.title} has no weights to change. Give its name alone.")
    return _as_named(model, name)


_read = lru_cache(Name.read)


@lru_cache(maxsize=64)
def _as_named(model: Model, name: Name) -> Model:
    title = model.title + f" at {name.side} px" * bool(name.side)
    if name.file:
        title += f", own weights ({Path(name.file).name})"
        return replace(model, title=title, weights=WeightsFile(name.file))
    if name.seed is not None:
        title += ", untrained" + f" (weights seed {name.seed})" * bool(name.seed)
        return replace(model, title=title, weights=Untrained(name.seed))
    return replace(model, title=title + ", trained" * isinstance(model.weights, Downloaded))


def usual_weights(base: str) -> Weights:
    """Those of a network that is not built for the purpose, since it may be vast."""
    for family in _families():
        if weights := family.weights_of(base if family.keeps_case else base.lower()):
            return weights
    raise _unknown(base)


def absent_model(title: str, architecture: Architecture) -> Model:
    """A saved study's network, of which this machine knows only the layers."""
    return (Stack if architecture.steps else Model)(title, architecture, Absent())


def model_titles(*, with_found: bool = True) -> dict[str, str]:
    """The networks to offer in a list. Listing them loads none."""
    titles: dict[str, str] = {}
    for name, title in SHORT_LIST.items():
        titles |= {name: f"{title}, trained", f"{name}-untrained": f"{title}, untrained"}
    titles |= {name: t for family in _families() for name, t in family.offered().items()}
    for name in offering.named() + (offering.found() if with_found else []):
        twin = [twin_of(name)] if _read(name).seed is None else []
        titles |= {each: each for each in (name, *twin) if each not in titles}
    return titles


def known_names() -> list[str]:
    """To search in. The hub has many more."""
    return list(dict.fromkeys(name for family in _families() for name in family.names()))


def twin_of(text: str) -> str:
    """The network untrained if it is trained, and the other way round. A reference has VGG16."""
    name = _read(text)
    fixed = (family.offered() for family in _families() if not family.has_weights)
    return "vgg16" if any(name.base.lower() in each for each in fixed) else str(name.twin)


def upbringing(name: str) -> str:
    """What a network on the short list has learnt, as a clause."""
    untrained = name.endswith("-untrained")
    return "has never been taught anything" if untrained else "was only taught to name objects"


def _families() -> Iterator[type[Model]]:
    return map(_imported, FAMILIES)


_imported = lru_cache(pkgutil.resolve_name)


def _member(name: Name) -> Model:
    if name.base in REGISTERED and not name.side:
        return REGISTERED[name.base]
    for family in _families():
        base = name.base if family.keeps_case else name.base.lower()
        if model := family.find_at(base, name.side) if name.side else family.find(base):
            return model
    raise _unknown(name.base)


def _unknown(name: str) -> InputError:
    known, typed = known_names(), name.lower()
    holding = sorted((each for each in known if typed and typed in each.lower()), key=len)
    near = [*dict.fromkeys(holding[:3] + difflib.get_close_matches(typed, known, 3))][:3]
    guess = f" Did you mean {' or '.join(near)}?" * bool(near)
    return InputError(
        f"There is no network '{name}'.{guess} Use a name from timm or torchvision, a Hugging "
        "Face id, a reference model such as blur, a classifier's name, or package.module:factory."
    )
