"""The settings of a sweep: one analysis of networks × stimulus sets × seeds."""

from itertools import product
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from numsense_core.analyses.analysis import Analysis
from numsense_core.analyses.registry import analysis_type, refuse_idle
from numsense_core.analyses.selectivity.analysis import Selectivity
from numsense_core.errors import InputError
from numsense_core.spec import Ranged, Seed, Spec, as_text, command_line, digest
from numsense_core.stats.criteria.catalogue import AnyCriterion, criterion_settings
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.stimuli.catalogue import split_design
from numsense_core.studies.study import Study
from numsense_core.sweeps.axes import is_imported, join_axis, series, split_axis
from numsense_core.text import words

KEYS = ["network", "stimuli", "seed"]
Cell = tuple[str, str, int]
_Axis = Annotated[tuple[str, ...], BeforeValidator(split_axis), Field(min_length=1)]


class Sweep(Spec):
    """An analysis for each combination of network, stimulus set and seed.

    Among the ``networks``, ``NAME@FOLDER`` stands for each checkpoint there, and
    ``CLASSIFIER-epochs`` for each of its epochs. ``stimuli`` are names, designs or imported sets.
    ``analysis`` is a name that ``numsense control`` takes, and by default the study itself.
    ``settings`` are pairs of a name and its text, for the studies, their stimuli or the analysis.
    ``thresholds`` may be any criterion.
    """

    networks: _Axis = ("vgg16",)
    stimuli: _Axis = ("whole",)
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
        networks = [each for name in self.networks for each in series(name)]
        return list(dict.fromkeys(product(networks, self.stimuli, self.seeds)))

    @property
    def has_imports(self) -> bool:
        return any(map(is_imported, self.stimuli))

    @property
    def is_private(self) -> bool:
        """Whether its table may tell of a user's images, or of people."""
        return self.has_imports or "with" in dict(self.settings)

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
        axes = {"networks": join_axis(self.networks), "stimuli": join_axis(self.stimuli)}
        return command_line(["sweep"], axes | {"seeds": self.seeds} | self._options())

    def check(self) -> None:
        """Refuse a setting that would have no effect."""
        varied = {name for each in self.stimuli for name in split_design(each, {})[1]}
        if axes := sorted((dict(self.settings).keys() | varied) & {"network", "seed"}):
            raise InputError(f"A sweep varies the {axes[0]} itself. Give it as --{axes[0]}s.")
        if twice := sorted(varied & dict(self.settings).keys()):
            raise InputError(f"The {words(twice[0])} is both varied and fixed. Leave one out.")
        if empty := [name for name in self.networks if not series(name)]:
            raise InputError(
                f"{empty[0]} has no checkpoints. A folder needs files such as .pt or .safetensors, "
                "and a classifier gets its epochs from `numsense counting --over-training`."
            )
        refuse_idle(analysis_type(self.analysis), self._options())

    def analysis_of(self, cell: Cell) -> Analysis[Any]:
        (network, stimuli, seed), kind = cell, analysis_type(self.analysis)
        given = dict(self.settings) | criterion_settings(self.thresholds)
        rest = {name: text for name, text in given.items() if name not in kind.setting_fields()}
        design, own = split_design(stimuli, {})
        study = Study.from_settings(design, rest | own | {"network": network, "seed": seed})
        return kind.from_settings(study, given)

    def _options(self) -> dict[str, str]:
        analysis = {} if self.is_of_studies else {"analysis": self.analysis}
        return analysis | dict(self.settings) | criterion_settings(self.thresholds)
