"""Pairs of arrays in which number and the simple cues point different ways."""

from dataclasses import dataclass
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.roles import Roles
from numsense_core.stimuli import render
from numsense_core.stimuli.design import SIDE, Design, StimulusSet
from numsense_core.stimuli.placement import PackingError
from numsense_core.stimuli.scene import Scene
from numsense_core.stimuli.whole import WholeNumbers

#: Per condition. It gives a 95% interval of ±10 points at worst.
PAIRS = 100
MOST_TRIES = 60
#: Where in the design's range of numbers the pairs lie. From 1 to 5, they are 2:3, 3:4, 3:5, 4:5.
_PLACES = ((0.25, 0.5), (0.5, 0.75), (0.5, 1), (0.75, 1))


@dataclass(frozen=True)
class Condition:
    """What the array with more items is like."""

    #: The steps of log size and of log spacing, for each step of log number.
    size: float
    spacing: float
    #: The measured cues of which it must have less, and more.
    less: tuple[str, ...]
    more: tuple[str, ...] = ()

    def holds(self, fewer: dict, larger: dict) -> np.ndarray:
        """From the measurements of the arrays with fewer and with more items."""
        tests = [larger[cue] < fewer[cue] for cue in self.less]
        return np.all(tests + [larger[cue] > fewer[cue] for cue in self.more], axis=0)


#: With a step of -4, the outline falls so little that Fourier bands can pass for some sizes.
CONDITIONS = {
    "smaller and denser": Condition(-6, -2, less=("total_area", "perimeter", "hull")),
    "larger and sparser": Condition(2, 2, less=("density",), more=("total_area",)),
    "smaller and sparser": Condition(-6, 2, less=("total_area", "perimeter"), more=("hull",)),
    "larger and denser": Condition(2, -2, less=("hull",), more=("total_area",)),
}


class ConflictPairs(Design):
    """Images 2k and 2k + 1 are a pair, with the fewer items first."""

    name = "conflict"
    title = "Conflicting pairs"

    #: It gives the look, and the ranges about whose middle the pairs are drawn.
    like: WholeNumbers = WholeNumbers()

    @property
    def roles(self) -> Roles:
        return Roles("numerosity", (), ())

    def pair(self, condition: str, index: int, side: int = SIDE) -> tuple[Scene, Scene, bool]:
        """Two scenes, redrawn until their measured cues conflict, and whether they came to."""
        from numsense_core.stimuli.measure import measure_scene

        steps, numbers = CONDITIONS[condition], self._numbers()
        rng = np.random.default_rng([self.seed, list(CONDITIONS).index(condition), index, 1])
        counts = np.array(numbers[index % len(numbers)])
        half_step = np.log(counts) - np.log(counts).mean()
        # A Fourier band that is tuned to the middle size would follow number in pairs that lay
        # evenly about it. So the fewer items have that size, and the others take the whole step.
        sizes = np.sqrt(np.prod(self.like.sizes)) * (counts / counts[0]) ** steps.size
        spacings = np.sqrt(np.prod(self.like.spacings)) * np.exp(steps.spacing * half_step)
        # Neither field may outgrow the image.
        spacings /= max(1, (spacings * counts).max() / max(self.like.numerosities))
        sizes, spacings = sizes * self.like.unit_size, spacings * self.like.unit_spacing
        scenes = [Scene(side, (), self.like.background)] * 2
        for _ in range(MOST_TRIES):
            rows = [
                {"numerosity": count, "size": size, "spacing": spacing}
                for count, size, spacing in zip(counts, sizes, spacings, strict=True)
            ]
            try:
                scenes = [self.like.scene(row, side, rng) for row in rows]
            except PackingError:
                sizes = sizes / 2
                continue
            except InputError:  # The smaller items would be too small to be resolved.
                sizes = sizes * 1.5
                continue
            if steps.holds(*map(measure_scene, scenes)):
                return scenes[0], scenes[1], True
        return scenes[0], scenes[1], False

    def draw(self, side: int = SIDE) -> StimulusSet:
        return _PairSet(self, side)

    def _numbers(self) -> list[tuple[int, int]]:
        low, high = max(1, min(self.like.numerosities)), max(self.like.numerosities)
        ends = [tuple(int(low + place * (high - low) + 0.5) for place in each) for each in _PLACES]
        return [(fewer, more) for fewer, more in ends if fewer < more] or [(high - 1, high)]


class _PairSet(StimulusSet):
    """Finding every pair takes seconds, so each is found when it is first wanted."""

    def __init__(self, design: ConflictPairs, side: int) -> None:
        self.roles, self._pair = design.roles, cache(partial(design.pair, side=side))
        self._places = list(product(CONDITIONS, range(PAIRS)))

    def __len__(self) -> int:
        return 2 * len(self._places)

    def __getitem__(self, index: int) -> np.ndarray:
        fewer, more, _ = self._pair(*self._places[index // 2])
        return render.render(more if index % 2 else fewer)

    @property
    def labels(self) -> pd.DataFrame:
        holds = [self._pair(*place)[2] for place in self._places]
        return pd.DataFrame({"usable": np.repeat(holds, 2)})
