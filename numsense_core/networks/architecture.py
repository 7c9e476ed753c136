"""A network's layers as plain data, so that they can be listed without loading torch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from pydantic import TypeAdapter

from numsense_core.errors import InputError

#: Rows and columns of pixels.
Region = tuple[range, range]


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


@dataclass(frozen=True)
class Layer:
    """A set of units, numbered by row, then column, then channel."""

    name: str
    #: Rows, columns and channels.
    shape: tuple[int, int, int]
    #: The path of the module whose output this is; empty for an activation function.
    module: str = ""
    #: Which of its calls in a forward pass this is.
    call: int = 0
    #: The steps from the image to this layer, if the network is a plain stack.
    steps: tuple[Step, ...] = ()
    #: A map lies over the image. Tokens are a column: any class tokens, and then the patches.
    layout: Literal["map", "tokens", "vector"] = "map"
    #: Whether every unit may depend on every pixel, as with attention.
    sees_everything: bool = False

    @property
    def units(self) -> int:
        return math.prod(self.shape)

    @property
    def grid(self) -> tuple[int, int]:
        """The rows and columns in which its units lie over the image."""
        side = math.isqrt(self.shape[0])
        return (side, side) if self.layout == "tokens" else self.shape[:2]

    def on_grid(self, row: Any, column: Any) -> tuple[Any, Any]:
        """Where units lie in the ``grid``. Class tokens get the rows above it, from -1 up."""
        if self.layout != "tokens":
            return row, column
        return divmod(row - self.shape[0] + math.prod(self.grid), self.grid[1])


@dataclass(frozen=True)
class Architecture:
    #: The width and height of the input, in pixels.
    side: int
    #: By depth.
    layers: tuple[Layer, ...]
    #: Per-channel normalisation of inputs between 0 and 1.
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)
    std: tuple[float, ...] = (0.229, 0.224, 0.225)
    #: Every step, if the network is a plain stack.
    steps: tuple[Step, ...] = ()
    #: Per image, for estimating times.
    multiplications: int = field(default=0, repr=False, compare=False)

    @classmethod
    def stack(cls, side: int, steps: tuple[Step, ...], **normalisation: tuple[float, ...]) -> Self:
        """A plain stack, whose layers are conv1, conv2 and so on."""
        layers: list[Layer] = []
        for index, step in enumerate(steps):
            if step.channels:
                so_far, number = steps[: index + 1], len(layers) + 1
                width = output_side(side, so_far)
                shape = (width, width, step.channels)
                layers.append(Layer(f"conv{number}", shape, call=number - 1, steps=so_far))
        work = _stack_multiplications(layers)
        return cls(side, tuple(layers), steps=steps, multiplications=work, **normalisation)

    @classmethod
    def from_json(cls, text: str) -> Self:
        return TypeAdapter(cls).validate_json(text)

    def to_json(self) -> str:
        return TypeAdapter(type(self)).dump_json(self).decode()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(layer.name for layer in self.layers)

    @property
    def whole_image(self) -> Region:
        return range(self.side), range(self.side)

    def multiplications_to(self, layer: Layer) -> float:
        """Per image, as far as this layer: exact in a stack, and otherwise shared out equally."""
        depth = self.layers.index(layer) + 1
        if self.steps:
            return _stack_multiplications(self.layers[:depth])
        return self.multiplications * depth / len(self.layers)

    def layer(self, name: str) -> Layer:
        for layer in self.layers:
            if layer.name == name.strip().lower():
                return layer
        raise InputError(
            f"There is no layer '{name}'. The layers are {self.names[0]} to {self.names[-1]}."
        )


def _stack_multiplications(layers: Sequence[Layer]) -> int:
    inputs = (3, *(layer.shape[2] for layer in layers))
    pairs = zip(layers, inputs, strict=False)
    return sum(layer.units * channels * layer.steps[-1].kernel ** 2 for layer, channels in pairs)


def output_side(side: int, steps: tuple[Step, ...]) -> int:
    for step in steps:
        side = (side + 2 * step.padding - step.kernel) // step.stride + 1
    return side


def _vgg_block(channels: int, convolutions: int) -> tuple[Step, ...]:
    return (*[Step(channels, kernel=3, padding=1)] * convolutions, Step(None, kernel=2, stride=2))


_VGG16_BLOCKS = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))
_POOL = Step(None, kernel=3, stride=2)
ALEXNET = Architecture.stack(
    224,
    (
        *(Step(64, kernel=11, stride=4, padding=2), _POOL),
        *(Step(192, kernel=5, padding=2), _POOL),
        *(Step(channels, kernel=3, padding=1) for channels in (384, 256, 256)),
        _POOL,
    ),
)
VGG16 = Architecture.stack(224, sum((_vgg_block(*block) for block in _VGG16_BLOCKS), ()))
