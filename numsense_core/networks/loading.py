"""From a model's description to a network that stays loaded."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path

import torch
from safetensors import safe_open
from torch import nn

from numsense_core.errors import WeightsError
from numsense_core.networks.device import best_device
from numsense_core.networks.model import Model
from numsense_core.networks.network import Network
from numsense_core.networks.weights import Downloaded, Untrained, WeightsFile
from numsense_core.runtime.progress import Progress, silent


def load(model: Model, progress: Progress = silent) -> Network:
    """The model's network, downloaded if need be."""
    model.weights.fetch(progress)
    return _load(model, model.weights.fingerprint(), best_device())


@lru_cache(maxsize=3)
def _load(model: Model, fingerprint: str, device: torch.device) -> Network:
    weights = model.weights
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(weights.seed if isinstance(weights, Untrained) else 0)
        module = model.build()
    if isinstance(weights, Untrained):
        _initialise(module, weights.seed)
    elif isinstance(weights, WeightsFile):
        _read(module, weights, model.prefix_in_files)
    return model.network(module)


def _initialise(module: nn.Module, seed: int) -> None:
    generator = torch.Generator().manual_seed(seed)
    for part in module.modules():
        if isinstance(part, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(part.weight, nonlinearity="relu", generator=generator)
            if part.bias is not None:
                nn.init.zeros_(part.bias)
        elif isinstance(part, nn.BatchNorm2d):
            part.reset_parameters()  # timm starts each residual branch switched off.


def _read(module: nn.Module, weights: WeightsFile, prefix: str) -> None:
    def refuse(cause: str) -> WeightsError:
        return WeightsError(f"{weights.path.resolve()} {cause}. {weights.cure}")

    try:
        saved = _tensors(weights.path, prefix)
    except Exception as error:  # A cut or foreign file can fail anywhere in the reader.
        raise refuse(f"cannot be read as a state dict ({type(error).__name__})") from error
    wanted = module.state_dict()
    # A hub's file is the right one by its name, and may hold what its network no longer uses.
    extra = [] if isinstance(weights, Downloaded) else _extra_parts(saved, module)
    if difference := next(_differences(saved, wanted, extra, prefix), None):
        raise refuse(f"is not a state dict for this network: {difference}")
    module.load_state_dict({name: saved[name] for name in wanted})


def _tensors(path: Path, prefix: str) -> dict[str, torch.Tensor]:
    """Those whose names start with the prefix, without it."""
    if path.suffix.lower() == ".safetensors":
        with safe_open(path, "pt") as file:
            saved = {n: file.get_tensor(n) for n in file.offset_keys() if n.startswith(prefix)}
    else:
        saved = torch.load(path, map_location="cpu", weights_only=True)
    return {
        name.removeprefix(prefix): value
        for name, value in saved.items()
        if name.startswith(prefix) and isinstance(value, torch.Tensor)
    }


def _extra_parts(saved: Collection[str], module: nn.Module) -> list[str]:
    """Tensors that belong to a deeper or wider network. A further head would change no layer."""
    known = {*module.state_dict(), *dict(module.named_buffers())}
    trunk = dict(module.named_children())
    return [
        name
        for name in saved
        if name not in known and (name.split(".")[0] in trunk or name.split(".")[0].isdigit())
    ]


def _differences(
    saved: dict[str, torch.Tensor], wanted: dict[str, torch.Tensor], extra: list[str], prefix: str
) -> Iterator[str]:
    for name, tensor in wanted.items():
        if name not in saved:
            yield f"it lacks {prefix}{name}"
        elif (shape := tuple(saved[name].shape)) != tensor.shape:
            yield f"its {prefix}{name} has the shape {shape}, not {tuple(tensor.shape)}"
    yield from (f"it has {prefix}{name}, which this network does not" for name in extra)
