"""The study itself: responses, then every layer's sensitivities, then the nulls."""

from collections.abc import Sequence

import numpy as np
import torch

from numsense_core.networks.device import best_device
from numsense_core.runtime.progress import Progress
from numsense_core.stats.labels import read_labels
from numsense_core.stats.null import null_counter
from numsense_core.stats.sensitivity import ByLevel, RSquared
from numsense_core.stats.thresholds import Grid
from numsense_core.stats.tiles import Tile, map_tiles
from numsense_core.studies.entries import Entries
from numsense_core.studies.ratio_test import RatioTest
from numsense_core.studies.recording import Recording
from numsense_core.studies.responses import keep_deepest, record
from numsense_core.studies.study import Study
from numsense_core.studies.summary import summarise

#: The stages, as the user sees them.
MEASURING, SHUFFLING = "Measuring each unit's sensitivity", "Shuffling the labels"


def compute(study: Study, grids: Sequence[Grid], progress: Progress) -> None:
    """Store whatever is missing, in the order in which a reader wants it."""
    entries = Entries.for_writing(study, progress)

    def lacks(*names: str) -> bool:
        return any(name not in entries for name in names)

    names = [layer.name for layer in reversed(study.chosen_layers)]
    unmeasured = [name for name in names if lacks(f"summary/{name}", f"units/{name}")]
    untested = {grid: [n for n in names if lacks(entries.null_name(n, grid))] for grid in grids}
    needed = set(unmeasured).union(*untested.values())
    recordings = record(study, [lay for lay in study.chosen_layers if lay.name in needed], progress)

    _measure(entries, {name: recordings[name] for name in unmeasured}, progress)
    for grid, layers in ((grid, layers) for grid, layers in untested.items() if layers):
        stage = SHUFFLING + (" freely, as printed" if grid.free_shuffle else "")
        pace = _Pace(stage, [recordings[name] for name in layers], progress)
        count = null_counter(
            study.regression, grid, study.permutations, study.stimuli.seed, best_device()
        )
        for name in layers:
            null = np.zeros((*grid.shape, study.permutations), np.int32)
            for number, counts in enumerate(map_tiles(count, recordings[name], best_device())):
                null += counts
                pace.finished(recordings[name], number)
            entries.put(entries.null_name(name, grid), {"null": null})
            if name == layers[0]:  # The headline is out; next come the views that build on it.
                _test_ratios(study, recordings, progress)
                keep_deepest(study, recordings)
    keep_deepest(study, recordings)


def _test_ratios(study: Study, recordings: dict[str, Recording], progress: Progress) -> None:
    """A finding about fractions rests on the ratio test, so it does not wait for its own job."""
    test = RatioTest(study=study)
    (layer,) = test.layer_names
    if layer in recordings and not test.obstacle and not test.is_done():
        test.test_layer(layer, recordings[layer], progress)


def _measure(entries: Entries, recordings: dict[str, Recording], progress: Progress) -> None:
    study, device = entries.study, best_device()
    r_squared, target = (
        RSquared.of(study.regression, device),
        ByLevel(study.regression.levels, device),
    )
    labels = study.draw().labels
    extras = [ByLevel(read_labels(labels[name]), device) for name in study.stimuli.roles.untested]

    def measure(tile: Tile) -> tuple[np.ndarray, ...]:
        values = torch.vstack([r_squared(tile.z), *(extra.r_squared(tile.z) for extra in extras)])
        preferred = target.means(tile.z).cpu().numpy().argmax(0).astype(np.int16)
        return tile.units.astype(np.int32), values.cpu().numpy(), preferred

    pace = _Pace(MEASURING, list(recordings.values()), progress)
    for name, recording in recordings.items():
        tiles = []
        for number, measured in enumerate(map_tiles(measure, recording, device)):
            tiles.append(measured)
            pace.finished(recording, number)
        units, values, preferred = (np.concatenate(part, -1) for part in zip(*tiles, strict=True))
        entries.put(f"units/{name}", {"units": units, "r2": values, "preferred": preferred})
        entries.put(f"summary/{name}", summarise(values, len(study.regression.confounds)))


class _Pace:
    """Progress through a stage, counted in units that vary, since they are what takes time."""

    def __init__(self, stage: str, recordings: list[Recording], progress: Progress) -> None:
        self.stage, self.progress = stage, progress
        self.total = max(1, sum(np.count_nonzero(recording.varies) for recording in recordings))
        self.done = 0

    def finished(self, recording: Recording, tile: int) -> None:
        start = tile * recording.width
        self.done += int(np.count_nonzero(recording.varies[start : start + recording.width]))
        self.progress(self.stage, self.done / self.total)
