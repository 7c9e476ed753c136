"""Networks before they are loaded, by name."""

import json
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.metadata import version
from typing import Any

from numsense_core.errors import InputError
from numsense_core.networks.architecture import ALEXNET, VGG16, Architecture
from numsense_core.networks.weights import (
    HubWeights,
    InMemory,
    TorchvisionWeights,
    Untrained,
    Weights,
    WeightsFile,
)
from numsense_core.runtime.store import store
from numsense_core.spec import digest


@dataclass(frozen=True)
class Model:
    title: str
    architecture: Architecture
    weights: Weights
    #: The name that timm builds it from, unless it is a plain stack or the user's own module.
    timm_name: str | None = None


#: The dashboard's short list. Each also has an untrained twin.
SHORT_LIST = {
    "vgg16": "VGG16",
    "alexnet": "AlexNet",
    "resnet18": "ResNet-18",
    "vit-tiny": "ViT-Tiny",
}

_STACKS = {
    "vgg16": (VGG16, HubWeights("timm/vgg16.tv_in1k")),
    "alexnet": (ALEXNET, TorchvisionWeights("alexnet-owt-7be5be79.pth")),
}
_TIMM_NAMES = {
    "resnet18": "resnet18.a1_in1k",
    "vit-tiny": "vit_tiny_patch16_224.augreg_in21k_ft_in1k",
}
_REGISTERED: dict[str, Model] = {}


@lru_cache(maxsize=64)
def find_model(name: str) -> Model:
    """Read ``NETWORK``, ``NETWORK-untrained``, ``NETWORK-untrained-SEED`` or ``NETWORK@FILE``."""
    if name in _REGISTERED:
        return _REGISTERED[name]
    base, _, file = name.partition("@")
    if file:
        model = _trained(base.lower())
        return replace(model, title=f"{model.title}, own weights", weights=WeightsFile(file))
    if twin := re.fullmatch(r"(.+)-untrained(?:-(\d{1,9}))?", name.lower()):
        model, seed = _trained(twin[1]), int(twin[2] or 0)
        title = f"{model.title}, untrained" + (f" (weights seed {seed})" if seed else "")
        return replace(model, title=title, weights=Untrained(seed))
    model = _trained(name.lower())
    return replace(model, title=f"{model.title}, trained")


def register_network(
    module: Any,
    *,
    side: int = 224,
    mean: tuple[float, ...] = Architecture.mean,
    std: tuple[float, ...] = Architecture.std,
) -> str:
    """Give any ``nn.Module`` a name that studies in this process can use as their network.

    The module takes RGB images of ``side`` pixels, normalised by ``mean`` and ``std``. It is
    copied, so it is not changed and later changes to it need a new call.
    """
    from numsense_core.networks.tracing import trace

    architecture = trace(module, side, mean=tuple(mean), std=tuple(std))
    weights = InMemory.of(module, architecture)
    name = f"module-{digest(architecture, weights.fingerprint())[:16]}"
    _REGISTERED[name] = Model(type(module).__name__, architecture, weights)
    return name


def _trained(name: str) -> Model:
    title = SHORT_LIST.get(name, name)
    if name in _STACKS:
        return Model(title, *_STACKS[name])
    timm_name = _TIMM_NAMES.get(name, name)
    # Asking timm takes seconds of imports, which a cached study should not pay.
    key = digest("timm", timm_name, version("timm"))
    if (entry := store().get(key)) is None:
        store().put(key, entry := {"about": _ask_timm(timm_name)})  # type: ignore[dict-item]
    about = json.loads(str(entry["about"]))
    architecture = Architecture.from_json(about["architecture"])
    return Model(title, architecture, HubWeights(about["repository"]), timm_name)


def _ask_timm(name: str) -> str:
    import timm

    from numsense_core.networks.tracing import trace

    try:
        module: Any = timm.create_model(name) if timm.is_model(name) and ":" not in name else None
    except RuntimeError:
        module = None
    if module is None:
        raise InputError(
            f"There is no network '{name}'. Use {', '.join(SHORT_LIST)}, a timm name or a trained "
            "classifier's name; add -untrained for random weights."
        )
    about = module.pretrained_cfg
    architecture = trace(module, about["input_size"][-1], mean=about["mean"], std=about["std"])
    repository = about.get("hf_hub_id") or f"timm/{name}"
    return json.dumps({"architecture": architecture.to_json(), "repository": repository})
