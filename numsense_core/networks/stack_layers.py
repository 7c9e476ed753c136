"""The layers of a plain stack, worked out without building it. The paths are torchvision's."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

from numsense_core.errors import InputError
from numsense_core.networks.layer import ACTIVATION, Layer, Step, output_side


@dataclass(frozen=True)
class Head:
    """Dense layers, which take the last map once it is averaged down or up to this ``side``."""

    side: int
    #: A number is the width of a weighted sum.
    parts: tuple[int | Literal["relu", "dropout"], ...]

    @classmethod
    def as_in_alexnet(cls, side: int, hidden: int, classes: int) -> "Head":
        return cls(side, ("dropout", hidden, "relu", "dropout", hidden, "relu", classes))


def stack_layers(side: int, steps: tuple[Step, ...], head: Head | None) -> Iterator[Layer]:
    """By depth: each module's output, and under their short names the ReLUs and class scores."""
    paths, calls, channels = (f"features.{index}" for index in count()), count(), 3
    for end, step in enumerate(steps, 1):
        if (width := output_side(side, steps[:end])) < 1:
            raise InputError(f"{side} px is too small for this network. Choose a larger input.")
        shape = (width, width, channels := step.channels or channels)
        yield Layer(path := next(paths), shape, path)
        if step.channels:
            path, call = next(paths), next(calls)
            yield Layer(f"conv{call + 1}", shape, ACTIVATION, call, steps[:end], within=path)
            yield Layer(path, shape, path)
    yield Layer("features", shape, "features")
    if head:
        yield Layer("avgpool", (head.side, head.side, channels), "avgpool", sees_everything=True)
        yield from _dense_layers(head, channels * head.side**2, calls)


def _dense_layers(head: Head, width: int, calls: Iterator[int]) -> Iterator[Layer]:
    names = (f"fc{number}" for number in count(6))  # Five groups of convolutions come first.
    for index, part in enumerate(head.parts):
        path, width = f"classifier.{index}", part if isinstance(part, int) else width
        layer = Layer(path, (1, 1, width), path, layout="vector", sees_everything=True)
        if part == "relu":
            yield replace(layer, name=next(names), module=ACTIVATION, call=next(calls), within=path)
        yield layer
    yield replace(layer, name=next(names))
    yield replace(layer, name="classifier", module="classifier")
