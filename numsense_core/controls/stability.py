"""How the proportion of selective units moves with the seed, and with the number of images."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from numsense_core.errors import InputError
from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import Progress, part_of
from numsense_core.stats.regression import regress
from numsense_core.stats.thresholds import STOPS, Thresholds
from numsense_core.stimuli.drawn import Drawn
from numsense_core.studies.entries import Entries
from numsense_core.studies.recording import Recording, Scratch
from numsense_core.studies.responses import record_and_keep
from numsense_core.studies.results import Results
from numsense_core.studies.study import Study
from numsense_core.studies.study_job import StudyJob
from numsense_core.studies.summary import worst_confound
from numsense_core.text import percent


class Pooling(Job):
    """The deepest layer's selective units with the images of 1, 2, 3... seeds taken together."""

    study: Study
    seeds: Annotated[int, Field(ge=2, le=10)] = 3

    @property
    def title(self) -> str:
        return "Pooling the seeds' images"

    @property
    def studies(self) -> list[Study]:
        if not isinstance(self.study.stimuli, Drawn):
            raise InputError(
                "An imported set has no other seeds. Use Replication, which halves it."
            )
        first = self.study.stimuli.seed
        return [self.study.restyled(seed=(first + n) % 2**32) for n in range(self.seeds)]

    @property
    def entry(self) -> str:
        images = "/".join(study.draw().fingerprint[:12] for study in self.studies)
        return f"pooled/{self.study.chosen_layers[-1].name}/{images}"

    def is_done(self) -> bool:
        return self.entry in Entries(self.study)

    def work(self, progress: Progress) -> None:
        from numsense_core.stats.sensitivity import RSquared
        from numsense_core.stats.tiles import map_tiles

        layer, roles, scratch = (
            self.study.chosen_layers[-1].name,
            self.study.stimuli.roles,
            Scratch(),
        )
        recordings, labels, counts = [], pd.DataFrame(), []
        for number, study in enumerate(self.studies):
            recordings.append(
                record_and_keep(study, layer, part_of(progress, number, self.seeds), scratch)
            )
            labels = pd.concat([labels, study.draw().labels])
            r_squared = RSquared.of(
                regress(labels[roles.target], {n: labels[n] for n in roles.confounds})
            )
            tiles = map_tiles(lambda tile, fit=r_squared: fit(tile.z).numpy(), _Pooled(recordings))  # type: ignore[misc]
            counts.append(
                sum(STOPS.count(r2[0], worst_confound(r2, len(roles.confounds))) for r2 in tiles)
            )
        Entries(self.study).put(self.entry, {"selective": np.array(counts)})


class _Pooled:
    """Recordings of one layer as one."""

    def __init__(self, recordings: list[Recording]) -> None:
        self.recordings = recordings

    def __len__(self) -> int:
        return len(self.recordings[0])

    def tile(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        first = self.recordings[0]
        units = np.arange(number * first.width, min((number + 1) * first.width, len(first.first)))
        responses = np.vstack([recording.of_units(units) for recording in self.recordings])
        varying = np.ptp(responses, axis=0) > 0
        return units[varying], np.ascontiguousarray(responses[:, varying])


def stability_jobs(study: Study, seeds: int) -> list[Job]:
    pooling = Pooling(study=study, seeds=seeds)
    return [*(StudyJob(study=each, grids=()) for each in pooling.studies), pooling]


def stability(
    study: Study, seeds: int = 3, thresholds: Thresholds | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The proportion by seed and layer; and, in the deepest layer, by the number of images."""
    thresholds = thresholds or Thresholds()
    if not thresholds.on_stops:
        raise InputError(
            f"Stability is kept for the sliders' stops: {STOPS.targets} and {STOPS.confounds}."
        )
    for job in stability_jobs(study, seeds):
        job.run()
    pooling, layer = Pooling(study=study, seeds=seeds), study.chosen_layers[-1]
    by_seed = pd.concat(
        Results(each, thresholds)
        .table[["layer", "selective", "proportion"]]
        .assign(seed=each.stimuli.seed)
        for each in pooling.studies
    )
    counts = Entries(study).require(pooling.entry)["selective"][:, *STOPS.index(thresholds)]
    images = len(study.draw()) * np.arange(1, seeds + 1)
    by_images = pd.DataFrame(
        {"layer": layer.name, "images": images, "proportion": counts / layer.units}
    )
    return by_seed.reset_index(drop=True), by_images


def stability_finding(by_seed: pd.DataFrame, by_images: pd.DataFrame) -> str:
    pooled = by_images.iloc[-1]
    shares = by_seed.loc[by_seed["layer"] == pooled.layer, "proportion"]
    return (
        f"Over {len(shares)} seeds, {percent(shares.min())} to {percent(shares.max())} of "
        f"{pooled.layer} is selective (SD {percent(shares.std())}); with all {pooled.images} "
        f"images together, {percent(pooled.proportion)}."
    )
