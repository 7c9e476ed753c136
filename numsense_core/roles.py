"""What the columns of a table of labels mean to an analysis."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

#: The labels of a fraction's two parts.
PARTS = ("numerator", "denominator")


@dataclass(frozen=True)
class Roles:
    target: str
    #: Features that vary, and that a selective unit must ignore.
    confounds: tuple[str, ...]
    #: The target is shuffled only among stimuli that agree on these.
    cells: tuple[str, ...]
    #: Confounds that the design holds constant, so that no test of them is possible.
    constants: tuple[str, ...] = ()
    #: Further features whose sensitivity is of interest.
    extras: tuple[str, ...] = ()
    #: The criterion by which the literature on these stimuli picks the units for tuning curves.
    tuning_criterion: str = "r2"

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.target, *self.confounds, *self.extras)))

    @property
    def untested(self) -> tuple[str, ...]:
        """The features that are neither the target nor a confound."""
        return self.features[1 + len(self.confounds) :]

    @property
    def is_fraction(self) -> bool:
        return set(PARTS) <= set(self.extras)

    @property
    def magnitudes(self) -> tuple[str, ...]:
        """Features that can say how large a stimulus is apart from its target, the best first."""
        return ("denominator",) if self.is_fraction else self.confounds

    @property
    def congruent_cue(self) -> str:
        """The simple cue that usually grows with the target, and so may stand in for it."""
        return "numerator" if self.is_fraction else "total_area"

    def with_confounds(self, names: tuple[str, ...]) -> "Roles":
        """With these further confounds, which the shuffles then respect too."""
        new = tuple(name for name in names if name not in self.features)
        return replace(self, confounds=self.confounds + new, cells=self.cells + new)

    def in_second_half(self, labels: pd.DataFrame) -> np.ndarray:
        """Every other stimulus, in the order of the target and then the confounds."""
        names = list(dict.fromkeys([self.target, *self.confounds, *self.cells]))
        ordered = labels[names].sort_values(names, kind="stable")
        second = pd.Series(np.arange(len(ordered)) % 2 == 1, ordered.index)
        # With one image a cell and an even number of cells, that gives each half its own levels of
        # a confound. The halves then change places at every other level of the target.
        levels = (second.groupby(ordered[name]).agg(["mean", "size"]) for name in names[1:])
        if any((level["mean"].isin([0, 1]) & (level["size"] >= 4)).any() for level in levels):
            second ^= ordered[self.target].rank(method="dense") % 2 == 0
        return second.sort_index().to_numpy()
