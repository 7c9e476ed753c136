"""Plain stacks of convolutions, such as VGG16, whose geometry is known without running them.

The convolutions are loaded alone, which spares VGG16's dense head: 500 MB that few studies read.
"""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Self

from numsense_core.networks.architecture import Architecture, Region
from numsense_core.networks.layer import Step
from numsense_core.networks.model import Model
from numsense_core.networks.stack_layers import Head
from numsense_core.networks.unit import Unit, stack_field, window_cost
from numsense_core.networks.weights import HubWeights, TorchvisionWeights

if TYPE_CHECKING:
    from torch import nn

    from numsense_core.networks.checkpoints import Tensors
    from numsense_core.networks.network import Network


def _vgg_block(channels: int, convolutions: int) -> tuple[Step, ...]:
    return (*[Step(channels, kernel=3, padding=1)] * convolutions, Step(None, kernel=2, stride=2))


_VGG16_BLOCKS = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))
VGG16_STEPS = sum((_vgg_block(*block) for block in _VGG16_BLOCKS), ())
_VGG16_HEAD = Head(7, (4096, "relu", "dropout", 4096, "relu", "dropout", 1000))
_POOL = Step(None, kernel=3, stride=2)
ALEXNET_STEPS = (
    *(Step(64, kernel=11, stride=4, padding=2), _POOL),
    *(Step(192, kernel=5, padding=2), _POOL),
    *(Step(channels, kernel=3, padding=1) for channels in (384, 256, 256)),
    _POOL,
)
_MEMBERS = {
    "vgg16": ("VGG16", VGG16_STEPS, _VGG16_HEAD, HubWeights("timm/vgg16.tv_in1k")),
    "alexnet": (
        "AlexNet",
        ALEXNET_STEPS,
        Head.as_in_alexnet(6, 4096, 1000),
        TorchvisionWeights("alexnet-owt-7be5be79.pth"),
    ),
}
#: timm's names for VGG's dense layers, and torchvision's.
_DENSE = {
    "pre_logits.fc1": "classifier.0",
    "pre_logits.fc2": "classifier.3",
    "head.fc": "classifier.6",
}


@dataclass(frozen=True)
class Stack(Model):
    @classmethod
    def find(cls, name: str) -> Self | None:
        return cls.find_at(name, 224)

    @classmethod
    @lru_cache(maxsize=16)
    def find_at(cls, name: str, side: int) -> Self | None:
        if name not in _MEMBERS:
            return None
        title, steps, head, weights = _MEMBERS[name]
        return cls(title, Architecture.stack(side, steps, head), weights)

    @classmethod
    def names(cls) -> list[str]:
        return list(_MEMBERS)

    def build(self) -> "nn.Module":
        from numsense_core.networks.stack import build_features

        return build_features(self.architecture)

    def network(self, module: "nn.Module") -> "Network":
        from numsense_core.networks.loading import load
        from numsense_core.networks.stack import StackNetwork

        whole = _WholeStack(self.title, self.architecture, self.weights)
        return StackNetwork(self.architecture, module, partial(load, whole))

    def known_field(self, unit: Unit) -> Region | None:
        is_plain = unit.layer.steps
        return stack_field(unit, self.architecture.side) if is_plain else super().known_field(unit)

    def unit_cost(self, unit: Unit) -> float:
        is_plain = unit.layer.steps
        return window_cost(unit, self.architecture.side) if is_plain else super().unit_cost(unit)


@dataclass(frozen=True)
class _WholeStack(Model):
    """The same network with its head, and read as any other module is."""

    reentrant = True

    def build(self) -> "nn.Module":
        from numsense_core.networks.stack import build_whole

        return build_whole(self.architecture)

    def renamed(self, saved: "Tensors") -> "Tensors":
        for theirs, ours in _DENSE.items():
            if f"{theirs}.weight" in saved:  # timm holds two of them as convolutions.
                saved[f"{ours}.weight"] = saved.pop(f"{theirs}.weight").flatten(1)
                saved[f"{ours}.bias"] = saved.pop(f"{theirs}.bias")
        return saved
