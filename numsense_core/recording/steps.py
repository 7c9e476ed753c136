"""Steps: functions of responses whose arrays are cached, and the one loop that runs them."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from numsense_core.errors import InputError, MissingResult
from numsense_core.networks.device import on_best_device
from numsense_core.recording.source import Source
from numsense_core.runtime.cache import Entry
from numsense_core.runtime.job import Task
from numsense_core.runtime.progress import Progress
from numsense_core.runtime.store import Arrays

if TYPE_CHECKING:
    from numsense_core.stats.tiles import Recorded

#: Raise this whenever the same pixels, labels, weights and settings would give other numbers.
METHOD = 2

T = TypeVar("T")
#: Is told the share of a step that is done.
Advance = Callable[[float], None]


class Recordings(dict[str, "Recorded"]):
    """The responses of the layers that a run of steps reads, by name."""

    def __missing__(self, layer: str) -> "Recorded":
        raise MissingResult(f"What stood in for {layer} has left the cache. Run it again.")

    @cached_property
    def _shared(self) -> dict[Hashable, Any]:
        return {}

    def shared(self, make: Callable[..., T], *settings: Hashable) -> T:
        """``make(*settings)``, made once for all the steps of this run."""
        if (key := (make, *settings)) not in self._shared:
            self._shared[key] = make(*settings)
        return self._shared[key]


@dataclass(frozen=True)
class SourceEntry(Entry):
    """An entry about one source, which lies in the source's file or else in the cache.

    The source counts by its fingerprint alone. Its seed, its number of permutations and its
    choice of layers do not, so an entry that depends on those has them as fields.
    """

    version = METHOD

    source: Source

    def settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    def axes(self, array: str) -> tuple[str, ...]:
        """The names of one of its arrays' axes, for saved files."""
        raise NotImplementedError

    def is_listed(self) -> bool:
        return bool(self.source.saved_entry(self)) or super().is_listed()

    def read(self) -> Arrays | None:
        return saved() if (saved := self.source.saved_entry(self)) else super().read()


@dataclass(frozen=True)
class Step(SourceEntry, Task):
    """A subclass has fields and ``compute``. With a field ``layer``, it is given that layer."""

    #: Whether it needs only other steps' arrays and a moment, so that it can be done on reading.
    quick: ClassVar[bool] = False

    @property
    def stage(self) -> str:
        """What a progress bar calls it."""
        return "Analysing the responses"

    @property
    def layers(self) -> tuple[str, ...]:
        """The layers whose responses it reads."""
        return () if self.quick or not hasattr(self, "layer") else (self.layer,)

    @property
    def cost(self) -> float:
        """Roughly, its multiplications per stimulus, beyond recording its layers."""
        return 160 * sum(self.source.layer(name).units for name in self.layers)

    def needs(self) -> Sequence["Step"]:
        """The steps whose arrays ``compute`` loads."""
        return ()

    def compute(self, responses: Recordings, advance: Advance) -> Mapping[str, Any]:
        raise NotImplementedError

    def is_stored(self) -> bool:
        """Reading drops a damaged entry, so it is read unless it is large."""
        return self.is_listed() if self.large else self.remembered() is not None

    def is_done(self) -> bool:
        return self.is_stored() or (self.quick and all(need.is_done() for need in self.needs()))

    def work(self, progress: Progress) -> None:
        run_steps([self], progress)

    def peek(self) -> Arrays | None:
        """Its arrays, if it is done."""
        if (arrays := self.remembered()) is None and self.quick:
            with suppress(MissingResult):
                self.put(arrays := dict(self.compute(Recordings(), lambda done: None)))
        return arrays

    def load(self) -> Arrays:
        if (arrays := self.peek()) is None:
            raise MissingResult("A result has left the cache. Run it again.")
        return arrays

    def get(self) -> Arrays:
        """Its arrays, which are computed now if they have left the cache."""
        if (arrays := self.peek()) is None:
            self.run()
        return arrays or self.load()


def still_to_do(steps: Iterable[Step]) -> Iterator[list[Step]]:
    """The steps that are missing, each after what it needs, in runs that share their responses."""
    missing: dict[object, Step] = {}

    def add(step: Step) -> None:
        if (step.key or step) not in missing and not step.is_stored():
            for need in step.needs():
                add(need)
            missing[step.key or step] = step

    for step in steps:
        add(step)
    runs = groupby(missing.values(), lambda step: step.source.fingerprint() or step.source)
    return (list(run) for _, run in runs)


def run_steps(steps: Iterable[Step], progress: Progress) -> None:
    """Compute and store what is missing, in order. The sources must have been fetched."""
    on_best_device(partial(_run_missing, list(steps), progress))


def _run_missing(steps: list[Step], progress: Progress) -> None:
    for run in still_to_do(steps):
        if any(step.key != replace(step).key for step in run):
            raise InputError(
                "The network's weights have changed since this result was computed, and its "
                "details have left the cache. Run the analysis again."
            )
        _run_together(run, progress)


def _run_together(steps: list[Step], progress: Progress) -> None:
    """The network runs once for them all. Progress is counted in units, which take the time."""
    source = steps[0].source
    responses = Recordings(source.record({name for s in steps for name in s.layers}, progress))
    sizes = [sum(responses[name].size for name in step.layers) or 1 for step in steps]
    totals, done = Counter[str](), Counter[str]()
    for step, size in zip(steps, sizes, strict=True):
        totals[step.stage] += size * (not step.quick)

    for number, (step, size) in enumerate(zip(steps, sizes, strict=True)):

        def advance(share: float, stage: str = step.stage, size: int = size) -> None:
            progress(stage, (done[stage] + share * size) / totals[stage])

        if step.quick:
            step.load()
            continue
        is_new, is_unread = step.stage not in done, not any(s.layers for s in steps[number:])
        if responses and (is_unread or (is_new and len(done) == 2)):
            source.cache(responses)  # The first answers are out, and other views may want these.
        if is_unread:
            responses.clear()  # They can take a gigabyte.
        advance(0)
        # Reading a large entry back takes longer than some steps that need it.
        (step.put_and_remember if step.large else step.put)(step.compute(responses, advance))
        done[step.stage] += size
    source.cache(responses)
