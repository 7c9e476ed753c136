"""Listening in on a module's outputs and activations while it runs."""

import threading
from collections.abc import Callable, Collection
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from numsense_core.networks.layer import ACTIVATION, SIGMOID

#: Sees an output in the network's own layout, named by its module, and returns what goes on.
Tap = Callable[[str, torch.Tensor], torch.Tensor]

_USUAL = ["relu", "relu6", "leaky_relu", "prelu", "elu", "selu", "gelu", "silu", "mish"]
_USUAL += ["tanh", "hardtanh", "hardswish", "softplus"]
_FUNCTIONS = dict.fromkeys(_USUAL, ACTIVATION) | {"sigmoid": SIGMOID, "hardsigmoid": SIGMOID}


def run_tapped(
    module: nn.Module, inputs: torch.Tensor, paths: Collection[str], tap: Tap, *, relu: bool = True
) -> None:
    """Run the module, passing the named submodules' outputs, or activations, through ``tap``."""
    thread = threading.get_ident()

    def hook(path: str, _module: nn.Module, _inputs: Any, output: Any) -> Any:
        # Other threads may be running the same module, with taps of their own.
        return _through(partial(tap, path), output) if threading.get_ident() == thread else None

    with ExitStack() as taps:
        if functions := {name: path for name, path in _FUNCTIONS.items() if path in paths}:
            taps.enter_context(_ActivationTap(functions, tap, after=relu))
        for path in set(paths) - {ACTIVATION, SIGMOID}:
            submodule = module.get_submodule(path)
            taps.enter_context(submodule.register_forward_hook(partial(hook, path)))
        module(inputs)


def _through(tap: Callable[[torch.Tensor], torch.Tensor], output: Any) -> Any:
    """Of several results, as attention and Hugging Face's modules give, the first is the output."""
    if isinstance(output, torch.Tensor):
        return tap(output)
    if isinstance(output, dict) and output:
        key = next(iter(output))
        output[key] = _through(tap, output[key])
    elif type(output) in (tuple, list) and output:
        return type(output)([_through(tap, output[0]), *output[1:]])
    return output


class _ActivationTap(TorchFunctionMode):
    """Finds activations whether a network calls them as modules, as functions or in place."""

    def __init__(self, functions: dict[str, str], tap: Tap, *, after: bool) -> None:
        super().__init__()
        self.functions, self.tap, self.after = functions, tap, after

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        path = self.functions.get(getattr(func, "__name__", "").removesuffix("_"))
        if path is None or not args:
            return func(*args, **kwargs or {})
        if self.after:
            return self.tap(path, func(*args, **kwargs or {}))
        return func(self.tap(path, args[0]), *args[1:], **kwargs or {})
