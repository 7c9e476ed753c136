"""The layers of any module, found by running it once."""

import copy
from collections import Counter
from dataclasses import replace
from typing import Any

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from numsense_core.errors import InputError
from numsense_core.networks.architecture import Architecture, Layer
from numsense_core.networks.network import ACTIVATION, as_grid, run_tapped


def trace(
    module: nn.Module, side: int, mean: tuple[float, ...], std: tuple[float, ...]
) -> Architecture:
    """A transformer's layers are its blocks' outputs. Other networks' are their activations,
    without the dense head if there are convolutions; or failing those, their weighted sums."""
    module = copy.deepcopy(module).cpu().float().eval().requires_grad_(False)
    parts = {path: part for path, part in module.named_modules() if path}
    blocks = [path for path, part in parts.items() if _is_block(part)]
    sums = [path for path, part in parts.items() if isinstance(part, nn.Conv2d | nn.Linear)]
    for paths in (blocks, [ACTIVATION], sums):
        with FlopCounterMode(display=False) as counter:
            outputs = _outputs(module, side, paths)
        if outputs:
            maps = [output for output in outputs if min(output.shape[:2]) > 1]
            prefix, chosen = ("conv", maps) if maps else ("layer", outputs)
            if paths is blocks:
                prefix, chosen = "block", [replace(each, sees_everything=True) for each in outputs]
            layers = (replace(each, name=f"{prefix}{n}") for n, each in enumerate(chosen, 1))
            multiplications = counter.get_total_flops() // 2
            return Architecture(side, tuple(layers), mean, std, multiplications=multiplications)
    raise InputError("The module has no layer to read. Wrap a lone layer in nn.Sequential.")


def _is_block(part: nn.Module) -> bool:
    kinds = [type(child).__name__ for child in part.children()]
    return all(any(word in kind for kind in kinds) for word in ("Attention", "Norm"))


def _outputs(module: nn.Module, side: int, paths: list[str]) -> list[Layer]:
    outputs = []
    calls: Counter[str] = Counter()

    def note(path: str, output: torch.Tensor) -> torch.Tensor:
        if 2 <= output.ndim <= 4 and len(output) == 1:
            _, rows, columns, channels = as_grid(output).shape
            layout: Any = ("vector", "tokens", "map")[output.ndim - 2]
            outputs.append(Layer("", (rows, columns, channels), path, calls[path], layout=layout))
        calls[path] += 1
        return output

    try:
        with torch.no_grad():
            run_tapped(module, torch.zeros(1, 3, side, side), paths, note)
    except (RuntimeError, AssertionError, TypeError) as error:
        raise InputError(
            f"The network does not take a {side} × {side} RGB image ({error}). Give its input "
            "size as `side`."
        ) from error
    return outputs
