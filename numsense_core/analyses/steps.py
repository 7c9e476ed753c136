"""The steps of selecting units, which are the same for every criterion."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from numsense_core.recording.source import Source
from numsense_core.recording.steps import Advance, Recordings, Step
from numsense_core.runtime.store import Arrays
from numsense_core.stats.criteria.criterion import Criterion, Stops
from numsense_core.stats.inference import PermutationResult

if TYPE_CHECKING:
    from numsense_core.stats.tiles import Tile, Tiles

T = TypeVar("T")


def over_tiles(work: Callable[["Tile"], T], tiles: "Tiles", advance: Advance) -> Iterator[T]:
    """``work`` on each tile of units that vary, in order, on the best device."""
    from numsense_core.networks.device import best_device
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
        from numsense_core.networks.device import best_device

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
        return f"Shuffling the labels{self.stops.criterion.aside}"

    @property
    def cost(self) -> float:
        return super().cost * self.permutations * self.stops.criterion.cost_of_a_shuffle

    def axes(self, array: str) -> tuple[str, ...]:
        return (*dict(self.stops.axes), "shuffle")

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        from numsense_core.networks.device import best_device

        # Every layer has the same shuffles, which can take seconds to draw.
        criterion = self.stops.criterion
        settings = self.source.labelling, self.stops.axes, self.permutations, self.seed
        count = responses.shared(type(criterion).null, criterion, *settings, best_device())
        null: Any = sum(over_tiles(count, responses[self.layer], advance))
        return {"null": null.astype(np.int32)}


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

    def count(self) -> int:
        """The number of selective units."""
        return int(self.counts.load()["selective"][self._stop])

    def test(self) -> PermutationResult:
        null, units = self.null.load()["null"], self.source.layer(self.layer).units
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
