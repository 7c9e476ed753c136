"""Weights as training scripts save them: wrapped, prefixed, and among other things."""

import math
import re
import zipfile
from collections import Counter, OrderedDict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import nn

from numsense_core.networks.weights import WeightsFile
from numsense_core.text import listing

Tensors = dict[str, torch.Tensor]
#: What DataParallel and torch.compile put into a tensor's name, at any depth.
_WRAPPER = re.compile(r"(?<![^.])(module|_orig_mod)\.")


def read_tensors(weights: WeightsFile, module: nn.Module) -> Tensors:
    """The part of the file that is most like the module, under the module's own names."""
    wanted = {_WRAPPER.sub("", name): name for name in module.state_dict()}
    try:
        saved = {_WRAPPER.sub("", name): read for name, read in _contents(weights.path)}
    except Exception as error:  # A cut or foreign file can fail anywhere in the reader.
        raise weights.refusal(f"cannot be read as a state dict ({type(error).__name__})") from error
    if not saved:
        raise weights.refusal("holds no state dict. Save model.state_dict(), and not the model")
    prefix = _prefix(saved, wanted, weights)
    found = {name.removeprefix(prefix): saved[name] for name in saved if name.startswith(prefix)}
    return {wanted.get(name, name): read() for name, read in found.items()}


def fill(module: nn.Module, saved: Tensors) -> dict[str, str]:
    """Load what fits, and say what is amiss with each other tensor. Those become NaN, so that no
    layer that depends on one can be mistaken for a trained one."""
    amiss = {}
    for name, tensor in module.state_dict().items():
        if name in saved and saved[name].shape == tensor.shape:
            tensor.copy_(saved[name])
        elif tensor.is_floating_point():  # The others are counts and tables of indices.
            tensor.fill_(math.nan)
            amiss[name] = f"it lacks {name}"
            if name in saved:
                found, wanted = tuple(saved[name].shape), tuple(tensor.shape)
                amiss[name] = f"its {name} has the shape {found}, not {wanted}"
    return amiss


def extra_parts(saved: Collection[str], module: nn.Module, trunk: Collection[str]) -> Iterator[str]:
    """Tensors that belong to a deeper or wider network. ``trunk`` names the module's children that
    the default layers go through, since a further head would change none of those."""
    known = {*module.state_dict(), *dict(module.named_buffers())}
    for name in saved:
        child = name.split(".")[0]
        is_token = child.endswith("_token") and child != "mask_token"
        if name not in known and (child in trunk or child.isdigit() or is_token):
            yield f"it has {name}, which this network does not"


def _prefix(saved: Collection[str], wanted: Collection[str], weights: WeightsFile) -> str:
    """What comes before the wanted names. The weights win over their running average."""
    start = f"{weights.part}." * bool(weights.part)
    cuts = ((name, cut.start()) for name in saved for cut in re.finditer(r"(?<![^.])", name))
    matches = Counter(name[:cut] for name, cut in cuts if name[cut:] in wanted)
    matches = Counter({prefix: n for prefix, n in matches.items() if prefix.startswith(start)})
    most = max(matches.values(), default=0)
    best = sorted((prefix for prefix in matches if matches[prefix] == most), key=len)
    best = [prefix for prefix in best if not re.search("(?<![a-z])ema", prefix.lower())] or best
    if len(best) > 1 and 2 * most > len(wanted) and start not in best:
        parts = [prefix.rstrip(".") for prefix in best]
        raise weights.refusal(
            f"holds several such networks: {listing(parts)}. Choose one, by adding #{parts[0]} to "
            "the file's name"
        )
    if start and not best:
        raise weights.refusal(f"has no such network under #{weights.part}")
    return best[0] if best else ""


def _contents(path: Path) -> Iterator[tuple[str, Callable[[], torch.Tensor]]]:
    """Each tensor's full name, and what reads it."""
    if path.suffix.lower() == ".safetensors":
        file = safe_open(path, "pt")
        yield from ((name, partial(file.get_tensor, name)) for name in file.offset_keys())
        return
    # Options and the like are other programs' objects. Blanks stand in, so that no code is run.
    others = ["argparse.Namespace"]
    if zipfile.is_zipfile(path):
        others = torch.serialization.get_unsafe_globals_in_checkpoint(path)
    blanks: list[Any] = [(_blank_for(name), name) for name in others]
    with torch.serialization.safe_globals(blanks):
        saved = torch.load(path, map_location="cpu", weights_only=True)
    yield from _flattened(saved, "")


def _flattened(value: object, name: str) -> Iterator[tuple[str, Callable[[], torch.Tensor]]]:
    if isinstance(value, torch.Tensor):
        yield name.removesuffix("."), value.detach
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _flattened(item, f"{name}{key}.")


def _blank_for(name: str) -> type:
    """torch's restricted reader sets items only in a true dict, and appends only to a list."""
    return _BlankList if re.search("^numpy|^functools|deque$|list$", name, re.I) else _BlankDict


class _BlankDict:
    def __new__(cls, *_: object) -> Any:
        return OrderedDict()


class _BlankList(list):
    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, _: object) -> None:
        pass
