"""How the proportion of selective units moves with the seed, and with the number of images."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from numsense_core.analyses.analysis import Selecting
from numsense_core.analyses.steps import Selection, over_tiles
from numsense_core.errors import InputError
from numsense_core.networks.device import best_device
from numsense_core.recording.scratch import Scratch
from numsense_core.recording.steps import Advance, Recordings, Step
from numsense_core.results.figure import Figure
from numsense_core.results.result import Result
from numsense_core.runtime.progress import Progress, silent
from numsense_core.runtime.store import Arrays
from numsense_core.spec import Slider
from numsense_core.stats.criteria.criterion import Criterion, Stops
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.stats.labelling import Labelling
from numsense_core.stimuli.drawn import Drawn
from numsense_core.studies import showing
from numsense_core.studies.study import Study
from numsense_core.studies.work import AnyStudy
from numsense_core.text import percent

if TYPE_CHECKING:
    from numsense_core.stats.tiles import Recorded


@dataclass(frozen=True)
class PooledCounts(Step):
    """A layer's selective units with the images of 1, 2, 3... studies taken together."""

    studies: tuple[Study, ...]
    pooled_layer: str
    stops: Stops

    @property
    def stage(self) -> str:
        return "Pooling the seeds' images"

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        recordings: list[Recorded] = []
        scratch, counts = Scratch(), []  # Shared, so that memory does not grow with the seeds.
        for number, study in enumerate(self.studies, 1):
            recordings += showing.record(study, [self.pooled_layer], silent, scratch).values()
            labels = pd.concat(each.labelling.labels for each in self.studies[:number])
            pooled = _Pooled(
                recordings, study.layer(self.pooled_layer).units, len(labels) // number
            )
            counts.append(self._count(pooled, Labelling(labels, study.roles)))
            advance(number / len(self.studies))
        return {"selective": np.stack(counts, axis=-1)}

    def _count(self, tiles: "_Pooled", labelling: Labelling) -> Any:
        criterion = self.stops.criterion
        measure = criterion.statistics(labelling, best_device())
        statistics = over_tiles(lambda tile: measure(tile.z), tiles, lambda done: None)
        return sum(criterion.count(each, labelling, self.stops.axes) for each in statistics)


class _Pooled:
    """Recordings of one layer as one."""

    def __init__(self, recordings: list["Recorded"], units: int, stimuli: int) -> None:
        from numsense_core.stats.tiles import tile_width

        self.recordings = recordings
        self.units = np.array_split(np.arange(units), -(-units // tile_width(stimuli)))

    def __len__(self) -> int:
        return len(self.units)

    def tile(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        units = self.units[number]
        responses = np.vstack([recording.of_units(units) for recording in self.recordings])
        varying = np.ptp(responses, axis=0) > 0
        return units[varying], np.ascontiguousarray(responses[:, varying])


@dataclass(eq=False, repr=False, kw_only=True)
class StabilityResult(Result):
    """``by_seed`` has the proportion for each seed and layer, and ``by_images`` that of the deepest
    layer as the seeds' images are pooled. It unpacks into those two, and ``table`` holds both."""

    by_seed: pd.DataFrame
    by_images: pd.DataFrame

    def __getitem__(self, index: int) -> pd.DataFrame:
        return (self.by_seed, self.by_images)[index]

    def figures(self) -> list[Figure]:
        from numsense_core.charts.controls import over_images, over_seeds

        more = (
            "More images lower the R² that chance gives, so fewer units pass the target's "
            "threshold by luck, and more pass the confounds'."
        )
        each = "Each point is one seed's images."
        return [
            Figure("seeds", each, over_seeds(self.by_seed), self.by_seed),
            Figure("images", more, over_images(self.by_images), self.by_images),
        ]


class Stability(Selecting[StabilityResult]):
    name = "stability"
    summary = "Does the proportion depend on the seed, or on the number of images?"
    view = "Stability"

    study: AnyStudy = Study()
    seeds: Annotated[int, Slider(2, 10, 1), Field(ge=2, le=10, title="Stimulus seeds")] = 3

    @property
    def studies(self) -> tuple[Study, ...]:
        if not isinstance(self.study.stimuli, Drawn):
            raise InputError(
                "An imported set has no other seeds. Use Replication, which halves it."
            )
        seeds = ((self.study.seed + n) % 2**32 for n in range(self.seeds))
        return tuple(self.study.restyled(seed=seed) for seed in seeds)

    def steps(self) -> Sequence[Step]:
        return [*(each.counts for each in self._selections()), self._pooled()]

    def result(self) -> StabilityResult:
        rows = [(each.layer, each.count(), each.source.seed) for each in self._selections()]
        by_seed = pd.DataFrame(rows, columns=["layer", "selective", "seed"])
        units = {name: self.study.layer(name).units for name in self.layers}
        by_seed.insert(2, "proportion", by_seed["selective"] / by_seed["layer"].map(units))

        pooled, layer, images = self._pooled(), self.layers[-1], len(self.study.labelling)
        counts = pooled.load()["selective"][pooled.stops.index(self.criterion)]
        totals = images * np.arange(1, self.seeds + 1)
        by_images = pd.DataFrame(
            {"layer": layer, "images": totals, "proportion": counts / units[layer]}
        )
        alone = by_seed.assign(images=images).drop(columns="selective").astype({"seed": str})
        shares = by_seed.loc[by_seed["layer"] == layer, "proportion"]
        return StabilityResult(
            table=pd.concat([alone, by_images.assign(seed="pooled")], ignore_index=True),
            finding=(
                f"Over {self.seeds} seeds, {percent(shares.min())} to {percent(shares.max())} of "
                f"{layer} is selective (SD {percent(shares.std())}); with all {totals[-1]} images "
                f"together, {percent(counts[-1] / units[layer])}."
            ),
            by_seed=by_seed,
            by_images=by_images,
            **self.described(
                f"{self.criterion.definition(self.study.labelling)} The stimuli were drawn with "
                f"{self.seeds} consecutive seeds. Units were selected on each seed's images alone, "
                f"and in {layer} also on those of the first two, three and so on together."
            ),
        )

    def _selections(self) -> list[Selection]:
        return [Selection(each, n, self.criterion) for each in self.studies for n in self.layers]

    def _pooled(self) -> PooledCounts:
        return PooledCounts(self.study, self.studies, self.layers[-1], self.criterion.stops)


def stability(
    study: Study,
    seeds: int = 3,
    thresholds: Criterion | None = None,
    *,
    progress: Progress = silent,
) -> StabilityResult:
    """The proportion by seed and layer; and, in the deepest layer, by the number of images."""
    analysis = Stability(study=study, seeds=seeds, criterion=thresholds or Thresholds())
    return analysis.compute(progress)
