"""The two-way ANOVA criterion of Nasr, Viswanathan & Nieder (2019)."""

from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import Field

from numsense_core.spec import Choices, Named
from numsense_core.stats.criteria.criterion import Criterion, Measure, Statistics
from numsense_core.stats.labelling import Labelling
from numsense_core.stats.labels import level_codes
from numsense_core.text import words

if TYPE_CHECKING:
    import torch

_EFFECTS = ("f_target", "f_confound", "f_interaction")


class Anova(Criterion):
    """A selective unit shows an effect of the target in a two-way ANOVA, and none of the confound
    or of their interaction, each at p = ``alpha``."""

    name = "anova"
    title = "Two-way ANOVA"

    alpha: Annotated[
        float,
        Named("anova_alpha"),
        Choices((0.001, 0.01, 0.05)),
        Field(gt=0, lt=1, title="The p at which an effect counts"),
    ] = 0.01

    def unsuitable(self, labelling: Labelling) -> str:
        if len(labelling.roles.confounds) == 1:
            cells, shape = _cells(labelling)
            sizes = np.bincount(cells, minlength=shape[0] * shape[1])
            if min(shape) > 1 and sizes.min() == sizes.max() > 1:
                return ""
        return (
            "A two-way ANOVA needs one confound, and two or more images of every pairing of its "
            "levels with the target's, equally many of each. Use the set nasr, or R² thresholds."
        )

    @property
    def measured_as(self) -> Self:
        return type(self)()

    def statistics(self, labelling: Labelling, device: "torch.device") -> Measure:
        from numsense_core.stats.sensitivity import ByLevel

        cells, shape = _cells(labelling)
        by_cell, (*freedoms, residual) = ByLevel(cells, device), _freedoms(labelling)

        def measure(z: "torch.Tensor") -> dict[str, np.ndarray]:
            # The design is balanced and z has unit length, so an R² is n times a mean square.
            means = by_cell.means(z).view(*shape, z.shape[1])
            parts = means.mean(1), means.mean(0), means.flatten(0, 1)
            target, confound, both = (len(z) * part.square().mean(0) for part in parts)
            error = (1 - both).clamp(min=1e-6) / residual
            explained = zip(_EFFECTS, (target, confound, both - target - confound), freedoms)  # noqa: B905
            return {name: (r2 / freedom / error).cpu().numpy() for name, r2, freedom in explained}

        return measure

    def selects(self, statistics: Statistics, labelling: Labelling) -> np.ndarray:
        from scipy.special import fdtri

        *freedoms, residual = _freedoms(labelling)
        limits = zip(_EFFECTS, fdtri(freedoms, residual, 1 - self.alpha), strict=True)
        target, confound, interaction = (statistics[name] > limit for name, limit in limits)
        return target & ~confound & ~interaction

    def definition(self, labelling: Labelling) -> str:
        target, confound = map(words, labelling.roles.features[:2])
        return (
            f"Selective: a two-way ANOVA finds an effect of {target}, and none of {confound} or "
            f"of their interaction, at p = {self.alpha:g}, as in Nasr, Viswanathan & Nieder (2019)."
        )


def _cells(labelling: Labelling) -> tuple[np.ndarray, tuple[int, int]]:
    """Each stimulus's cell, and the numbers of levels of the target and of the confound."""
    target, confound = (level_codes(labelling.feature(n)) for n in labelling.roles.features[:2])
    return target * (confound.max() + 1) + confound, (target.max() + 1, confound.max() + 1)


@lru_cache(maxsize=4096)  # A null asks for each shuffle's again with every tile.
def _freedoms(labelling: Labelling) -> tuple[int, int, int, int]:
    """Of each effect, and then of the residuals."""
    targets, confounds = _cells(labelling)[1]
    interaction = (targets - 1) * (confounds - 1)
    return targets - 1, confounds - 1, interaction, len(labelling) - targets * confounds
