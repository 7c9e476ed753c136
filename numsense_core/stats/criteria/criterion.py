"""What a criterion must say, and the null that it gets for free."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from numsense_core.errors import InputError
from numsense_core.spec import Spec
from numsense_core.stats.labelling import Labelling
from numsense_core.text import listing, phrases, words

if TYPE_CHECKING:
    import torch

    from numsense_core.stats.tiles import Tile

#: Arrays of shape (units,), by name.
Statistics = Mapping[str, np.ndarray]
#: From centred responses of unit length, shape (stimuli, units), to those units' statistics.
Measure = Callable[["torch.Tensor"], dict[str, np.ndarray]]
#: From a tile to its number of selected units, shape (*stops, shuffles).
NullCounter = Callable[["Tile"], np.ndarray]
#: Fields of a criterion, each with the values that it takes.
Axes = tuple[tuple[str, tuple[float, ...]], ...]


class Criterion(Spec):
    """A rule for selecting units. Its fields become options, keys in links, and widgets.

    A subclass needs ``statistics``, ``selects`` and ``definition``. The rest has defaults.
    """

    #: The name after ``--criterion``, and in links.
    name: ClassVar[str]
    title: ClassVar[str]
    #: For estimating times: the work of one shuffle, as a share of measuring the units once.
    cost_of_a_shuffle: ClassVar[float] = 0.2

    @classmethod
    def from_settings(cls, settings: Mapping[str, object]) -> Self:
        """The inverse of ``settings``. Other names are passed over."""
        return cls(**cls.values_in(settings))

    def settings(self) -> dict[str, str]:
        """What differs from the defaults, as a link or a command names it."""
        return {self.setting_name(field): text for field, text in self.options().items()}

    def statistics(self, labelling: Labelling, device: "torch.device") -> Measure:
        raise NotImplementedError

    def selects(self, statistics: Statistics, labelling: Labelling) -> np.ndarray:
        """Whether each unit is selected."""
        raise NotImplementedError

    def definition(self, labelling: Labelling) -> str:
        """What selective means here, in a sentence or two."""
        raise NotImplementedError

    def unsuitable(self, labelling: Labelling) -> str:
        """Why no unit can be judged on these stimuli, if none can."""
        return ""

    def require_suitable(self, labelling: Labelling) -> None:
        if reason := self.unsuitable(labelling):
            raise InputError(reason)

    def refusal(self, labelling: Labelling) -> str:
        """Why there is no p, if no valid test exists."""
        return labelling.regression.refusal

    @property
    def measured_as(self) -> Self:
        """Of the variants that have the same statistics, the one under which they are cached."""
        return self

    @property
    def stops(self) -> "Stops":
        """The variants that one pass counts together with this one."""
        return Stops(self)

    def count(self, statistics: Statistics, labelling: Labelling, axes: Axes) -> np.ndarray:
        """The number of selected units at each of the stops."""
        return np.array(np.count_nonzero(self.selects(statistics, labelling)))

    def shuffles(self, labelling: Labelling, count: int, seed: int) -> np.ndarray:
        """Whose target each stimulus takes, shape (count, stimuli). More draws extend fewer."""
        return labelling.regression.shuffles(count, seed)

    def null(
        self, labelling: Labelling, axes: Axes, orders: np.ndarray, device: "torch.device"
    ) -> NullCounter:
        """Measure and count again under each shuffle. A kernel of its own can be much faster."""
        shuffled = map(labelling.shuffled, orders)
        draws = [(each, self.statistics(each, device)) for each in shuffled]
        return lambda tile: np.stack(
            [self.count(measure(tile.z), each, axes) for each, measure in draws], axis=-1
        )

    @property
    def aside(self) -> str:
        """What tells its stages of progress from those of other criteria."""
        return f" ({self.title})"

    def method(self, labelling: Labelling) -> str:
        """How the null was found, for a methods paragraph."""
        return f"The {self._shuffling(labelling)}."

    def limits(self, labelling: Labelling) -> dict[str, float]:
        """Its thresholds on R², for charts: the target's floor, and each confound's ceiling."""
        return {}

    def why_empty(self, labelling: Labelling) -> str:
        return "No unit meets this criterion. Loosen it, or choose another."

    def verdict(self, unit: Statistics, labelling: Labelling) -> str:
        """Why one unit is or is not selective. Each of its statistics has the shape (1,)."""
        word = "Selective" if self.selects(unit, labelling)[0] else "Not selective"
        figures = [f"{words(name)} is {value[0]:.3g}" for name, value in unit.items()]
        return f"{word} ({self.title}): {listing(figures)}."

    def _shuffling(self, labelling: Labelling, *, freely: bool = False) -> str:
        roles = labelling.roles
        how = f"among images with the same {phrases(roles.cells)}"
        if freely or not roles.cells:
            how = "freely"
        elif labelling.regression.chain:
            how = (
                "by a conditional permutation test (Berrett et al. 2020) that kept their "
                f"covariances with {phrases(roles.cells)}"
            )
        return f"labels for {words(roles.target)} were shuffled {how}"


@dataclass(frozen=True)
class Stops:
    """Variants of a criterion whose counts come from one pass, as an array with these axes."""

    #: At the first stop of each axis.
    criterion: Criterion
    axes: Axes = ()

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(values) for _, values in self.axes)

    def variants(self) -> list[Criterion]:
        """The criterion at each stop, in the order of the flattened array."""
        names, stops = dict(self.axes), product(*dict(self.axes).values())
        return [self.criterion.replace(**dict(zip(names, stop, strict=True))) for stop in stops]

    def index(self, criterion: Criterion) -> tuple[int, ...] | None:
        """The criterion's place in the array, if it has one."""
        first = {name: values[0] for name, values in self.axes}
        alike = type(criterion) is type(self.criterion)
        if not (alike and dict(criterion) | first == dict(self.criterion)):
            return None
        if any(getattr(criterion, name) not in values for name, values in self.axes):
            return None
        return tuple(values.index(getattr(criterion, name)) for name, values in self.axes)
