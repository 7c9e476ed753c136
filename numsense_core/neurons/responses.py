"""One unit's response to each stimulus, by the quickest way open."""

from functools import lru_cache

import numpy as np
import pandas as pd

from numsense_core.networks.unit import Unit
from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import Progress, silent
from numsense_core.studies.entries import Entries
from numsense_core.studies.recording import Recording
from numsense_core.studies.responses import deep_layers, keep_deepest, record
from numsense_core.studies.study import Study

#: Multiplications that a page may do while the user waits: a second or so.
QUICK = 4e10


def unit_responses(study: Study, unit: Unit | str, progress: Progress = silent) -> np.ndarray:
    """Shape (stimuli,), in the order of the study's labels."""
    unit = Unit.at(str(unit), study.model.architecture)
    entries = Entries.for_writing(study, progress)
    if (found := _stored(entries, unit)) is not None:
        return found.copy()
    return _compute(study, unit, entries.source, progress).copy()


def beside_labels(responses: np.ndarray, labels: pd.DataFrame) -> pd.DataFrame:
    """The labels with a second column, ``response``. A label of that name is ``label response``."""
    table = labels.rename(columns={"response": "label response"})
    table.insert(1, "response", responses)
    return table


def quick_responses(study: Study, unit: Unit) -> np.ndarray | None:
    """As ``unit_responses``, or ``None`` if that would take a job."""
    entries = Entries(study)
    if (found := _stored(entries, unit)) is not None:
        return found
    cost = study.model.unit_cost(unit) * len(study.draw())
    if cost > QUICK or study.model.weights.fingerprint() is None:
        return None
    return _compute(study, unit, entries.source, silent)


def responses_job(study: Study, unit: Unit) -> Job:
    """What makes ``quick_responses`` answer. One pass serves every unit of the deep layers."""
    study = study.replace(layers=())
    if unit.layer in deep_layers(study) and len(study.draw()) * unit.layer.units < 1e8:
        return DeepResponses(study=study, layer=unit.layer.name)
    return UnitResponses(study=study, unit=str(unit))


class DeepResponses(Job):
    study: Study
    layer: str

    @property
    def title(self) -> str:
        return f"Responses to {self.study.stimuli.label}"

    def is_done(self) -> bool:
        return f"responses/{self.layer}" in Entries(self.study)

    def work(self, progress: Progress) -> None:
        recordings = record(self.study, deep_layers(self.study), progress)
        keep_deepest(self.study, recordings)
        if not self.is_done():
            Entries(self.study).put(f"responses/{self.layer}", recordings[self.layer].to_arrays())


class UnitResponses(Job):
    study: Study
    unit: str

    @property
    def title(self) -> str:
        return f"Responses of {self.unit}"

    def is_done(self) -> bool:
        return f"unit/{self.unit}" in Entries(self.study)

    def work(self, progress: Progress) -> None:
        found = unit_responses(
            self.study, Unit.at(self.unit, self.study.model.architecture), progress
        )
        Entries(self.study).put(f"unit/{self.unit}", {"responses": found})


def _stored(entries: Entries, unit: Unit) -> np.ndarray | None:
    if kept := entries.remembered(f"responses/{unit.layer.name}", large=True):
        return Recording.from_arrays(kept).of_units(np.array([unit.number]))[:, 0]
    alone = entries.remembered(f"unit/{unit}")
    return alone["responses"] if alone else None


@lru_cache(maxsize=64)
def _compute(study: Study, unit: Unit, source: str | None, progress: Progress) -> np.ndarray:
    from numsense_core.networks import window

    stimuli = study.draw()
    images = (stimuli[index] for index in range(len(stimuli)))
    return window.unit_responses(study.load(), unit, images, relu=study.relu, progress=progress)
