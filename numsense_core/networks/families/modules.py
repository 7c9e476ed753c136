"""Modules that the user built, which live only in this process."""

import copy
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from numsense_core.errors import InputError
from numsense_core.networks import offering
from numsense_core.networks.architecture import Architecture
from numsense_core.networks.model import Model
from numsense_core.networks.names import Name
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
    #: A digest of what it does, which counts even when its weights are replaced.
    behaviour: str
    module: Any = field(compare=False)

    def build(self) -> Any:
        return copy.deepcopy(self.module)


def register_network(
    module: Any,
    *,
    side: int = 224,
    mean: Sequence[float] = Architecture.mean,
    std: Sequence[float] = Architecture.std,
) -> str:
    """Give any ``nn.Module`` a name that studies in this process can use as their network.

    The module takes RGB or grey images of ``side`` pixels, normalised by ``mean`` and ``std``. It
    is copied, so it is not changed and later changes to it need a new call.

    Given ``"package.module:factory"`` instead, it allows studies to import that function.
    """
    if isinstance(module, str):
        if not (name := Name.read(module)).is_factory:
            raise InputError(f"'{module}' is not of the form package.module:factory.")
        offering.offer([name.base])
        return module
    model = describe(module, side, mean, std)
    REGISTERED[registered := f"module-{digest(model.fingerprint())[:16]}"] = model
    return registered


def network_name(network: Any) -> Any:
    """A module's name, once it is registered. Anything else passes through."""
    return register_network(network) if hasattr(network, "named_modules") else network


def is_own_module(name: str) -> bool:
    """Whether ``register_network`` gave the name, which then means nothing to another process."""
    return bool(re.fullmatch("module-[0-9a-f]{16}", Name.read(name).base))


def describe(module: Any, side: int, mean: Sequence[float], std: Sequence[float]) -> OwnModule:
    from torch.nn.parallel import DataParallel, DistributedDataParallel

    from numsense_core.networks.tracing import trace

    while hasattr(module, "_orig_mod") or isinstance(
        module, DataParallel | DistributedDataParallel
    ):
        module = module._orig_mod if hasattr(module, "_orig_mod") else module.module
    architecture = trace(module := copy.deepcopy(module), side, mean, std)
    tensors = [
        (name, digest(tensor.detach().double().numpy().tobytes()))
        for name, tensor in (*module.named_parameters(), *module.named_buffers())
    ]
    behaviour = digest(_behaviour(module, architecture))
    weights = _AsGiven(digest(tensors, behaviour))
    return OwnModule(type(module).__name__, architecture, weights, behaviour, module)


def _behaviour(module: Any, architecture: Architecture) -> list[object]:
    """What tells apart modules with equal weights: their settings, hooks and code.

    Code can read anything, so each layer's responses to noise and to a lone square count too.
    """
    from numsense_core.cores import on_one_core
    from numsense_core.networks.network import Network

    settings = [
        (type(part).__qualname__, _plain_values(vars(part).items()), _constants(part.forward))
        for part in module.modules()
    ]
    side, network = architecture.side, Network(architecture, copy.deepcopy(module), on_cpu=True)
    noise = np.random.default_rng(0).integers(256, size=(side, side, 3), dtype=np.uint8)
    square = np.zeros_like(noise)
    square[side // 3 : side // 2, side // 3 : side // 2] = 255
    layers = dict.fromkeys([*architecture.layers, *architecture.every[-1:]])
    responses = (
        network.responses(image, layers, relu=relu)
        for image in (noise, square)
        for relu in (True, False)
    )
    with on_one_core():  # Every process must round them alike.
        return [settings, [digest(*(row.data for row in each.values())) for each in responses]]


def _constants(function: Any) -> list[tuple[object, object]]:
    return _plain_values(enumerate(getattr(getattr(function, "__code__", None), "co_consts", ())))


def _plain_values(items: Iterable[tuple[object, object]]) -> list[tuple[object, object]]:
    """Those whose text is the same in every process."""
    return [item for item in items if isinstance(item[1], int | float | str)]
