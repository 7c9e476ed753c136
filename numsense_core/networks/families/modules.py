"""Modules that the user built, which live only in this process."""

import copy
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from numsense_core.networks.architecture import Architecture
from numsense_core.networks.model import Model
from numsense_core.networks.weights import Weights
from numsense_core.spec import digest

#: By name. The catalogue looks here first.
REGISTERED: dict[str, Model] = {}


@dataclass(frozen=True)
class _AsGiven(Weights):
    contents: str

    def fingerprint(self) -> str:
        return self.contents


@dataclass(frozen=True)
class OwnModule(Model):
    module: Any = field(compare=False)

    def build(self) -> Any:
        return self.module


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
    module = copy.deepcopy(module).cpu().float().eval()
    tensors = [
        (name, digest(tensor.detach().double().numpy().tobytes()))
        for name, tensor in (*module.named_parameters(), *module.named_buffers())
    ]
    weights = _AsGiven(digest(tensors, _behaviour(module, architecture)))
    model = OwnModule(type(module).__name__, architecture, weights, module)
    REGISTERED[name := f"module-{digest(model.fingerprint())[:16]}"] = model
    return name


def is_own_module(name: str) -> bool:
    """Whether ``register_network`` gave the name, which then means nothing to another process."""
    return bool(re.fullmatch("module-[0-9a-f]{16}", name))


def _behaviour(module: Any, architecture: Architecture) -> list[object]:
    """What tells apart modules with equal weights: their settings, hooks and code.

    Code can read anything, so each layer's responses to noise and to a lone square count too.
    """
    from numsense_core.networks.network import Network

    settings = [
        (type(part).__qualname__, _plain_values(vars(part).items()), _constants(part.forward))
        for part in module.modules()
    ]
    side, network = architecture.side, Network(architecture, module)
    noise = np.random.default_rng(0).integers(256, size=(side, side, 3), dtype=np.uint8)
    square = np.zeros_like(noise)
    square[side // 3 : side // 2, side // 3 : side // 2] = 255
    responses = (
        network.responses(image, architecture.layers, relu=relu)
        for image in (noise, square)
        for relu in (True, False)
    )
    return [settings, [digest(*(row.data for row in found.values())) for found in responses]]


def _constants(function: Any) -> list[tuple[object, object]]:
    return _plain_values(enumerate(getattr(getattr(function, "__code__", None), "co_consts", ())))


def _plain_values(items: Iterable[tuple[object, object]]) -> list[tuple[object, object]]:
    """Those whose text is the same in every process."""
    return [item for item in items if isinstance(item[1], int | float | str)]
