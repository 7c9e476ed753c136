"""What an analysis is: a spec that lists its steps, and makes a result of their arrays."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic.fields import FieldInfo

from numsense_core.errors import InputError, MissingResult
from numsense_core.people.attached import Attached
from numsense_core.recording.source import Source
from numsense_core.results.result import Result
from numsense_core.runtime.progress import Progress, silent
from numsense_core.spec import as_text, mark_of, split_list
from numsense_core.stats.criteria.catalogue import (
    CRITERIA,
    AnyCriterion,
    criterion_settings,
    read_criterion,
)
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.stimuli.catalogue import design_words, plain_designs, read_design
from numsense_core.stimuli.whole import WholeNumbers
from numsense_core.studies.study import Study
from numsense_core.studies.work import Work

R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class OtherStimuli:
    """Marks a field as the study on other stimuli, which a command gives as ``'whole --outline'``.

    A page offers a list of them, headed by ``nothing``. With ``design``, it takes that design as
    the visitor has set it on other pages.
    """

    HELP: ClassVar[str] = (
        "Other stimuli, such as 'whole --shape triangle': to replicate on, to transfer to, or to "
        "pick the units for an ablation"
    )

    nothing: str = ""
    design: str = ""


class OneLayer:
    """Marks text as the name of one of the study's layers."""


class Networks:
    """Marks a tuple of networks' names."""


class Analysis(Work, Generic[R]):
    """A subclass needs the names below, ``steps`` and ``result``, and a line in the registry.

    Each further field needs a default, and becomes an option, a key in links, and a widget.
    """

    #: The name on the command line, and its line in the help.
    name: ClassVar[str]
    summary: ClassVar[str]
    #: The name of its view, and the file of the page that has it.
    view: ClassVar[str]
    page: ClassVar[str] = "controls"
    #: Whether it reads only the deepest of the study's layers.
    one_layer: ClassVar[bool] = False
    #: Whether it uses the study's number of permutations.
    shuffles: ClassVar[bool] = False
    #: Whether its page offers only fractions, or no fractions. By default it offers all stimuli.
    for_fractions: ClassVar[bool | None] = None

    @classmethod
    def designs(cls) -> list[str]:
        """The stimuli that its page offers, the usual ones first; none if it brings its own."""
        return plain_designs(fractions=cls.for_fractions)

    @property
    def introduction(self) -> str:
        """What its page says before the result, in Markdown."""
        return ""

    def result(self) -> R:
        """From the steps' arrays. It raises ``MissingResult`` unless they are all done."""
        raise NotImplementedError

    def check(self) -> None:
        """Raise ``InputError``, before any work, if it cannot be run."""
        self.study.only(*self.layers).check()
        self.steps()

    def require_no_stimuli(self) -> None:
        """For an analysis that brings its own, and takes only the study's seed."""
        if (
            not isinstance(study := self.study, Study)
            or study.cues
            or study.stimuli != WholeNumbers(seed=study.seed)
        ):
            raise InputError(
                f"The analysis {self.name} has its own stimuli. Give whole, with no other setting "
                "than its seed."
            )

    def compute(self, progress: Progress = silent) -> R:
        """Do what is missing, and give the result."""
        self.check()
        with suppress(MissingResult):  # Reading can find a damaged entry, and drop it.
            self.run(progress)
            return self.result()
        self.run(progress)
        return self.result()

    @property
    def job(self) -> Work:
        """The job that a page waits for. It should stay the same while a slider moves."""
        return self.portable

    @property
    def portable(self) -> Work:
        """The same steps as another process or machine may have them: without people's data."""
        return self

    @property
    def title(self) -> str:
        return f"{self.view}: {self.study.label}"

    @property
    def layers(self) -> list[str]:
        """The names of those that it reads, by depth."""
        return [layer.name for layer in self.study.chosen_layers][-self.one_layer :]

    def of_layers(self, layers: str | Sequence[str] | None) -> Self:
        """With these layers in place of the study's own, if any are named."""
        names: Any = split_list(layers)
        return self.replace(study=self.study.only(*names)) if names else self

    def described(self, methods: str) -> dict[str, Any]:
        """The title, methods and command of its result, given its own part of the methods."""
        origin = self.study.only(*self.layers).description
        return {"title": self.title, "methods": f"{origin} {methods}", "command": self.command}

    @property
    def command(self) -> str:
        study = self.study if self.shuffles else self.study.replace(permutations=3000)
        with suppress(_NoCommand):
            return study.command("control", self.name, **self.settings())
        return ""

    @classmethod
    def setting_fields(cls) -> dict[str, FieldInfo]:
        return {name: field for name, field in super().setting_fields().items() if name != "study"}

    @classmethod
    def from_settings(cls, study: Source, settings: Mapping[str, Any]) -> Self:
        """The inverse of ``settings``. Other names are passed over."""
        values = cls.values_in(settings)
        for field, text in values.items():
            if mark_of(cls.model_fields[field], OtherStimuli) and isinstance(text, str):
                values[field] = study.replace(stimuli=read_design(text)) if text.strip() else None
        return cls(**values | {"study": study})

    def settings(self) -> dict[str, str]:
        """Its own settings that differ from their defaults, as text."""
        names = (name for name in self.options() if name not in ("study", "criterion"))
        return {self.setting_name(name): self._as_text(getattr(self, name)) for name in names}

    def _as_text(self, value: object) -> str:
        if isinstance(value, Attached) and not value.words:
            raise _NoCommand
        if not isinstance(value, Source):
            return as_text(value)
        pair = value, self.study
        if len({(s.network, s.relu) if isinstance(s, Study) else None for s in pair}) > 1:
            raise _NoCommand
        return design_words(value.stimuli) if isinstance(value, Study) else ""


class _NoCommand(Exception):
    """No option can say it: other stimuli go through another network, or data is in memory."""


class Selecting(Analysis[R], Generic[R]):
    """An analysis of the units that a criterion selects."""

    #: The one criterion that it works with, if it does not work with all.
    only_criterion: ClassVar[str] = ""

    criterion: AnyCriterion = Thresholds()

    @classmethod
    def usual_criterion(cls, study: Source) -> str:
        return cls.only_criterion or Thresholds.name

    @property
    def picking(self) -> Source:
        """The source in which the units are selected."""
        return self.study

    def check(self) -> None:
        super().check()
        self.criterion.require_suitable(self.picking.labelling)

    @property
    def job(self) -> Work:
        alike = self.replace(criterion=self.criterion.stops.criterion)
        return alike if alike.steps() == self.steps() else self

    @classmethod
    def setting_fields(cls) -> dict[str, FieldInfo]:
        own = {name: f for name, f in super().setting_fields().items() if name != "criterion"}
        if cls.only_criterion:
            return CRITERIA[cls.only_criterion].setting_fields() | own
        choice = FieldInfo(description=f"What selects units: {', '.join(CRITERIA)}")
        each = (item for kind in CRITERIA.values() for item in kind.setting_fields().items())
        return {"criterion": choice} | dict(each) | own

    @classmethod
    def from_settings(cls, study: Source, settings: Mapping[str, Any]) -> Self:
        criterion = read_criterion(settings, cls.usual_criterion(study))
        return super().from_settings(study, {**settings, "criterion": criterion})

    def settings(self) -> dict[str, str]:
        usual = self.usual_criterion(self.study)
        return criterion_settings(self.criterion, usual) | super().settings()
