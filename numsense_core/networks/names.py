"""How a network is named: ``BASE[-224px][-untrained[-SEED]]``, or ``BASE[-224px]@FILE``."""

import re
from dataclasses import dataclass, replace
from typing import Self

from numsense_core.errors import InputError

SIDES = range(16, 1025)


@dataclass(frozen=True)
class Name:
    base: str
    #: The size of the input, if it is not the network's usual one.
    side: int | None = None
    #: Of the weights, if they are untrained.
    seed: int | None = None
    file: str = ""

    @classmethod
    def read(cls, text: str) -> Self:
        name, _, file = text.strip().partition("@")
        pattern = r"(.*?)(?:-(\d{1,9})px)?(-untrained(?:-(\d{1,9}))?)?"
        base, side, untrained, seed = re.fullmatch(pattern, name, re.I | re.S).groups()  # type: ignore[union-attr]
        if side and int(side) not in SIDES:
            raise InputError(f"An input has {SIDES[0]} to {SIDES[-1]:,} px a side, not {side}.")
        if untrained and file:
            raise InputError("Weights are either untrained or from a file. Leave one out.")
        return cls(base, int(side) if side else None, int(seed or 0) if untrained else None, file)

    @property
    def is_factory(self) -> bool:
        """Whether it names a function of the user's, as ``package.module:factory``."""
        return bool(re.fullmatch(r"[\w.]+:[\w.]+", self.base))

    @property
    def twin(self) -> Self:
        """Untrained if it is trained, and the other way round."""
        return replace(self, seed=0 if self.seed is None else None, file="")

    def __str__(self) -> str:
        untrained = "" if self.seed is None else "-untrained" + f"-{self.seed}" * bool(self.seed)
        side, file = f"-{self.side}px" * bool(self.side), f"@{self.file}" * bool(self.file)
        return self.base + side + untrained + file
