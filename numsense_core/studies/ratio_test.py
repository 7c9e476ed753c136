"""The ratio test of a fraction study, and the paper's test of dissociability."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import Progress, silent
from numsense_core.spec import Listed, digest
from numsense_core.stats.inference import PermutationResult
from numsense_core.stats.labels import basis, dummies, level_codes
from numsense_core.stats.regression import FEWEST_SHUFFLES, count_shuffles
from numsense_core.stats.thresholds import RatioThresholds, Thresholds
from numsense_core.stimuli.fractions import PARTS, Fractions
from numsense_core.studies.entries import Entries
from numsense_core.studies.recording import Recording
from numsense_core.studies.responses import record
from numsense_core.studies.results import Results
from numsense_core.studies.study import Study


class RatioTest(Job):
    """Counts units that code the value beyond the numerator, against shuffles within numerators."""

    study: Study
    #: None means the study's deepest.
    layers: Annotated[tuple[str, ...], Listed] = ()
    thresholds: RatioThresholds = RatioThresholds()

    @property
    def title(self) -> str:
        return f"Ratio test of {self.study.label}"

    @property
    def layer_names(self) -> tuple[str, ...]:
        if not self.layers:
            return (self.study.chosen_layers[-1].name,)
        return tuple(layer.name for layer in self.study.replace(layers=self.layers).chosen_layers)

    @property
    def erased(self) -> bool:
        return getattr(self.study.stimuli, "denominator_erased", False)

    @property
    def obstacle(self) -> str | None:
        """Why these stimuli cannot be tested, if they cannot."""
        if not isinstance(self.study.stimuli, Fractions):
            return "The ratio test is for fractions. Choose a fraction format."
        numerator, denominator = (level_codes(self.study.draw().labels[part]) for part in PARTS)
        if count_shuffles(numerator, denominator) < FEWEST_SHUFFLES:
            return (
                "The ratio test needs numerators that recur under several values, and here too "
                "few do. Add factors that are multiples of one another, such as 1-12."
            )
        return None

    def is_done(self) -> bool:
        return len(self.results()) == len(self.layer_names)

    def work(self, progress: Progress) -> None:
        if self.obstacle:
            raise InputError(self.obstacle)
        missing = [
            self.study.layer(name) for name in self.layer_names if name not in self.results()
        ]
        for name, recording in record(self.study, missing, progress).items():
            self.test_layer(name, recording, progress)

    def test_layer(self, layer: str, recording: Recording, progress: Progress) -> None:
        from numsense_core.networks.device import best_device
        from numsense_core.stats.ratio import RatioCounter
        from numsense_core.stats.tiles import map_tiles

        study, device = self.study, best_device()
        numerator, denominator = study.draw().labels[list(PARTS)].to_numpy().T
        count = RatioCounter(
            numerator, denominator, self.thresholds, study.permutations, study.stimuli.seed, device
        )
        units, null = [], np.zeros(study.permutations, int)
        for found, shuffled in map_tiles(count, recording, device):
            units.append(found)
            null += shuffled
            progress(f"Ratio test of {layer}", len(units) / len(recording))
        Entries(study).put(self.entry(layer), {"units": np.concatenate(units), "null": null})

    def results(self) -> dict[str, PermutationResult]:
        """The test of each layer that is ready."""
        entries = Entries(self.study)
        found = {name: entries.remembered(self.entry(name)) for name in self.layer_names}
        return {
            name: PermutationResult(
                len(entry["units"]), entry["null"], self.study.layer(name).units
            )
            for name, entry in found.items()
            if entry
        }

    def table(self) -> pd.DataFrame:
        rows = [
            (name, test.units, test.observed, np.median(test.null), test.p, *test.interval)
            for name, test in self.results().items()
        ]
        columns = ["layer", "units", "ratio_units", "null_median_units", "p", "p_low", "p_high"]
        return pd.DataFrame(rows, columns=columns)

    def entry(self, layer: str) -> str:
        settings = *dict(self.thresholds).values(), self.study.permutations, self.study.stimuli.seed
        return f"ratio/{layer}/{digest(*settings)}"


def ratio_test(
    study: Study,
    layers: str | tuple[str, ...] = (),
    thresholds: RatioThresholds | None = None,
    *,
    progress: Progress = silent,
) -> pd.DataFrame:
    """A row per layer: its ratio units, their median number under shuffling, and p."""
    test = RatioTest(study=study, layers=layers, thresholds=thresholds or RatioThresholds())
    study.replace(layers=test.layer_names).check()
    test.run(progress)
    return test.table()


@dataclass(frozen=True)
class Dissociability:
    """The paper's criterion in one layer, and how an ideal fraction unit fares under it."""

    units: int
    #: The numerator's and the denominator's R² in a unit whose response is the value itself.
    ideal: dict[str, float]


@lru_cache(maxsize=64)
def dissociability(study: Study, layer: str) -> Dissociability:
    """Units with a value R² above 0.1, and numerator and denominator R² under 0.001."""
    units, labels = Results(study).units(layer), study.draw().labels
    parts = units[[f"r2_{part}" for part in PARTS]].to_numpy().max(axis=1, initial=0)
    count = Thresholds.as_printed().selects(units["r2_value"].to_numpy(), parts).sum()
    value = basis(labels[["value"]].to_numpy())
    ideal = {
        p: float(np.square(basis(dummies(labels[p].to_numpy())).T @ value).sum()) for p in PARTS
    }
    return Dissociability(int(count), ideal)
