"""A set of units, and where in a network it is read."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

from numsense_core.errors import InputError

#: These stand for a module's path in layers that are a call to an activation function. Sigmoids
#: are counted apart, since most are gates.
ACTIVATION, SIGMOID = "", "sigmoid()"
#: What may follow a layer's name and a slash.
MEAN, CLASS = "mean", "class"

Layout = Literal["map", "tokens", "vector", "array"]


@dataclass(frozen=True)
class Step:
    """A convolution with its ReLU or, without channels, a max pooling."""

    channels: int | None
    kernel: int
    stride: int = 1
    padding: int = 0

    def inputs(self, outputs: range) -> range:
        """The rows or columns that these outputs read, padding included."""
        start = outputs.start * self.stride - self.padding
        return range(start, start + (len(outputs) - 1) * self.stride + self.kernel)


def output_side(side: int, steps: tuple[Step, ...]) -> int:
    for step in steps:
        side = (side + 2 * step.padding - step.kernel) // step.stride + 1
    return side


@dataclass(frozen=True)
class Layer:
    """Its units are numbered by row, then column, then channel."""

    name: str
    #: Rows, columns and channels.
    shape: tuple[int, int, int]
    #: The path of the module whose output this is, or a kind of activation function.
    module: str = ACTIVATION
    #: Which of its calls in a forward pass this is.
    call: int = 0
    #: The steps from the image to this layer, if it is a ReLU of a plain stack.
    steps: tuple[Step, ...] = ()
    #: A map lies over the image. Tokens are a column: any class tokens, and then the patches. An
    #: array, such as a matrix of attention, has no place on the image.
    layout: Layout = "map"
    #: Whether every unit may depend on every pixel, as with attention.
    sees_everything: bool = False
    #: The output's axes, in the order that puts images first and channels last. If none are given,
    #: that is their order already, except that a map has its channels second.
    axes: tuple[int, ...] = ()
    #: The path of the module that calls the activation function.
    within: str = field(default="", repr=False, compare=False)

    @property
    def units(self) -> int:
        return math.prod(self.shape)

    @property
    def is_activation(self) -> bool:
        return self.module in (ACTIVATION, SIGMOID)

    @property
    def path(self) -> str:
        return self.within if self.is_activation else self.module

    @property
    def source(self) -> "Layer":
        """The layer that is read from the network to get this one."""
        return self

    @property
    def grid(self) -> tuple[int, int]:
        """The rows and columns in which its units lie over the image."""
        side = math.isqrt(self.shape[0])
        return {"tokens": (side, side), "array": (1, 1)}.get(self.layout, self.shape[:2])

    @property
    def class_tokens(self) -> int:
        """How many tokens come before the patches. The first is the class token proper."""
        return self.shape[0] - math.prod(self.grid) if self.layout == "tokens" else 0

    def on_grid(self, row: Any, column: Any) -> tuple[Any, Any]:
        """Where units lie in the ``grid``. Class tokens get the rows above it, from -1 up."""
        if self.layout == "tokens":
            return divmod(row - self.class_tokens, self.grid[1])
        return (0 * row, 0 * column) if self.layout == "array" else (row, column)

    def pooled(self, part: str) -> "Layer":
        """A unit for each channel: its ``MEAN`` over positions, or the ``CLASS`` token's."""
        if part == MEAN and self.layout == "vector":
            return self
        if not {MEAN: self.layout != "array", CLASS: self.class_tokens}.get(part):
            raise InputError(
                f"{self.name} has no /{part}. A map or a transformer's block has /{MEAN}, and a "
                f"block with a class token has /{CLASS}."
            )
        shape, vector = (1, 1, self.shape[2]), dict[str, Any](layout="vector", sees_everything=True)
        return Pooled(f"{self.name}/{part}", shape, self.module, of=self, part=part, **vector)


@dataclass(frozen=True, kw_only=True)
class Pooled(Layer):
    of: Layer
    part: str

    @property
    def source(self) -> Layer:
        return self.of

    @property
    def positions(self) -> range:
        """Those of its source, over which each channel is averaged."""
        rows, columns, _ = self.of.shape
        return range(1) if self.part == CLASS else range(self.of.class_tokens, rows * columns)
