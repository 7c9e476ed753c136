"""The settings of a sweep: one analysis of networks × stimulus sets × seeds."""

from itertools import product
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from numsense_core.analyses.analysis import Analysis
from numsense_core.analyses.registry import analysis_type, refuse_idle
from numsense_core.analyses.selectivity.analysis import Selectivity
from numsense_core.errors import InputError
from numsense_core.spec import Listed, Ranged, Seed, Spec, as_text, command_line, digest
from numsense_core.stats.criteria.catalogue import AnyCriterion, criterion_settings
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.studies.study import Study
from numsense_core.text import words

KEYS = ["network", "stimuli", "seed"]
Cell = tuple[str, str, int]


class Sweep(Spec):
    """An analysis for each combination of network, stimulus set and seed.

    ``analysis`` is a name that ``numsense control`` takes, and by default the study itself.
    ``settings`` are pairs of a name and its text, for the studies, their stimuli or the analysis.
    ``thresholds`` may be any criterion.
    """

    networks: Annotated[tuple[str, ...], Listed, Field(min_length=1)] = ("vgg16",)
    stimuli: Annotated[tuple[str, ...], Listed, Field(min_length=1)] = ("whole",)
    seeds: Annotated[tuple[Seed, ...], Ranged, Field(min_length=1)] = (0,)
    settings: tuple[tuple[str, str], ...] = ()
    thresholds: AnyCriterion = Thresholds()
    analysis: Annotated[
        str, AfterValidator(lambda name: analysis_type(name).name), Field(repr=False)
    ] = Selectivity.name

    @property
    def is_of_studies(self) -> bool:
        return self.analysis == Selectivity.name

    @property
    def id(self) -> str:
        """What its file in the library is called."""
        return digest(self, *[self.analysis] * (not self.is_of_studies))[:16]

    @property
    def cells(self) -> list[Cell]:
        return list(dict.fromkeys(product(self.networks, self.stimuli, self.seeds)))

    @property
    def label(self) -> str:
        axes = (
            self.networks,
            self.stimuli,
            [f"seed {as_text(self.seeds)}"],
            [f"{words(name)} {text}" for name, text in self._options().items()],
        )
        return " × ".join(", ".join(axis) for axis in axes if axis)

    @property
    def command(self) -> str:
        axes = {"networks": self.networks, "stimuli": self.stimuli, "seeds": self.seeds}
        return command_line(["sweep"], axes | self._options())

    def check(self) -> None:
        """Refuse a setting that would have no effect."""
        if axes := sorted(dict(self.settings).keys() & {"network", "seed"}):
            raise InputError(f"A sweep varies the {axes[0]} itself. Give it as --{axes[0]}s.")
        refuse_idle(analysis_type(self.analysis), self._options())

    def analysis_of(self, cell: Cell) -> Analysis[Any]:
        (network, stimuli, seed), kind = cell, analysis_type(self.analysis)
        given = dict(self.settings) | criterion_settings(self.thresholds)
        rest = {name: text for name, text in given.items() if name not in kind.setting_fields()}
        study = Study.from_settings(stimuli, rest | {"network": network, "seed": seed})
        return kind.from_settings(study, given)

    def _options(self) -> dict[str, str]:
        analysis = {} if self.is_of_studies else {"analysis": self.analysis}
        return analysis | dict(self.settings) | criterion_settings(self.thresholds)
