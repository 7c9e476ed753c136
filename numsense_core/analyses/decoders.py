"""Reading the target out of a layer with cross-validated linear decoders."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from numsense_core.errors import InputError
from numsense_core.recording.source import Source
from numsense_core.recording.steps import Advance, Recordings, Step
from numsense_core.runtime.store import Arrays
from numsense_core.stats.labels import FOLDS
from numsense_core.studies.study import Study
from numsense_core.text import words

if TYPE_CHECKING:
    from numsense_core.stats.decoding import Decoder
    from numsense_core.stats.tiles import Recorded

#: What a readout could use without any network.
BASELINES = STATISTICS, PIXELS = "image statistics", "pixels"
#: Whole-image measures that need no item to be told from the next.
SIMPLE_STATISTICS = ["total_area", "perimeter", "hull"]
FEWEST_STIMULI = 20
TRAINING = (
    "A ridge regression estimated the log of the target from the units that varied most, in five "
    "folds. Units, scaling and penalty were chosen on the training stimuli alone."
)
METHODS = f"{TRAINING} Pairs of held-out stimuli from one fold were ordered by their estimates."


def decoded_target(source: Source) -> np.ndarray:
    """The target in log2 units, on which equal ratios are equally far apart."""
    values = source.labelling.numeric_target()
    if len(values) < FEWEST_STIMULI or values.min() <= 0:
        raise InputError(
            f"A readout needs {FEWEST_STIMULI} images or more, and a target above zero throughout."
        )
    return np.log2(values)


def training_images(source: Source) -> int:
    """How many each fold's decoder learns from, at the least."""
    return len(source.labelling) * (FOLDS - 1) // FOLDS


def scope(source: Source) -> str:
    """What a Weber fraction depends on besides the network, as the start of a sentence."""
    low, high = source.labelling.target_levels[[0, -1]]
    return (
        f"For {words(source.roles.target)} from {low:.3g} to {high:.3g}, after training on "
        f"{training_images(source):,} images"
    )


def larger_half(source: Source) -> np.ndarray:
    """Whether each stimulus is among those of larger magnitude."""
    labels = source.labelling.labels.select_dtypes("number")
    magnitude = next((labels[name] for name in source.roles.magnitudes if name in labels), None)
    if magnitude is None:
        return np.zeros(len(labels), bool)
    return (magnitude > np.median(magnitude.unique())).to_numpy()


def measurements(source: Source, names: list[str]) -> np.ndarray:
    """Shape (stimuli, names): what was measured, and not a user's label of the same name."""
    measured = source.measured.select_dtypes("number")
    columns = [f"measured_{name}" if f"measured_{name}" in measured else name for name in names]
    return measured.reindex(columns=columns).to_numpy(float)


@dataclass(frozen=True)
class _Reading(Step):
    #: A layer's name, or one of the ``BASELINES``.
    input: str

    @property
    def stage(self) -> str:
        return "Training the readouts"

    @property
    def layers(self) -> tuple[str, ...]:
        is_baseline = self.input in BASELINES and isinstance(self.source, Study)
        return () if is_baseline else (self.input,)

    def _tiles(self, responses: Recordings) -> "Recorded":
        from numsense_core.stats.tiles import ArrayTiles

        if self.layers or not isinstance(self.source, Study):
            return responses[self.input]
        stimuli = self.source.draw()
        if self.input == STATISTICS:
            values = np.log1p(np.nan_to_num(measurements(self.source, SIMPLE_STATISTICS)))
        else:
            images = (stimuli[index] for index in range(len(stimuli)))
            values = np.array([image.sum(axis=2, dtype=np.uint16).ravel() for image in images])
        return ArrayTiles(values, len(stimuli))


@dataclass(frozen=True)
class Decoders(_Reading):
    """Each stimulus's ``fold`` and held-out ``estimates``, and the decoders that gave them.

    One more decoder, trained on the smaller magnitudes, gives the ``extrapolated`` estimates.
    """

    seed: int

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        from numsense_core.stats.decoding import fit_decoders, folds

        tiles, target = self._tiles(responses), decoded_target(self.source)
        fold = folds(target, self.seed)
        training = np.vstack([fold != np.arange(FOLDS)[:, None], ~larger_half(self.source)])
        decoders = fit_decoders(tiles, target, training)
        estimates = _apply(decoders, tiles)
        return {
            "fold": fold,
            "estimates": estimates[fold, np.arange(len(fold))],
            "extrapolated": estimates[-1],
            "intercepts": np.array([decoder.intercept for decoder in decoders]),
            **{f"units{index}": decoder.units for index, decoder in enumerate(decoders)},
            **{f"weights{index}": decoder.weights for index, decoder in enumerate(decoders)},
        }

    def of_folds(self) -> list["Decoder"]:
        from numsense_core.stats.decoding import Decoder

        found = self.load()
        return [
            Decoder(found[f"units{fold}"], found[f"weights{fold}"], found["intercepts"][fold])
            for fold in range(FOLDS)
        ]


@dataclass(frozen=True)
class Transfer(_Reading):
    """The ``estimates`` of another source's decoders for this source's stimuli."""

    decoders: Decoders

    def needs(self) -> Sequence[Step]:
        return [self.decoders]

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        return {"estimates": _apply(self.decoders.of_folds(), self._tiles(responses)).mean(axis=0)}


def _apply(decoders: list["Decoder"], tiles: "Recorded") -> np.ndarray:
    """Shape (decoders, stimuli)."""
    units = np.unique(np.concatenate([decoder.units for decoder in decoders]))
    responses = tiles.of_units(units)
    return np.array([d(responses[:, np.searchsorted(units, d.units)]) for d in decoders])
