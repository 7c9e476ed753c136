"""torchvision's classifiers. A bare name that timm knows too is timm's."""

import json
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numsense_core.networks.families.library import Blueprint, LibraryModel, listed_by
from numsense_core.networks.weights import TorchHubWeights

if TYPE_CHECKING:
    from torch import nn

_PREFIX = "torchvision/"


@dataclass(frozen=True)
class TorchvisionModel(LibraryModel):
    """Named ``[torchvision/]MODEL[.WEIGHTS]``, such as ``torchvision/resnet50.imagenet1k_v1``."""

    library = "torchvision"
    kind_of_weights = TorchHubWeights

    @classmethod
    def could_be(cls, name: str) -> bool:
        return bool(re.fullmatch(rf"({_PREFIX})?[\w.]+", name))

    @classmethod
    def names(cls) -> list[str]:
        return [_PREFIX + name for name in listed_by("torchvision", _classifiers)]

    @classmethod
    def weights_of(cls, name: str) -> TorchHubWeights | None:
        found = cls.could_be(name) and _named(name)[1]
        return TorchHubWeights(found.url.rpartition("/")[2]) if found else None

    @classmethod
    def blueprint(cls, name: str, side: int | None) -> Blueprint:
        model, weights = _named(name)
        transform, settings = weights.transforms(), {"name": model, "tag": weights.name}
        if model.startswith("vit_"):  # Its weights fit one size only.
            settings["image_size"] = transform.crop_size[0]
        return Blueprint(settings, side or transform.crop_size[0], transform.mean, transform.std)

    @classmethod
    def construct(cls, tag: str = "", **settings: Any) -> "nn.Module":
        from torchvision.models import get_model

        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # Of initialisers.
            return get_model(**settings)

    def pretrained(self, path: Path) -> "nn.Module":
        settings = json.loads(self.settings)
        return self.construct(**settings, weights=settings["tag"])


def _classifiers() -> list[str]:
    from torchvision import models

    return models.list_models(models)


def _named(name: str) -> tuple[str, Any]:
    """The model's name, and torchvision's record of the weights if it has one."""
    from torchvision.models import get_model_weights

    model, _, tag = name.removeprefix(_PREFIX).partition(".")
    offered = get_model_weights(model).__members__ if model in _classifiers() else {}
    return model, offered.get(tag.upper() or "DEFAULT")
