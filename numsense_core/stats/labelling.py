"""Stimuli's labels with their roles: all that a statistic needs besides the responses."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.roles import Roles
from numsense_core.stats.labels import read_labels
from numsense_core.stats.regression import Regression, regress


@dataclass(frozen=True, eq=False)
class Labelling:
    #: A row per stimulus.
    labels: pd.DataFrame
    roles: Roles

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def regression(self) -> Regression:
        confounds, cells = (self.labels[list(n)] for n in (self.roles.confounds, self.roles.cells))
        return regress(self.labels[self.roles.target], confounds, cells)

    @cached_property
    def chance(self) -> dict[str, float]:
        """Each feature's mean R² in a unit that responds with noise."""
        regression, roles = self.regression, self.roles
        tested = map(regression.chance, (regression.target, *regression.confounds))
        others = ((self.labels[name].nunique() - 1) / (len(self) - 1) for name in roles.untested)
        return dict(zip(roles.features, (*tested, *others), strict=True))

    @cached_property
    def target_levels(self) -> np.ndarray:
        """The target's values, in the order of the regression's level codes."""
        return np.unique(self.feature(self.roles.target))

    def feature(self, name: str) -> np.ndarray:
        return read_labels(self.labels[name], name)

    def numeric_target(self) -> np.ndarray:
        """Each stimulus's target, for analyses that need it to be a quantity."""
        if (values := self.feature(self.roles.target)).dtype.kind != "f":
            raise InputError(
                f"This needs a target that is a number, and {self.roles.target} is text."
            )
        return values

    def log_target(self) -> np.ndarray:
        """The target on a log scale, after a shift to start at 1 if any value is 0 or less."""
        values = self.numeric_target()
        return np.log2(values if values.min() > 0 else values - values.min() + 1)

    def shuffled(self, order: np.ndarray) -> "Labelling":
        """With each stimulus given the target of the one that ``order`` names."""
        labels = self.labels.copy(deep=False)
        labels[self.roles.target] = labels[self.roles.target].to_numpy()[order]
        return Labelling(labels, self.roles)
