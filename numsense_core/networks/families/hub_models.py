"""Vision models on Hugging Face's hub, built by the classes of the transformers library.

Only a repository's settings and weights are fetched, and never its code.
"""

import inspect
import json
import math
import re
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from numsense_core.errors import InputError
from numsense_core.networks import downloads
from numsense_core.networks.families.library import Blueprint, LibraryModel
from numsense_core.networks.weights import HubWeights

if TYPE_CHECKING:
    from torch import nn

    from numsense_core.networks.checkpoints import Tensors

_SUGGESTED = [
    *(f"facebook/dinov2-{size}" for size in ("small", "base", "large")),
    "google/vit-base-patch16-224",
    "microsoft/resnet-50",
]
_SETTINGS = ("config.json", "preprocessor_config.json")


@dataclass(frozen=True)
class HubModel(LibraryModel):
    library = "transformers"
    kind_of_weights = HubWeights
    keeps_case = True

    @classmethod
    def could_be(cls, name: str) -> bool:
        is_id = re.fullmatch(r"(?!torchvision/|timm/)\w[\w.-]*/\w[\w.-]*", name, re.I)
        if is_id and not find_spec("transformers"):
            raise InputError(
                f"A Hugging Face model such as {name} needs the transformers extra. Install it "
                "with: pip install transformers"
            )
        return bool(is_id)

    @classmethod
    def names(cls) -> list[str]:
        return _SUGGESTED

    @classmethod
    def weights_of(cls, name: str) -> HubWeights | None:
        if not (cls.could_be(name) and downloads.hub_has(name, _SETTINGS[0])):
            return None
        if not downloads.hub_has(name, _SETTINGS[1]):
            raise InputError(f"{name} has no preprocessing for images. Choose a vision model.")
        for file in (downloads.HUB_FILE, "pytorch_model.bin"):
            if downloads.hub_has(name, file):
                return HubWeights(name, file)
        raise InputError(f"{name} has no PyTorch weights in a single file. Choose a smaller model.")

    @classmethod
    def blueprint(cls, name: str, side: int | None) -> Blueprint:
        import transformers

        config, processing = (downloads.hub_settings(name, file) for file in _SETTINGS)
        try:
            settings = transformers.AutoConfig.from_pretrained(config, trust_remote_code=False)
            processor = transformers.AutoImageProcessor.from_pretrained(
                processing.parent, trust_remote_code=False
            )
        except (ValueError, OSError) as error:
            raise InputError(
                f"transformers has no classes for {name}, and numsense never runs code from a hub. "
                "Upgrade transformers, or build it yourself and give it as package.module:factory."
            ) from error
        if getattr(settings, "mask_ratio", 0):
            raise InputError(f"{name} hides and shuffles patches at random. Choose timm's version.")
        usual, mean, std = _preprocessing(processor, name)
        written = {"config": json.loads(config.read_text("utf-8")), "resized": bool(side)}
        return Blueprint(written, side or usual, mean, std)

    @classmethod
    def construct(cls, **settings: Any) -> "nn.Module":
        kind, config = _class_and_config(settings["config"])
        return _for_images(kind(config).float(), resized=settings["resized"])

    def pretrained(self, path: Path) -> "nn.Module":
        module, untrained, _ = self._loaded(path.parent, use_safetensors=path.suffix != ".bin")
        for name, tensor in module.state_dict().items():
            if name in untrained and tensor.is_floating_point():
                tensor.fill_(math.nan)
        return _for_images(module, resized=json.loads(self.settings)["resized"])

    def renamed(self, saved: "Tensors") -> "Tensors":
        """transformers writes many tensors under older names, which only its loader knows."""
        import torch

        if "text_config" in json.loads(self.settings)["config"]:  # The module is one of two towers.
            return saved
        module, untrained, extra = self._loaded(
            None, state_dict=saved, ignore_mismatched_sizes=True
        )
        found = {name: each for name, each in module.state_dict().items() if name not in untrained}
        misfits = {name: saved[name] for name in untrained & saved.keys()}
        return found | misfits | dict.fromkeys(extra, torch.empty(0))

    def _loaded(self, folder: Path | None, **options: Any) -> tuple[Any, set[str], set[str]]:
        """The module, the tensors that its loader drew at random, and those that it left over."""
        kind, config = _class_and_config(json.loads(self.settings)["config"])
        module, report = kind.from_pretrained(
            folder, config=config, dtype="float32", output_loading_info=True, **options
        )
        untrained = {*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])}
        return module, untrained, set(report["unexpected_keys"])


def _class_and_config(written: dict[str, Any]) -> tuple[Any, Any]:
    """The class that the weights were saved from, so that no layer is left untrained."""
    import transformers

    transformers.logging.disable_progress_bar()
    config = transformers.CONFIG_MAPPING[written["model_type"]].from_dict(written)
    # A repository may ask for attention from a kernel on the hub, which is code.
    config._attn_implementation = None
    kind = getattr(transformers, (config.architectures or [""])[0], None)
    is_model = isinstance(kind, type) and issubclass(kind, transformers.PreTrainedModel)
    return kind if is_model else transformers.MODEL_MAPPING[type(config)], config


def _for_images(module: Any, *, resized: bool) -> "nn.Module":
    """The part that sees, made to take a batch of images as its one argument."""
    if "pixel_values" not in inspect.signature(module.forward).parameters:
        raise InputError(f"{type(module).__name__} takes no images. Choose a vision model.")
    module = getattr(module, "vision_model", module)
    can_stretch = "interpolate_pos_encoding" in inspect.signature(module.forward).parameters
    options = {"interpolate_pos_encoding": True} if resized and can_stretch else {}
    module.register_forward_pre_hook(partial(_by_name, options), with_kwargs=True)
    return module


def _by_name(options: dict[str, Any], _: Any, inputs: tuple, named: dict) -> tuple[tuple, dict]:
    return (), named | options | {"pixel_values": inputs[0]}


def _preprocessing(processor: Any, name: str) -> tuple[int, tuple[float, ...], tuple[float, ...]]:
    """The side, mean and std, read off what the processor makes of black, white and red images."""
    colours = np.array([[0, 0, 0], [255, 255, 255], [255, 0, 0]], np.uint8)
    images = [np.tile(colour, (256, 256, 1)) for colour in colours]
    pixels = processor(images=images, return_tensors="pt")["pixel_values"].double().numpy()
    if pixels.ndim == 4 and pixels.shape[1] == 3:
        black, white, red = pixels[:, :, pixels.shape[2] // 2, pixels.shape[3] // 2]
        if np.allclose(red, [white[0], *black[1:]], atol=1e-4):
            std = 1 / (white - black)
            mean, std = (tuple(each.round(6).tolist()) for each in (0 - black * std, std))
            return min(pixels.shape[2:]), mean, std
    raise InputError(
        f"{name} prepares its images by more than resizing and normalising them. Build it "
        "yourself with those steps, and give it as package.module:factory."
    )
