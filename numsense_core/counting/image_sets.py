"""Seeded sets of labelled images. Any image can be drawn alone, so none needs storing."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Literal

import numpy as np

from numsense_core.counting.scenes import comparison_scene, counting_scene, medley_scene
from numsense_core.counting.styles import Style
from numsense_core.stimuli.render import render
from numsense_core.stimuli.scene import Scene

#: Name the count; name it from an edge map; or say which half holds more.
Task = Literal["count", "edges", "compare"]

COUNTS = tuple(range(1, 7))
PAIRS = tuple(permutations(range(1, 9), 2))


def class_count(task: Task) -> int:
    return 2 if task == "compare" else len(COUNTS)


@dataclass(frozen=True)
class ImageSet:
    """Images that cycle through the counts, or the pairs of counts, and then the styles."""

    task: Task
    styles: tuple[Style, ...]
    size: int
    side: int
    seed: int
    #: Sets with different names share no random numbers, which keeps tests apart from training.
    name: str

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> np.ndarray:
        """What the network sees, as RGB bytes."""
        image = render(self.scene(index))
        if self.task != "edges":
            return image
        from numsense_core.counting.edges import edge_map

        return edge_map(image)

    @cached_property
    def counts(self) -> np.ndarray:
        """Shape (images, 1), or (images, 2) for the left and the right half."""
        if self.task != "compare":
            return np.resize(COUNTS, (self.size, 1))
        pairs = np.random.default_rng(self._stream).permutation(PAIRS)
        return np.resize(pairs, (self.size, 2))

    @property
    def classes(self) -> np.ndarray:
        """The right answers: the count less one, or 1 where the right half holds more."""
        if self.task == "compare":
            return (self.counts[:, 1] > self.counts[:, 0]).astype(int)
        return self.counts[:, 0] - 1

    def scene(self, index: int) -> Scene:
        rng = np.random.default_rng([*self._stream, index + 1])
        cycle = len(PAIRS if self.task == "compare" else COUNTS)
        style = self.styles[index // cycle % len(self.styles)]
        first, last = self.counts[index, [0, -1]]
        if self.task == "compare":
            return comparison_scene(first, last, style, self.side, rng)
        if self.task == "edges":
            return medley_scene(first, style.scale, self.side, rng)
        return counting_scene(first, style, self.side, rng)

    def stack(self, indices: Iterable[int]) -> np.ndarray:
        """Shape (images, side, side, 3)."""
        return np.stack([self[index] for index in indices])

    @cached_property
    def _stream(self) -> tuple[int, int]:
        return self.seed, zlib.crc32(self.name.encode())
