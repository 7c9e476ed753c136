"""The steps of selecting units, which are the same for every criterion."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from numsense_core.networks.device import best_device
from numsense_core.recording.source import Source
from numsense_core.recording.steps import Advance, Recordings, Step
from numsense_core.runtime.cache import Entry
from numsense_core.runtime.store import Arrays
from numsense_core.stats.criteria.criterion import Criterion, NullCounter, Stops
from numsense_core.stats.inference import PermutationResult
from numsense_core.stats.labelling import Labelling

if TYPE_CHECKING:
    from numsense_core.stats.tiles import Tile, Tiles

#: The shuffles behind an early p.
FIRST_DRAWS = 199

T = TypeVar("T")


def over_tiles(work: Callable[["Tile"], T], tiles: "Tiles", advance: Advance) -> Iterator[T]:
    """``work`` on each tile of units that vary, in order, on the best device."""
    from numsense_core.stats.tiles import map_tiles

    for number, done in enumerate(map_tiles(work, tiles, best_device()), 1):
        advance(number / len(tiles))
        yield done


@dataclass(frozen=True)
class UnitStatistics(Step):
    """The numbers of a layer's ``units`` that vary, and a criterion's statistics for each."""

    large = True

    layer: str
    criterion: Criterion

    @property
    def stage(self) -> str:
        return f"Measuring each unit's sensitivity{self.criterion.aside}"

    def axes(self, array: str) -> tuple[str, ...]:
        return ("unit",)

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        measure = self.criterion.statistics(self.source.labelling, best_device())

        def measured(tile: "Tile") -> Arrays:
            return {"units": tile.units.astype(np.int32), **measure(tile.z)}

        tiles = list(over_tiles(measured, responses[self.layer], advance))
        return {name: np.concatenate([tile[name] for tile in tiles]) for name in tiles[0]}


@dataclass(frozen=True)
class Counts(Step):
    """The number of ``selective`` units at each stop."""

    quick = True

    layer: str
    stops: Stops

    def axes(self, array: str) -> tuple[str, ...]:
        return tuple(dict(self.stops.axes))

    def needs(self) -> Sequence[Step]:
        return [UnitStatistics(self.source, self.layer, self.stops.criterion.measured_as)]

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        statistics, labelling = self.needs()[0].load(), self.source.labelling
        return {"selective": self.stops.criterion.count(statistics, labelling, self.stops.axes)}


@dataclass(frozen=True)
class Null(Step):
    """That number under each shuffle."""

    layer: str
    stops: Stops
    permutations: int
    seed: int

    @property
    def stage(self) -> str:
        first = "A first test: shuffling" if self.is_early else "Shuffling"
        return f"{first} the labels{self.stops.criterion.aside}"

    @property
    def is_early(self) -> bool:
        return self.permutations < self.source.permutations

    @property
    def cost(self) -> float:
        return super().cost * self.permutations * self.stops.criterion.cost_of_a_shuffle

    def axes(self, array: str) -> tuple[str, ...]:
        return (*dict(self.stops.axes), "shuffle")

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        """More draws extend fewer, so only those beyond the longest cached null are counted."""
        null = self._cached_draws()[..., : self.permutations]
        if (done := null.shape[-1]) < self.permutations:
            # Every layer has the same shuffles, which can take seconds to draw.
            draws = range(done, self.permutations)
            count = responses.shared(_counter, self.source.labelling, self.stops, draws, self.seed)
            rest: Any = sum(over_tiles(count, responses[self.layer], advance))
            null = np.concatenate([null, rest], axis=-1, dtype=np.int32)
            self._longest.put({"permutations": self.permutations})
        return {"null": null}

    @property
    def layers(self) -> tuple[str, ...]:
        return () if self._cached_draws().shape[-1] >= self.permutations else (self.layer,)

    @property
    def _longest(self) -> "_LongestNull":
        return _LongestNull(self.source, self.layer, self.stops, self.seed)

    def _cached_draws(self) -> np.ndarray:
        longest = self._longest.read()
        found = longest and replace(self, permutations=int(longest["permutations"])).remembered()
        return found["null"] if found else np.zeros((*self.stops.shape, 0), np.int32)


@dataclass(frozen=True)
class _LongestNull(Entry):
    """The number of ``permutations`` in the longest null that has been cached."""

    source: Source
    layer: str
    stops: Stops
    seed: int


def _counter(labelling: Labelling, stops: Stops, draws: range, seed: int) -> NullCounter:
    orders = stops.criterion.shuffles(labelling, draws.stop, seed)[draws.start :]
    return stops.criterion.null(labelling, stops.axes, orders, best_device())


@dataclass(frozen=True, eq=False)
class Groups:
    """The units that any stop selects, grouped by which stops do."""

    #: Their numbers, and their places among the units that vary.
    units: np.ndarray
    places: np.ndarray
    #: Each one's group.
    group: np.ndarray
    #: Whether each stop selects each group, shape (*stops, groups).
    selected: np.ndarray

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Of a value for each unit, over the units that each stop selects."""
        return self.selected @ np.bincount(self.group, values, self.selected.shape[-1])


class Selection:
    """A criterion applied to one layer: its steps, and what is read from them.

    Reading raises ``MissingResult`` until the step is done.
    """

    def __init__(self, source: Source, layer: str, criterion: Criterion) -> None:
        self.source, self.criterion, self.layer = source, criterion, layer
        stops = source.stops_for(criterion)
        self._stop = stops.index(criterion)
        self.statistics = UnitStatistics(source, layer, criterion.measured_as)
        self.counts = Counts(source, layer, stops)
        self.null = Null(source, layer, stops, source.permutations, source.seed)
        #: The first of the same draws.
        self.early_null = replace(self.null, permutations=min(FIRST_DRAWS, source.permutations))

    def count(self) -> int:
        """The number of selective units."""
        return int(self.counts.load()["selective"][self._stop])

    def test(self, *, early: bool = False) -> PermutationResult:
        """With ``early``, the first draws will do until all are done."""
        step = self.early_null if early and not self.null.is_stored() else self.null
        null, units = step.load()["null"], self.source.layer(self.layer).units
        return PermutationResult(self.count(), null[self._stop].copy(), units)

    def selected(self) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the layer's varying units, and whether each is selective."""
        statistics = self.statistics.load()
        return statistics["units"], self.criterion.selects(statistics, self.source.labelling)

    def groups(self, stops: Stops) -> Groups:
        statistics, labelling = self.statistics.load(), self.source.labelling
        variants, code = stops.variants(), np.zeros(len(statistics["units"]), np.uint64)
        # A sum of random numbers names a unit's pattern, which would take far more room to hold.
        marks = np.random.default_rng(0).integers(1, 2**64, len(variants), np.uint64)
        for variant, mark in zip(variants, marks, strict=True):
            np.add(code, mark, out=code, where=variant.selects(statistics, labelling))
        places = np.flatnonzero(code)
        _, firsts, group = np.unique(code[places], return_index=True, return_inverse=True)
        samples = {name: values[places[firsts]] for name, values in statistics.items()}
        selected = np.array([variant.selects(samples, labelling) for variant in variants], float)
        shape = (*stops.shape, len(firsts))
        return Groups(statistics["units"][places], places, group, selected.reshape(shape))
