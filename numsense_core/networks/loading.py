"""From a model's description to a network that stays loaded."""

import re
from functools import lru_cache

import numpy as np
import torch
from torch import nn

from numsense_core.errors import WeightsError
from numsense_core.networks.checkpoints import extra_parts, fill, read_tensors
from numsense_core.networks.device import best_device
from numsense_core.networks.model import Model
from numsense_core.networks.network import Network
from numsense_core.networks.weights import Downloaded, Untrained, WeightsFile
from numsense_core.runtime.progress import Progress, silent


def load(model: Model, progress: Progress = silent) -> Network:
    """The model's network, downloaded if need be."""
    model.weights.fetch(progress)
    return _load(model, model.weights.fingerprint(), best_device())


@lru_cache(maxsize=2)
def _load(model: Model, fingerprint: str, device: torch.device) -> Network:
    weights = model.weights
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(weights.seed if isinstance(weights, Untrained) else 0)
        if isinstance(weights, Downloaded) and (trained := _pretrained(model, weights)):
            return model.network(trained)
        module = model.build()
        if isinstance(weights, Untrained):
            _initialise(module, weights.seed)
    if isinstance(weights, WeightsFile):
        return _from_file(model, module, weights)
    return model.network(module)


def _pretrained(model: Model, weights: Downloaded) -> nn.Module | None:
    try:
        return model.pretrained(weights.path)
    except Exception as error:  # Each library has errors of its own.
        raise weights.refusal(f"cannot be loaded ({type(error).__name__}: {error})") from error


def _initialise(module: nn.Module, seed: int) -> None:
    """Libraries start many residual branches switched off, by a norm's weight or by a gain near
    zero. Every block would then repeat the first, so these are set to 1."""
    generator = torch.Generator().manual_seed(seed)
    for part in module.modules():
        if isinstance(part, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(part.weight, nonlinearity="relu", generator=generator)
            if part.bias is not None:
                nn.init.zeros_(part.bias)
        elif isinstance(part, nn.BatchNorm1d | nn.BatchNorm2d | nn.GroupNorm | nn.LayerNorm):
            part.reset_parameters()
        for name, gain in part.named_parameters(recurse=False):
            if re.search("gamma|lambda|layer_?scale|gain", name) and gain.min() == gain.max() < 1:
                nn.init.ones_(gain)


def _from_file(model: Model, module: nn.Module, weights: WeightsFile) -> Network:
    """The file may lack the head, or have another, so long as the default layers have theirs."""
    architecture, saved = model.architecture, model.renamed(read_tensors(weights, module))
    every = architecture.every
    trunk = {each.path.split(".")[0] for each in every[: every.index(architecture.layers[-1]) + 1]}
    amiss, network = fill(module, saved), model.network(module)

    def refusal(differences: list[str]) -> WeightsError:
        return weights.refusal(f"is not a state dict for this network: {differences[0]}")

    if differences := list(amiss.values()):
        blank = np.zeros((architecture.side, architecture.side, 3), np.uint8)
        if any(
            np.isnan(each).any() for each in network.responses(blank, architecture.layers).values()
        ):
            raise refusal(differences)
        network.missing = f"{weights.path.name} has another head, or none: {differences[0]}"
    # A hub's file is the right one by its name, and may hold what its network no longer uses.
    if not isinstance(weights, Downloaded) and (extra := list(extra_parts(saved, module, trunk))):
        raise refusal(extra)
    return network
