"""Jobs that are made of steps."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator

from numsense_core.errors import InputError
from numsense_core.recording.source import Source
from numsense_core.recording.steps import Step, run_steps
from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import Progress
from numsense_core.studies.saved import SavedStudy
from numsense_core.studies.study import Study


def _source(value: Any) -> Source:
    if isinstance(value, dict):
        return (SavedStudy if "saved" in value else Study)(**value)
    if not isinstance(value, Source):
        raise ValueError(f"give a Study or Responses, and not a {type(value).__name__}")
    return value


def _study(value: Any) -> Study:
    if not isinstance(source := _source(value), Study):
        raise InputError(
            "this analysis shows the network new images, so it needs a Study and not responses"
        )
    return source


_AS_JSON = PlainSerializer(lambda study: study.model_dump(mode="json"))
#: A field that takes a study, saved or not, or a user's responses.
AnySource = Annotated[Source, PlainValidator(_source), _AS_JSON]
#: The same, for work that needs images and a network.
AnyStudy = Annotated[Study, PlainValidator(_study), _AS_JSON]


class Work(Job):
    """A job that is done once each of its steps is."""

    study: AnySource = Study()

    def steps(self) -> Sequence[Step]:
        """In the order in which a reader wants them. Building them must be quick."""
        raise NotImplementedError

    def steps_to_run(self) -> Sequence[Step]:
        """Those, and any that are nearly free once the work has to be done anyway."""
        return self.steps()

    def sources(self) -> list[Source]:
        steps = [each for step in self.steps() for each in (*step.needs(), step)]
        return list(dict.fromkeys(step.source for step in steps))

    def is_done(self) -> bool:
        return all(step.is_done() for step in self.steps())

    def fetch(self, progress: Progress) -> None:
        """Bring the weights to this machine, since every key depends on them."""
        for source in self.sources():
            source.fetch(progress)

    def work(self, progress: Progress) -> None:
        self.fetch(progress)
        run_steps(self.steps_to_run(), progress)
