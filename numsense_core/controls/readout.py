"""Reading the target out of each layer with a cross-validated linear decoder."""

from typing import TYPE_CHECKING

import numpy as np

from numsense_core.errors import InputError
from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import Progress, part_of
from numsense_core.runtime.store import Arrays
from numsense_core.stimuli.fractions import Fractions
from numsense_core.studies.entries import Entries
from numsense_core.studies.features import numeric_target
from numsense_core.studies.responses import keep_deepest, record
from numsense_core.studies.study import Study

if TYPE_CHECKING:
    from numsense_core.stats.decoding import Decoder
    from numsense_core.stats.tiles import Responses

PIXELS, STATISTICS = "pixels", "image statistics"
#: Whole-image measures that need no item to be told from the next.
SIMPLE_STATISTICS = ["total_area", "perimeter", "hull"]
FEWEST_STIMULI = 20


def decoded_target(study: Study) -> np.ndarray:
    """The target in log2 units, on which equal ratios are equally far apart."""
    values = numeric_target(study)
    if len(values) < FEWEST_STIMULI or values.min() <= 0:
        raise InputError(
            f"A readout needs {FEWEST_STIMULI} images or more, and a target above zero throughout."
        )
    return np.log2(values)


def larger_half(study: Study) -> np.ndarray:
    """The stimuli of larger magnitude: by denominator, or else by the first numeric confound."""
    labels = study.draw().labels.select_dtypes("number")
    names = (
        ["denominator"] if isinstance(study.stimuli, Fractions) else study.stimuli.roles.confounds
    )
    magnitude = next((labels[name] for name in names if name in labels), None)
    if magnitude is None:
        return np.zeros(len(labels), bool)
    return (magnitude > np.median(magnitude.unique())).to_numpy()


class Readout(Job):
    """For each layer and baseline: held-out estimates, and the decoders that gave them.

    The decoders are those of the five folds, then one trained on the smaller magnitudes.
    """

    study: Study

    @property
    def title(self) -> str:
        return f"Readout of {self.study.stimuli.label}"

    @property
    def sources(self) -> list[str]:
        return [STATISTICS, PIXELS, *(layer.name for layer in self.study.chosen_layers)]

    def entry(self, source: str) -> str:
        return f"decoders/{source}/{self.study.stimuli.seed}"

    def is_done(self) -> bool:
        entries = Entries(self.study)
        return all(entries.remembered(self.entry(source)) for source in self.sources)

    def result(self, source: str) -> Arrays:
        return Entries(self.study).require(self.entry(source), large=False)

    def decoders(self, source: str) -> list["Decoder"]:
        """One per fold."""
        from numsense_core.stats.decoding import FOLDS, Decoder

        found = self.result(source)
        return [
            Decoder(found[f"units{fold}"], found[f"weights{fold}"], found["intercepts"][fold])
            for fold in range(FOLDS)
        ]

    def work(self, progress: Progress) -> None:
        from numsense_core.stats.tiles import ArrayTiles

        study, entries = self.study, Entries.for_writing(self.study, progress)
        missing = [source for source in self.sources if self.entry(source) not in entries]
        recordings = record(
            study, [lay for lay in study.chosen_layers if lay.name in missing], progress
        )
        keep_deepest(study, recordings)
        for number, source in enumerate(missing):
            progress("Training the readouts", number / len(missing))
            tiles = recordings.get(source) or ArrayTiles(baseline(study, source), len(study.draw()))
            entries.put(self.entry(source), self._decode(tiles))

    def _decode(self, tiles: "Responses") -> Arrays:
        from numsense_core.stats.decoding import FOLDS, fit_decoders, folds

        target, larger = decoded_target(self.study), larger_half(self.study)
        fold = folds(target, self.study.stimuli.seed)
        decoders = fit_decoders(
            tiles, target, np.vstack([fold != np.arange(FOLDS)[:, None], ~larger])
        )
        estimates = apply(decoders, tiles)
        return {
            "fold": fold,
            "estimates": estimates[fold, np.arange(len(fold))],
            "extrapolated": estimates[-1],
            "intercepts": np.array([decoder.intercept for decoder in decoders]),
            **{f"units{index}": decoder.units for index, decoder in enumerate(decoders)},
            **{f"weights{index}": decoder.weights for index, decoder in enumerate(decoders)},
        }


class Transfer(Job):
    """The estimates of one study's decoders for another study's stimuli."""

    study: Study
    other: Study

    @property
    def title(self) -> str:
        return f"Transfer to {self.other.stimuli.label}"

    def entry(self, source: str) -> str:
        return f"transfer/{source}/{self.study.stimuli.seed}/{Entries(self.other).source}"

    def is_done(self) -> bool:
        entries = Entries(self.study)
        return all(entries.remembered(self.entry(s)) for s in Readout(study=self.study).sources)

    def estimates(self, source: str) -> np.ndarray:
        return Entries(self.study).require(self.entry(source), large=False)["estimates"]

    def work(self, progress: Progress) -> None:
        from numsense_core.stats.tiles import ArrayTiles

        readout, other = Readout(study=self.study), self.other
        other.require_layers_of(self.study)
        readout.run(part_of(progress, 0, 2))
        recordings = record(other, self.study.chosen_layers, progress)
        keep_deepest(other, recordings)
        for source in readout.sources:
            tiles = recordings.get(source) or ArrayTiles(baseline(other, source), len(other.draw()))
            estimates = apply(readout.decoders(source), tiles).mean(axis=0)
            Entries(self.study).put(self.entry(source), {"estimates": estimates})


def apply(decoders: list["Decoder"], tiles: "Responses") -> np.ndarray:
    """Shape (decoders, stimuli)."""
    units = np.unique(np.concatenate([decoder.units for decoder in decoders]))
    responses = tiles.of_units(units)
    return np.array([d(responses[:, np.searchsorted(units, d.units)]) for d in decoders])


def baseline(study: Study, source: str) -> np.ndarray:
    """What a readout could use without any network, shape (stimuli, features)."""
    stimuli = study.draw()
    if source == PIXELS:
        return np.array(
            [stimuli[i].sum(axis=2, dtype=np.uint16).ravel() for i in range(len(stimuli))]
        )
    return np.log1p(np.nan_to_num(measurements(study, SIMPLE_STATISTICS)))


def measurements(study: Study, names: list[str]) -> np.ndarray:
    """Shape (stimuli, names): what was measured, and not a user's label of the same name."""
    measured = study.draw().measured.select_dtypes("number")
    columns = [f"measured_{name}" if f"measured_{name}" in measured else name for name in names]
    return measured.reindex(columns=columns).to_numpy(float)
