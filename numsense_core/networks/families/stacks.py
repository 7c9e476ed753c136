"""Plain stacks of convolutions, such as VGG16, whose geometry is known without running them.

Building only the convolutions spares VGG16's dense head: 500 MB that no study reads.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from numsense_core.networks.architecture import ALEXNET, VGG16, Region
from numsense_core.networks.model import Model
from numsense_core.networks.unit import Unit, stack_field, window_cost
from numsense_core.networks.weights import HubWeights, TorchvisionWeights

if TYPE_CHECKING:
    from torch import nn

    from numsense_core.networks.network import Network

_MEMBERS = {
    "vgg16": ("VGG16", VGG16, HubWeights("timm/vgg16.tv_in1k")),
    "alexnet": ("AlexNet", ALEXNET, TorchvisionWeights("alexnet-owt-7be5be79.pth")),
}


@dataclass(frozen=True)
class Stack(Model):
    prefix_in_files = "features."

    @classmethod
    def find(cls, name: str) -> Self | None:
        return cls(*_MEMBERS[name]) if name in _MEMBERS else None

    def build(self) -> "nn.Module":
        from numsense_core.networks.stack import build_features

        return build_features(self.architecture)

    def network(self, module: "nn.Module") -> "Network":
        from numsense_core.networks.stack import StackNetwork

        return StackNetwork(self.architecture, module)

    def known_field(self, unit: Unit) -> Region:
        return stack_field(unit, self.architecture.side)

    def unit_cost(self, unit: Unit) -> float:
        return window_cost(unit, self.architecture.side)
