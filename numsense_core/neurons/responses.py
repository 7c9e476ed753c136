"""One unit's response to each stimulus, by the quickest way open."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.networks.unit import Unit
from numsense_core.recording.compact import Recording
from numsense_core.recording.steps import Advance, Recordings, Step
from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import Progress, silent
from numsense_core.runtime.store import Arrays
from numsense_core.studies import showing
from numsense_core.studies.showing import CachedResponses
from numsense_core.studies.study import Study
from numsense_core.studies.work import AnyStudy, Work

#: Multiplications that a page may do while the user waits: a second or so.
QUICK = 4e10


def unit_responses(study: Study, unit: Unit | str, progress: Progress = silent) -> np.ndarray:
    """One unit's response to each stimulus, in the order of the study's labels.

    Its address is ``LAYER:CHANNEL:ROW:COLUMN``, counting from 0.
    """
    if not isinstance(study, Study):
        raise InputError("Give a Study. Of your own responses, a unit is a column of the array.")
    unit = Unit.at(str(unit), study.model.architecture)
    study.fetch(progress)
    found = _from_cache(study, unit)
    return (_compute(study, unit, progress) if found is None else found).copy()


def beside_labels(responses: np.ndarray, labels: pd.DataFrame) -> pd.DataFrame:
    """The labels with a second column, ``response``. A label of that name is ``label response``."""
    table = labels.rename(columns={"response": "label response"})
    table.insert(1, "response", responses)
    return table


def quick_responses(study: Study, unit: Unit) -> np.ndarray | None:
    """As ``unit_responses``, or ``None`` if that would take a job."""
    if (found := _from_cache(study, unit)) is not None:
        return found
    is_quick = study.model.unit_cost(unit) * len(study.draw()) <= QUICK
    return _compute(study, unit, silent) if is_quick and study.model.fingerprint() else None


def responses_job(study: Study, unit: Unit) -> Job:
    """What makes ``quick_responses`` answer. One pass serves every unit of the deep layers."""
    if showing.is_deep(unit.layer) and len(study.draw()) * unit.layer.units < 1e8:
        return DeepResponses(study=study.only(), layer=unit.layer.name)
    return OneUnit(study=study.only(), unit=str(unit))


class DeepResponses(Job):
    study: AnyStudy
    layer: str

    @property
    def title(self) -> str:
        return f"Responses to {self.study.label}"

    def is_done(self) -> bool:
        return CachedResponses(self.study, self.layer).is_listed()

    def work(self, progress: Progress) -> None:
        self.study.fetch(progress)
        layers = showing.deep_layers(self.study.only(self.layer))
        recordings = showing.record(self.study, layers, progress)
        self.study.cache(recordings)
        if not self.is_done():
            CachedResponses(self.study, self.layer).put(recordings[self.layer].to_arrays())


@dataclass(frozen=True)
class UnitResponses(Step):
    source: Study
    unit: str

    @property
    def stage(self) -> str:
        return "Showing the unit its images"

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        from numsense_core.networks import window

        study, stimuli = self.source, self.source.draw()
        unit = Unit.at(self.unit, study.model.architecture)
        images = (stimuli[index] for index in range(len(stimuli)))
        found = window.unit_responses(study.load(), unit, images, relu=study.relu, advance=advance)
        return {"responses": found}


class OneUnit(Work):
    study: AnyStudy
    unit: str

    @property
    def title(self) -> str:
        return f"Responses of {self.unit}"

    def steps(self) -> Sequence[Step]:
        return [UnitResponses(self.study, self.unit)]


def _from_cache(study: Study, unit: Unit) -> np.ndarray | None:
    if layer := CachedResponses(study, unit.layer.name).remembered():
        return Recording.from_arrays(layer).of_units(np.array([unit.number]))[:, 0]
    alone = UnitResponses(study, str(unit)).peek()
    return alone["responses"] if alone else None


def _compute(study: Study, unit: Unit, progress: Progress) -> np.ndarray:
    """At once, without waiting for a job that may be running."""
    step = UnitResponses(study, str(unit))
    step.put(found := step.compute(Recordings(), lambda done: progress(step.stage, done)))
    return found["responses"]
