"""The networks that timm builds."""

import json
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, Self

from numsense_core.networks.architecture import Architecture
from numsense_core.networks.model import Model
from numsense_core.networks.weights import HubWeights
from numsense_core.runtime.cache import Entry

if TYPE_CHECKING:
    from torch import nn

_SHORT_NAMES = {
    "resnet18": ("ResNet-18", "resnet18.a1_in1k"),
    "vit-tiny": ("ViT-Tiny", "vit_tiny_patch16_224.augreg_in21k_ft_in1k"),
}


@dataclass(frozen=True)
class TimmModel(Model):
    timm_name: str

    @classmethod
    @lru_cache(maxsize=64)
    def find(cls, name: str) -> Self | None:
        title, name = _SHORT_NAMES.get(name, (name, name))
        try:
            about = json.loads(_Description(name, version("timm")).text(lambda: _ask(name)))
        except _NotInTimm:
            return None
        architecture = Architecture.from_json(about["architecture"])
        return cls(title, architecture, HubWeights(about["repository"]), name)

    def build(self) -> "nn.Module":
        import timm

        return timm.create_model(self.timm_name)


@dataclass(frozen=True)
class _Description(Entry):
    """Asking timm takes seconds of imports, which a cached study should not pay."""

    name: str
    timm_version: str


class _NotInTimm(Exception):
    pass


def _ask(name: str) -> str:
    import timm

    from numsense_core.networks.tracing import trace

    if not timm.is_model(name) or ":" in name:
        raise _NotInTimm
    try:
        module: Any = timm.create_model(name)
    except RuntimeError:  # The part after the dot names no weights.
        raise _NotInTimm from None
    about = module.pretrained_cfg
    architecture = trace(module, about["input_size"][-1], mean=about["mean"], std=about["std"])
    repository = about.get("hf_hub_id") or f"timm/{name}"
    return json.dumps({"architecture": architecture.to_json(), "repository": repository})
