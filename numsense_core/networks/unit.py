"""One unit: its address, and the part of the image that it sees."""

import re
from dataclasses import dataclass

import numpy as np

from numsense_core.errors import InputError
from numsense_core.networks.architecture import Architecture, Region
from numsense_core.networks.layer import Layer, output_side


@dataclass(frozen=True)
class Unit:
    layer: Layer
    channel: int
    row: int
    column: int

    @classmethod
    def at(cls, address: str, architecture: Architecture) -> "Unit":
        """Read ``LAYER:CHANNEL:ROW:COLUMN``, counting from 0."""
        name, *numbers = re.split(r"\s*[:,]\s*|\s+", address.strip())
        if len(numbers) != 3 or not all(re.fullmatch(r"-?[0-9]{1,9}", n) for n in numbers):
            raise InputError(
                f"'{address}' is not an address. Write LAYER:CHANNEL:ROW:COLUMN, counting from 0, "
                f"such as {architecture.names[-1]}:0:1:0."
            )
        layer, (channel, row, column) = architecture.layer(name), map(int, numbers)
        rows, columns, channels = layer.shape
        if not (0 <= channel < channels and 0 <= row < rows and 0 <= column < columns):
            raise InputError(
                f"There is no unit {address.strip()}. {layer.name} has channels 0 to "
                f"{channels - 1}, rows 0 to {rows - 1} and columns 0 to {columns - 1}."
            )
        return cls(layer, channel, row, column)

    @classmethod
    def numbered(cls, layer: Layer, number: int) -> "Unit":
        row, column, channel = map(int, np.unravel_index(number, layer.shape))
        return cls(layer, channel, row, column)

    @property
    def number(self) -> int:
        """Its place among the layer's units."""
        return int(np.ravel_multi_index((self.row, self.column, self.channel), self.layer.shape))

    def __str__(self) -> str:
        return f"{self.layer.name}:{self.channel}:{self.row}:{self.column}"


@dataclass(frozen=True)
class Span:
    """The rows or columns of a step's input that a unit depends on, and the padding they take."""

    cells: range
    before: int
    after: int


def spans(layer: Layer, position: int, side: int) -> list[Span]:
    """For each step up to the layer of a plain stack, along one axis. The first is in pixels."""
    found, cells = [], range(position, position + 1)
    for index, step in reversed(list(enumerate(layer.steps))):
        read, length = step.inputs(cells), output_side(side, layer.steps[:index])
        cells = range(max(read.start, 0), min(read.stop, length))
        found.append(Span(cells, cells.start - read.start, read.stop - cells.stop))
    return found[::-1]


def stack_field(unit: Unit, side: int) -> Region:
    """The rows and columns of pixels that a unit of a plain stack sees."""
    down, across = (spans(unit.layer, at, side)[0].cells for at in (unit.row, unit.column))
    return down, across


def window_cost(unit: Unit, side: int) -> float:
    """Multiplications per image to compute a unit of a plain stack from its receptive field."""
    rows, columns = spans(unit.layer, unit.row, side), spans(unit.layer, unit.column, side)
    cost, channels = 0, 3
    for step, down, across in zip(unit.layer.steps, rows[1:], columns[1:], strict=False):
        if step.channels:
            cost += len(down.cells) * len(across.cells) * channels * step.channels * step.kernel**2
            channels = step.channels
    return cost
