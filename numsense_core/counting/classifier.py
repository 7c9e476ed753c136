"""The classifier itself: five convolutions and three dense layers."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn

from numsense_core.counting import files
from numsense_core.counting.recipe import Recipe
from numsense_core.networks.device import best_device
from numsense_core.networks.network import normalise
from numsense_core.networks.stack import build_features, build_head
from numsense_core.runtime.library import CLASSIFIERS

#: Pixels per batch when predicting: enough to keep the processor busy and stay in its cache.
PREDICTION_PIXELS = 2**20


class Classifier(nn.Module):
    """Laid out as torchvision's AlexNet, with He-normal weights from torch's random state."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.architecture = recipe.architecture
        self.features = build_features(self.architecture)
        self.classifier = build_head(self.architecture, recipe.learner.dropout)
        for name, parameter in self.named_parameters():
            if name.endswith("bias") or parameter is self.classifier[-1].weight:
                nn.init.zeros_(parameter)
            else:
                nn.init.kaiming_normal_(parameter, nonlinearity="relu")
        self.device = best_device()
        self.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        """Class scores for RGB bytes, shape (images, side, side, 3)."""
        signal = normalise(images.to(self.device), self.architecture)
        return self.classifier(self.features(signal).flatten(1))

    @torch.inference_mode()
    def predict(self, images: np.ndarray) -> np.ndarray:
        """The likeliest class of each image."""
        self.eval()
        batches = torch.from_numpy(images).split(PREDICTION_PIXELS // self.architecture.side**2)
        return torch.cat([self(batch).argmax(1) for batch in batches]).cpu().numpy()


def load_classifier(recipe: Recipe) -> Classifier:
    """The finished classifier, kept loaded for the next call."""
    path = files.finished_path(recipe)
    return _load(path, path.stat().st_mtime_ns, best_device())


@lru_cache(maxsize=3)
def _load(path: Path, modified: int, device: torch.device) -> Classifier:
    return read_classifier(path)


def read_classifier(path: Path) -> Classifier:
    with torch.random.fork_rng(devices=[]):
        classifier = Classifier(files.read_whole(path).recipe)
    with CLASSIFIERS.reading(path):
        classifier.load_state_dict(load_file(path))
    return classifier
