"""A study's responses: from the store where they were kept, otherwise from the network."""

import time
from collections.abc import Sequence

import numpy as np

from numsense_core.networks.architecture import Layer
from numsense_core.runtime.progress import Progress, silent
from numsense_core.studies.entries import Entries
from numsense_core.studies.estimate import note_pace
from numsense_core.studies.recording import Recording, Scratch
from numsense_core.studies.study import Study

#: What one study may leave in the cache, in bytes.
STUDY_BUDGET = 560_000_000
#: Storing an entry briefly takes three times its size in memory.
LARGEST_KEPT = 150_000_000
#: Layers with more units are shallow, and a unit of theirs is quick to compute when wanted.
MOST_KEPT_UNITS = 2**19


def deep_layers(study: Study) -> tuple[Layer, ...]:
    """The layers whose responses are worth keeping."""
    return tuple(lay for lay in study.model.architecture.layers if lay.units <= MOST_KEPT_UNITS)


def record(
    study: Study,
    layers: Sequence[Layer],
    progress: Progress = silent,
    scratch: Scratch | None = None,
) -> dict[str, Recording]:
    """Each layer's recording, by name. The network runs once, for all those not in the store."""
    entries = Entries.for_writing(study, progress)
    kept = {layer.name: entries.get(f"responses/{layer.name}") for layer in layers}
    recordings = {name: Recording.from_arrays(arrays) for name, arrays in kept.items() if arrays}
    if missing := [layer for layer in layers if layer.name not in recordings]:
        recordings |= _show(study, missing, progress, scratch or Scratch())
    return {layer.name: recordings[layer.name] for layer in layers}


def _show(
    study: Study, layers: list[Layer], progress: Progress, scratch: Scratch
) -> dict[str, Recording]:
    from numsense_core.networks.network import require_numbers
    from numsense_core.stats.tiles import map_on_cores, tile_width

    network, stimuli = study.load(progress), study.draw()
    # With two images under way, the network is busy with one while the other is being recorded.
    stage, workers = f"Showing the network {len(stimuli):,} images", 1 + network.reentrant

    def respond(index: int) -> dict[str, np.ndarray]:
        return network.responses(stimuli[index], layers, relu=study.relu)

    def add(index: int) -> int:
        for name, responses in respond(index).items():
            require_numbers(recordings[name].add(index, responses), name)
        return index

    progress(stage, 0)
    start = time.perf_counter()
    # On as many cores as the others, since the number of cores can change the rounding.
    (first,) = map_on_cores(respond, range(1), workers)
    width = tile_width(len(stimuli))
    recordings = {
        name: Recording(require_numbers(row, name), len(stimuli), width, scratch)
        for name, row in first.items()
    }
    for index in map_on_cores(add, range(1, len(stimuli)), workers):
        progress(stage, index / len(stimuli))
    work = max(map(study.model.architecture.multiplications_to, layers)) * len(stimuli)
    note_pace(work, time.perf_counter() - start)
    return recordings


def record_and_keep(
    study: Study, layer: str, progress: Progress, scratch: Scratch | None = None
) -> Recording:
    """One layer's recording, which is kept if it is a deep one."""
    recordings = record(study, [study.layer(layer)], progress, scratch)
    keep_deepest(study, recordings)
    return recordings[study.layer(layer).name]


def keep_deepest(study: Study, recordings: dict[str, Recording]) -> None:
    """Store the deepest recordings that the budget allows: they are the dearest to recompute."""
    entries = Entries(study)
    bytes_per_unit = 4 * len(study.stimuli.roles.features) + 6
    room = STUDY_BUDGET - sum(bytes_per_unit * int(r.varies.sum()) for r in recordings.values())
    for name, recording in reversed(recordings.items()):
        room -= recording.nbytes
        if room < 0 or recording.nbytes > LARGEST_KEPT or len(recording.first) > MOST_KEPT_UNITS:
            return
        if f"responses/{name}" not in entries:
            entries.put(f"responses/{name}", recording.to_arrays())
