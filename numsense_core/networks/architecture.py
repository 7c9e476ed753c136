"""A network's layers as plain data, so that they can be listed without loading torch."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from pydantic import TypeAdapter

from numsense_core.errors import InputError
from numsense_core.networks.layer import Layer, Step
from numsense_core.networks.stack_layers import Head, stack_layers

#: Rows and columns of pixels.
Region = tuple[range, range]
#: In a list of layers, it stands for the default ones.
ALL = "all"
#: Before a module's path, it tells that from a short name such as conv1.
MODULE = "module."


@dataclass(frozen=True)
class Architecture:
    #: The width and height of the input, in pixels.
    side: int
    #: Those that a study reads by default, by depth.
    layers: tuple[Layer, ...]
    #: Per-channel normalisation of inputs between 0 and 1. With one channel, the input is grey.
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)
    std: tuple[float, ...] = (0.229, 0.224, 0.225)
    #: Every step, if the network is a plain stack.
    steps: tuple[Step, ...] = ()
    #: Per image, for estimating times.
    multiplications: int = field(default=0, repr=False, compare=False)
    #: The dense layers after the steps.
    head: Head | None = None
    #: All that can be read, by depth, if that is more than the default ones.
    readable: tuple[Layer, ...] = field(default=(), repr=False, compare=False)

    @classmethod
    def stack(
        cls, side: int, steps: tuple[Step, ...], head: Head | None = None, **rest: Any
    ) -> Self:
        """A plain stack, whose default layers are conv1, conv2 and so on."""
        readable = tuple(stack_layers(side, steps, head))
        layers = tuple(layer for layer in readable if layer.steps)
        rest |= {"multiplications": _stack_multiplications(layers), "readable": readable}
        return cls(side, layers, steps=steps, head=head, **rest)

    @classmethod
    def from_json(cls, text: str) -> Self:
        return TypeAdapter(cls).validate_json(text)

    def to_json(self) -> str:
        return TypeAdapter(type(self)).dump_json(self).decode()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(layer.name for layer in self.layers)

    @property
    def every(self) -> tuple[Layer, ...]:
        return self.readable or self.layers

    @property
    def whole_image(self) -> Region:
        return range(self.side), range(self.side)

    def depth(self, layer: Layer) -> tuple[int, str]:
        """A key that sorts layers in the order in which they are computed."""
        return self._places[layer.source.name], layer.name

    def multiplications_to(self, layer: Layer) -> float:
        """Per image, as far as this layer: exact in a stack, and otherwise shared out equally."""
        reached = [each for each in self.layers if self.depth(each) <= self.depth(layer)]
        if self.steps:
            return _stack_multiplications(reached)
        return self.multiplications * len(reached) / len(self.layers)

    def layer(self, name: str) -> Layer:
        """By its short name or its module's path, either of which may end in /mean or /class."""
        whole, slash, part = name.strip().lower().partition("/")
        if (place := self._places.get(whole)) is None:
            near = difflib.get_close_matches(whole, [each.name for each in self.every], 1, 0.7)
            raise InputError(
                f"There is no layer '{name}'. {f'Did you mean {near[0]}? ' if near else ''}The "
                f"layers are {self.names[0]} to {self.names[-1]}, and any others that "
                "`numsense layers` lists."
            )
        return self.every[place].pooled(part) if slash else self.every[place]

    def chosen(self, names: Iterable[str]) -> tuple[Layer, ...]:
        """By depth, and each once. Without names, the default ones."""
        found = set[Layer]()
        for name in names:
            whole, slash, part = name.strip().lower().partition("/")
            meant = [each + slash + part for each in self.names] if whole == ALL else [name]
            found.update(map(self.layer, meant))
        return tuple(sorted(found, key=self.depth)) or self.layers

    @cached_property
    def _places(self) -> dict[str, int]:
        places = {layer.name: place for place, layer in enumerate(self.every)}
        paths = (layer.name for layer in self.every if not layer.is_activation)
        return {MODULE + name: places[name] for name in paths} | places


def _stack_multiplications(layers: Sequence[Layer]) -> int:
    inputs = (3, *(layer.shape[2] for layer in layers))
    pairs = zip(layers, inputs, strict=False)
    return sum(layer.units * channels * layer.steps[-1].kernel ** 2 for layer, channels in pairs)
