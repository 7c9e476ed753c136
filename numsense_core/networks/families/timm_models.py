"""The networks that timm builds."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numsense_core.networks.families.library import Blueprint, LibraryModel, listed_by
from numsense_core.networks.weights import HubWeights

if TYPE_CHECKING:
    from torch import nn

_SHORT_NAMES = {
    "resnet18": ("ResNet-18", "resnet18.a1_in1k"),
    "vit-tiny": ("ViT-Tiny", "vit_tiny_patch16_224.augreg_in21k_ft_in1k"),
}


@dataclass(frozen=True)
class TimmModel(LibraryModel):
    library = "timm"
    kind_of_weights = HubWeights

    @classmethod
    def could_be(cls, name: str) -> bool:
        return bool(re.fullmatch(r"[\w.-]+", _in_timm(name)))

    @classmethod
    def title_of(cls, name: str) -> str:
        return _SHORT_NAMES[name][0] if name in _SHORT_NAMES else _in_timm(name)

    @classmethod
    def names(cls) -> list[str]:
        return [*_SHORT_NAMES, *listed_by("timm", _pretrained_names)]

    @classmethod
    def weights_of(cls, name: str) -> HubWeights | None:
        if not (cls.could_be(name) and (about := _configuration(name))):
            return None
        return HubWeights(about.hf_hub_id or f"timm/{_in_timm(name)}")

    @classmethod
    def blueprint(cls, name: str, side: int | None) -> Blueprint:
        about, settings = _configuration(name), dict[str, Any](model_name=_in_timm(name))
        if side and about.fixed_input_size:  # timm then resamples the embedding of positions.
            settings["img_size"] = side
        return Blueprint(settings, side or about.input_size[-1], about.mean, about.std)

    @classmethod
    def construct(cls, **settings: Any) -> "nn.Module":
        import timm

        return timm.create_model(**settings)

    def pretrained(self, path: Path) -> "nn.Module":
        # With custom_load, timm would take the hub's file for the original NumPy archive.
        source = {"file": str(path), "custom_load": False}
        settings = json.loads(self.settings)
        return self.construct(**settings, pretrained=True, pretrained_cfg_overlay=source)


def _in_timm(name: str) -> str:
    """Without what the hub puts before it."""
    return (
        _SHORT_NAMES[name][1] if name in _SHORT_NAMES else re.sub("^(hf[-_]hub:)?timm/", "", name)
    )


def _configuration(name: str) -> Any:
    import timm

    try:
        return timm.is_model(name := _in_timm(name)) and timm.get_pretrained_cfg(name)
    except RuntimeError:  # The part after the dot names no weights.
        return None


def _pretrained_names() -> list[str]:
    import timm

    tagged = timm.list_models(pretrained=True)
    return [each for name in tagged for each in (name.partition(".")[0], name)]
