"""A study's responses: from the cache where they are in it, and otherwise from the network."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from numsense_core.networks.device import has_room, on_best_device
from numsense_core.networks.layer import Layer
from numsense_core.recording.compact import Recording
from numsense_core.recording.scratch import MEMORY, Scratch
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
        others = {"width": (), "starts": ("stimulus", "tile edge"), "changes": ("change",)}
        return others.get(array, ("unit",))


def deep_layers(study: "Study") -> list[str]:
    """The layers whose responses are worth caching."""
    return [layer.name for layer in study.all_layers if is_deep(layer)]


def is_deep(layer: Layer) -> bool:
    return layer.units <= MOST_CACHED_UNITS


def record(
    study: "Study", names: Collection[str], progress: Progress, scratch: Scratch | None = None
) -> dict[str, Any]:
    """Each layer's recording, by depth. The network runs once, for all those not in the cache."""
    layers = study.model.architecture.chosen(names) if names else ()
    cached = {layer.name: CachedResponses(study, layer.name).read() for layer in layers}
    recordings = {name: Recording.from_arrays(arrays) for name, arrays in cached.items() if arrays}
    if missing := [layer for layer in layers if layer.name not in recordings]:
        recordings |= on_best_device(lambda: _show(study, missing, progress, scratch))
    return {layer.name: recordings[layer.name] for layer in layers}


def _show(
    study: "Study", layers: list[Layer], progress: Progress, scratch: Scratch | None
) -> dict[str, Any]:
    from numsense_core.networks.passes import Maps, sample_of
    from numsense_core.recording.resident import ResidentRecording
    from numsense_core.stats.tiles import tile_width

    network, stimuli = study.load(progress), study.draw()
    progress(stage := f"Showing the network {len(stimuli):,} images", 0)
    start, images, width = time.perf_counter(), len(stimuli), tile_width(len(stimuli))
    showing = network.pass_for(sample := sample_of(stimuli), layers, relu=study.relu)
    resident = has_room(network.device, 4 * images * sum(layer.units for layer in layers))
    scratch = scratch or Scratch(max(MEMORY - network.nbytes, MEMORY // 4))
    recordings: dict[str, Any] = {}
    baselines = {}

    def begin(_: range, layer: Layer, maps: Maps) -> None:
        baselines[layer] = usual = Maps(maps.table.to("cpu", copy=True), maps.index.cpu())
        recordings[layer.name] = (
            ResidentRecording(maps, images, width)
            if resident
            else Recording(usual.dense()[0].numpy(), images, width, scratch)
        )

    def add(numbers: range, layer: Layer, maps: Maps) -> None:
        recordings[layer.name].add(numbers, maps, baselines[layer])

    # The baseline image keeps what the stimuli have in common: the background, and any frame.
    # A unit that sees everything never answers as it did to that, so its rounding need not match.
    alone = replace(showing, batch=1) if layers[0].source.sees_everything else showing
    list(alone.over([np.sort(sample, axis=0)[len(sample) // 2]], begin))
    for done in showing.over(stimuli, add):
        progress(stage, done)
    work = study.model.architecture.multiplications_to(layers[-1]) * images
    note_pace(work, time.perf_counter() - start)
    return recordings


def cache_deepest(study: "Study", recordings: Mapping[str, Any]) -> None:
    """Cache the deepest recordings that the budget allows: they are the dearest to recompute."""
    bytes_per_unit = 4 * len(study.roles.features) + 6
    room = STUDY_BUDGET - sum(bytes_per_unit * each.size for each in recordings.values())
    for name, recording in reversed(list(recordings.items())):
        if not is_deep(study.layer(name)):
            return
        room -= (size := recording.nbytes)
        if room < 0 or size > LARGEST_CACHED:
            return
        if not (entry := CachedResponses(study, name)).is_listed():
            entry.put(recording.to_arrays())
