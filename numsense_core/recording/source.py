"""What an analysis needs of its input, be that a study or a user's own responses."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.networks.layer import Layer
from numsense_core.roles import Roles
from numsense_core.runtime.progress import Progress, silent
from numsense_core.runtime.store import Arrays
from numsense_core.stats.criteria.criterion import Criterion, Stops
from numsense_core.stats.labelling import Labelling

if TYPE_CHECKING:
    from numsense_core.recording.steps import SourceEntry
    from numsense_core.stats.tiles import Recorded


class Source:
    """Layers of units that have responded, or can be made to respond, to labelled stimuli."""

    #: Whether its results come from a file, which may lack some that are usually computed.
    from_file: ClassVar[bool] = False

    if TYPE_CHECKING:  # Each subclass holds these in its own way.

        @property
        def permutations(self) -> int: ...
        @property
        def seed(self) -> int: ...
        @property
        def label(self) -> str: ...
        @property
        def labelling(self) -> Labelling: ...
        @property
        def all_layers(self) -> tuple[Layer, ...]: ...
        @property
        def chosen_layers(self) -> tuple[Layer, ...]: ...
        def replace(self, **changes: Any) -> Self: ...

    @property
    def roles(self) -> Roles:
        return self.labelling.roles

    @property
    def measured(self) -> pd.DataFrame:
        """The labels, and any features measured from the images."""
        return self.labelling.labels

    @property
    def description(self) -> str:
        """Where the responses came from, for a methods paragraph."""
        raise NotImplementedError

    @property
    def outdated(self) -> bool:
        """Whether its saved p comes from a test that has been replaced."""
        return False

    @property
    def is_control(self) -> bool:
        """Whether the stimuli lack what carries the target."""
        return False

    def fingerprint(self) -> str | None:
        """It changes with any response, label or role. ``None`` until ``fetch`` has been called."""
        raise NotImplementedError

    def fetch(self, progress: Progress) -> None:
        """Download whatever ``record`` needs."""

    def record(self, layers: Collection[str], progress: Progress = silent) -> dict[str, "Recorded"]:
        """These layers' responses, by depth."""
        raise NotImplementedError

    def cache(self, recordings: Mapping[str, "Recorded"]) -> None:
        """Put those that are dear to record again into the cache."""

    def recording_cost(self, layers: Collection[str]) -> float:
        """Multiplications per stimulus that ``record`` would take now."""
        return 0

    def saved_entry(self, entry: "SourceEntry") -> Callable[[], Arrays] | None:
        """What reads the entry from the source's file, if it has one that holds it."""
        return None

    def stops_for(self, criterion: Criterion) -> Stops:
        """The stops under which the criterion's counts are, or will be, stored."""
        return criterion.stops

    def layer(self, name: str) -> Layer:
        raise NotImplementedError

    def only(self, *layers: str) -> Self:
        """With these layers alone; with none, all."""
        raise NotImplementedError

    def places(self, layer: str, units: np.ndarray) -> pd.DataFrame:
        """A row for each of these units, indexed by its number."""
        row, column, channel = np.unravel_index(units, self.layer(layer).shape)
        return pd.DataFrame({"channel": channel, "row": row, "column": column}, units)

    def split(self) -> tuple[Self, Self]:
        """Stimuli to pick units on, and fresh ones to check them on."""
        raise NotImplementedError

    def apart_from(self, other: "Source") -> Self:
        """This source as a fair test of what was found in the other."""
        raise NotImplementedError

    def control_twin(self) -> Self | None:
        """The same without what carries the target, if there is such a thing."""
        return None

    def require_layers_of(self, other: "Source") -> None:
        """Refuse to follow the other's units into a source that has no such units."""
        mine = set()
        with suppress(InputError):
            mine = {(each.name, self.layer(each.name).shape) for each in other.chosen_layers}
        if not {(layer.name, layer.shape) for layer in other.chosen_layers} <= mine:
            raise InputError(
                f"'{self.label}' has other layers than '{other.label}', so their units cannot be "
                "matched. Use the same architecture, or the same recorded units, for both."
            )

    def check_size(self) -> None:
        """The part of ``check`` that holds for an analysis without a permutation test."""

    def check(self) -> None:
        """Raise ``InputError``, before any work, if it cannot be analysed."""
        self.check_size()
        self.labelling.regression.require_room(self.permutations)

    def command(self, *verb: str, **options: object) -> str:
        """The shell command that does this to the source; empty if no command can name it."""
        return ""
