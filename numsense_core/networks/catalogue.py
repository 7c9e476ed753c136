"""The networks that a study can name."""

from dataclasses import dataclass

from numsense_core.networks.architecture import VGG16, Architecture
from numsense_core.networks.weights import HubWeights, Untrained, Weights


@dataclass(frozen=True)
class Model:
    """A network before it is loaded."""

    title: str
    architecture: Architecture
    weights: Weights


MODELS = {
    "vgg16": Model("VGG16, trained on ImageNet", VGG16, HubWeights("timm/vgg16.tv_in1k")),
    "vgg16-untrained": Model("VGG16, untrained", VGG16, Untrained()),
}
