"""What makes a unit selective."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from numsense_core.spec import Spec

#: An R² this close to a threshold equals it, and so does not pass. Otherwise rounding would settle
#: the exact ties of sparse or whole-numbered responses, and not alike in data and shuffles.
TIE = 1e-6


@dataclass(frozen=True)
class Grid:
    """Threshold pairs whose nulls come from one pass over the units. Both axes ascend."""

    targets: tuple[float, ...]
    confounds: tuple[float, ...]
    #: Shuffle across cells too, as the paper did.
    free_shuffle: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.targets), len(self.confounds)

    @property
    def floors(self) -> np.ndarray:
        """The target R² that a unit must exceed."""
        return np.array(self.targets, np.float32) + np.float32(TIE)

    @property
    def ceilings(self) -> np.ndarray:
        """The confound R² that a unit must stay under."""
        confounds = np.array(self.confounds, np.float32)
        return confounds - np.minimum(np.float32(TIE), confounds / 2)

    def index(self, thresholds: "Thresholds") -> tuple[int, int]:
        return self.targets.index(thresholds.target), self.confounds.index(thresholds.confound)

    def count(self, target: np.ndarray, confound: np.ndarray) -> np.ndarray:
        """Selective units at each pair, from each unit's target R² and largest confound R²."""
        candidates = np.flatnonzero(target > self.floors[0])
        target, confound = target[candidates], confound[candidates]
        passing = (confound[target > floor] for floor in self.floors)
        return np.array([np.searchsorted(np.sort(r2), self.ceilings) for r2 in passing])


#: The stops of the dashboard's sliders.
STOPS = Grid(
    targets=(0.05, 0.075, 0.1, 0.125, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5),
    confounds=(0.001, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.075, 0.1, 0.15, 0.2, 1.0),
)


class Thresholds(Spec):
    """A selective unit's target R² is above ``target``, and each other is under ``confound``."""

    #: Each field's name in links and on the command line.
    SETTINGS: ClassVar[dict[str, str]] = {
        "target": "threshold",
        "confound": "confound_threshold",
        "free_shuffle": "as_printed",
    }

    target: Annotated[float, Field(ge=0, lt=1)] = 0.1
    confound: Annotated[float, Field(gt=0, le=1)] = 0.05
    free_shuffle: bool = False

    @classmethod
    def as_printed(cls) -> Self:
        """The paper's thresholds and its free shuffle."""
        return cls(target=0.1, confound=0.001, free_shuffle=True)

    @classmethod
    def from_settings(cls, settings: Mapping[str, object]) -> Self:
        """The inverse of ``settings``. Other names, and values of ``None``, are passed over."""
        found = {field: settings.get(name) for field, name in cls.SETTINGS.items()}
        start = cls.as_printed() if found.pop("free_shuffle") in (True, "true") else cls()
        return start.replace(**{field: v for field, v in found.items() if v is not None})

    def settings(self) -> dict[str, str]:
        """What differs from the defaults, as a link or a command names it."""
        options = {"free_shuffle": "true"} if self.free_shuffle else self.options()
        return {self.SETTINGS[field]: text for field, text in options.items()}

    @property
    def alone(self) -> Grid:
        return Grid((self.target,), (self.confound,), self.free_shuffle)

    @property
    def on_stops(self) -> bool:
        return self.target in STOPS.targets and self.confound in STOPS.confounds

    @property
    def grid(self) -> Grid:
        """The grid to compute: all the sliders' stops if these are among them."""
        return STOPS if self.on_stops and not self.free_shuffle else self.alone

    def selects(self, target: np.ndarray, confound: np.ndarray) -> np.ndarray:
        return (target > self.alone.floors[0]) & (confound < self.alone.ceilings[0])

    @model_validator(mode="after")
    def _free_shuffle_only_as_printed(self) -> Self:
        if self.free_shuffle and (self.target, self.confound) != (0.1, 0.001):
            raise ValueError(
                "The free shuffle finds selectivity in noise, so it is offered only with the "
                "printed thresholds. Give either thresholds or 'as printed'"
            )
        return self


class RatioThresholds(Spec):
    """What makes a ratio unit. The defaults are this project's choice."""

    #: The R² of the value must exceed this.
    value: Annotated[float, Field(ge=0, lt=1)] = 0.1
    #: The R² of the trend on the log of the denominator must stay under this.
    trend: Annotated[float, Field(gt=0, le=1)] = 0.05
    #: The partial R² of the value, after the numerator, must exceed this.
    partial: Annotated[float, Field(ge=0, lt=1)] = 0.2
