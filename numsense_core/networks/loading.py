"""From a model's description to a network that stays loaded."""

import pickle
from functools import lru_cache
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import nn

from numsense_core.errors import WeightsError
from numsense_core.networks.catalogue import Model
from numsense_core.networks.network import Network
from numsense_core.networks.stack import build_features
from numsense_core.networks.weights import InMemory, Untrained, WeightsFile
from numsense_core.runtime.progress import Progress, silent


def load(model: Model, progress: Progress = silent) -> Network:
    """The model's network, downloaded if need be."""
    model.weights.fetch(progress)
    return _load(model, model.weights.fingerprint())


@lru_cache(maxsize=3)
def _load(model: Model, fingerprint: str) -> Network:
    weights = model.weights
    if isinstance(weights, InMemory):
        return Network(model.architecture, weights.module)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(weights.seed if isinstance(weights, Untrained) else 0)
        module = _build(model)
    if isinstance(weights, Untrained):
        _initialise(module, weights.seed)
    elif isinstance(weights, WeightsFile):
        _read(module, weights.path, prefix="" if model.timm_name else "features.")
    return Network(model.architecture, module)


def _build(model: Model) -> nn.Module:
    if model.timm_name is None:
        return build_features(model.architecture)
    import timm

    return timm.create_model(model.timm_name)


def _initialise(module: nn.Module, seed: int) -> None:
    generator = torch.Generator().manual_seed(seed)
    for part in module.modules():
        if isinstance(part, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(part.weight, nonlinearity="relu", generator=generator)
            if part.bias is not None:
                nn.init.zeros_(part.bias)
        elif isinstance(part, nn.BatchNorm2d):
            part.reset_parameters()  # timm starts each residual branch switched off.


def _read(module: nn.Module, path: Path, prefix: str) -> None:
    names = module.state_dict()
    try:
        if path.suffix.lower() == ".safetensors":
            with safe_open(path, "pt") as file:
                module.load_state_dict({name: file.get_tensor(prefix + name) for name in names})
        else:
            saved = torch.load(path, map_location="cpu", weights_only=True)
            module.load_state_dict({name: saved[prefix + name] for name in names})
    except (SafetensorError, RuntimeError, LookupError, EOFError, pickle.UnpicklingError) as error:
        raise WeightsError(
            f"{path.resolve()} is damaged, or is not a state dict for this network "
            f"({type(error).__name__}: {str(error)[:120]}). Replace it, or delete it to download "
            "it again."
        ) from error
