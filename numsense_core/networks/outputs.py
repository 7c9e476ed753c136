"""Every output of a module, with the meaning of its axes, found by running it."""

import math
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from numsense_core.networks.layer import ACTIVATION, SIGMOID, Layer
from numsense_core.networks.taps import run_tapped

#: The most class and register tokens that are taken to come before a square of patches.
MOST_CLASS_TOKENS = 8


@dataclass(frozen=True)
class _Output:
    shape: torch.Size
    total: float
    within: str
    #: Whether the latest weights worked along its last axis, and that axis is the contiguous one.
    by_last_axis: bool
    in_attention: bool
    after_attention: bool


def outputs_of(module: nn.Module, image: torch.Tensor) -> tuple[list[Layer], int]:
    """Unnamed layers in the order of computing, and the multiplications for this one image."""
    with FlopCounterMode(display=False) as counter:
        alone = _watch(module, image)
    paired, noise = {}, torch.rand(image.shape, generator=torch.Generator().manual_seed(0))
    with suppress(RuntimeError, ValueError, AssertionError):  # Some modules take one image only.
        paired = _watch(module, torch.cat([image + noise] * 2))
    layers = []
    for (path, call), output in alone.items():
        if (axis := _images_axis(output, paired.get((path, call)))) is not None:
            layers.append(_laid_out(Layer("", (0, 0, 0), path, call), output, axis))
    return layers, counter.get_total_flops() // 2


def _images_axis(alone: _Output, paired: _Output | None) -> int | None:
    """The axis that doubles with a second image. A constant, such as an embedding, has none."""
    if len(alone.shape) < 2:
        return None
    if paired and len(paired.shape) == len(alone.shape) and paired.shape != alone.shape:
        growing = [axis for axis, size in enumerate(paired.shape) if size != alone.shape[axis]]
        return growing[0] if len(growing) == 1 else None
    is_constant = paired and paired.total == alone.total != 0
    return 0 if alone.shape[0] == 1 and not is_constant else None


def _watch(module: nn.Module, images: torch.Tensor) -> dict[tuple[str, int], _Output]:
    parts = {path: part for path, part in module.named_modules() if path}
    attending = {path for path, part in parts.items() if "Attention" in type(part).__name__}
    outputs, calls, running, begun = {}, Counter[str](), [""], set[str]()
    weighted: nn.Module | None = None

    def begin(path: str, part: nn.Module, _: Any) -> None:
        nonlocal weighted
        running.append(path)
        begun.add(path)
        weighted = part if hasattr(part, "weight") else weighted

    def end(*_: Any) -> None:
        running.pop()

    def note(path: str, output: torch.Tensor) -> torch.Tensor:
        if output.is_floating_point() and output.ndim and output.numel():
            outputs[path, calls[path]] = _Output(
                output.shape,
                output.sum().item(),
                running[-1],
                isinstance(weighted, nn.Linear | nn.LayerNorm) and output.stride(-1) == 1,
                in_attention=not attending.isdisjoint(running),
                after_attention=not attending.isdisjoint(begun),
            )
        calls[path] += 1
        return output

    with ExitStack() as hooks, torch.no_grad():
        for path, part in parts.items():
            hooks.enter_context(part.register_forward_pre_hook(partial(begin, path)))
            hooks.enter_context(part.register_forward_hook(end))
        run_tapped(module, images, [*parts, ACTIVATION, SIGMOID], note)
    return outputs


def _laid_out(layer: Layer, output: _Output, images: int) -> Layer:
    """The input is square, so a map's two equal axes are its rows and columns."""
    axes = [axis for axis in range(len(output.shape)) if axis != images]
    *places, channels = sizes = [output.shape[axis] for axis in axes]
    windows, layout = output.shape[images], "array"
    if windows > 1 or len(sizes) > 3:
        places = [windows, math.prod(places)]
    elif len(sizes) == 3:
        is_channels_last = sizes[0] == sizes[1] and (sizes[1] != sizes[2] or output.by_last_axis)
        if is_channels_last or not (output.in_attention and output.by_last_axis):
            layout = "map"
        if layout == "map" and not is_channels_last:
            axes, (channels, *places) = [*axes[1:], axes[0]], sizes
    elif places and places[0] - math.isqrt(places[0]) ** 2 <= MOST_CLASS_TOKENS:
        layout = "tokens"
    rows, columns, *_ = *places, 1, 1
    is_vector = rows * columns == 1
    return replace(
        layer,
        shape=(rows, columns, channels),
        layout="vector" if is_vector else layout,  # type: ignore[arg-type]
        sees_everything=is_vector or output.after_attention,
        axes=(images, *axes),
        within=output.within,
    )
