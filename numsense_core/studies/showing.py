"""A study's responses: from the cache where they are in it, and otherwise from the network."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from numsense_core.networks.architecture import Layer
from numsense_core.recording.compact import Recording, Scratch
from numsense_core.recording.steps import SourceEntry
from numsense_core.runtime.progress import Progress
from numsense_core.studies.estimate import note_pace

if TYPE_CHECKING:
    from numsense_core.studies.study import Study

#: What one study may leave in the cache, in bytes.
STUDY_BUDGET = 560_000_000
#: Storing an entry briefly takes three times its size in memory.
LARGEST_CACHED = 150_000_000
#: Layers with more units are shallow, and a unit of theirs is quick to compute when wanted.
MOST_CACHED_UNITS = 2**19


@dataclass(frozen=True)
class CachedResponses(SourceEntry):
    """A ``Recording``'s arrays."""

    large = True

    layer: str

    def axes(self, array: str) -> tuple[str, ...]:
        others = {"width": (), "starts": ("later stimulus", "tile edge"), "changes": ("change",)}
        return others.get(array, ("unit",))


def deep_layers(study: "Study") -> list[str]:
    """The layers whose responses are worth caching."""
    return [layer.name for layer in study.all_layers if layer.units <= MOST_CACHED_UNITS]


def record(
    study: "Study", names: Collection[str], progress: Progress, scratch: Scratch | None = None
) -> dict[str, Any]:
    """Each layer's recording, by depth. The network runs once, for all those not in the cache."""
    layers = [layer for layer in study.all_layers if layer.name in names]
    cached = {layer.name: CachedResponses(study, layer.name).read() for layer in layers}
    recordings = {name: Recording.from_arrays(arrays) for name, arrays in cached.items() if arrays}
    if missing := [layer for layer in layers if layer.name not in recordings]:
        recordings |= _show(study, missing, progress, scratch or Scratch())
    return {layer.name: recordings[layer.name] for layer in layers}


def _show(
    study: "Study", layers: list[Layer], progress: Progress, scratch: Scratch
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
    work = study.model.architecture.multiplications_to(layers[-1]) * len(stimuli)
    note_pace(work, time.perf_counter() - start)
    return recordings


def cache_deepest(study: "Study", recordings: Mapping[str, Any]) -> None:
    """Cache the deepest recordings that the budget allows: they are the dearest to recompute."""
    bytes_per_unit = 4 * len(study.roles.features) + 6
    room = STUDY_BUDGET - sum(bytes_per_unit * each.size for each in recordings.values())
    for name, recording in reversed(list(recordings.items())):
        room -= recording.nbytes
        if room < 0 or recording.nbytes > LARGEST_CACHED or name not in deep_layers(study):
            return
        if not (entry := CachedResponses(study, name)).is_listed():
            entry.put(recording.to_arrays())
