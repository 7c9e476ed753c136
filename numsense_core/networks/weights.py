"""Where a network's weights come from, and a fingerprint that changes with any of them."""

import copy
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from numsense_core.errors import WeightsError
from numsense_core.networks import downloads
from numsense_core.networks.architecture import Architecture
from numsense_core.runtime.folders import cache_root
from numsense_core.runtime.progress import Progress
from numsense_core.runtime.store import store
from numsense_core.spec import digest

_version = lru_cache(version)


class Weights:
    def fetch(self, progress: Progress) -> None:
        """Bring the weights to this machine, if they are elsewhere."""

    def is_here(self) -> bool:
        """Whether they can be used without a download."""
        return True

    def fingerprint(self) -> str | None:
        """``None`` until the weights are on this machine."""
        raise NotImplementedError


@dataclass(frozen=True)
class Untrained(Weights):
    """He-normal weights and zero biases."""

    seed: int = 0

    def fingerprint(self) -> str:
        return digest("he-normal", self.seed, _version("torch"))


@dataclass(frozen=True)
class Absent(Weights):
    """The weights of a saved study's network, which stayed on the machine that ran it."""

    def fetch(self, progress: Progress) -> None:
        raise WeightsError("This view needs the study's network, which is not on this machine.")

    def fingerprint(self) -> None:
        return None


@dataclass(frozen=True)
class InMemory(Weights):
    """A module that the user built."""

    contents: str
    module: Any = field(compare=False)

    @classmethod
    def of(cls, module: Any, architecture: Architecture) -> Self:
        module = copy.deepcopy(module).cpu().float().eval()
        tensors = [
            (name, digest(tensor.detach().double().numpy().tobytes()))
            for name, tensor in (*module.named_parameters(), *module.named_buffers())
        ]
        return cls(digest(tensors, _behaviour(module, architecture)), module)

    def fingerprint(self) -> str:
        return self.contents


def _behaviour(module: Any, architecture: Architecture) -> list[object]:
    """What tells apart modules with equal weights: their settings, hooks and code.

    Code can read anything, so each layer's responses to noise and to a lone square count too.
    """
    from numsense_core.networks.network import Network

    settings = [
        (type(part).__qualname__, _plain_values(vars(part).items()), _constants(part.forward))
        for part in module.modules()
    ]
    side, network = architecture.side, Network(architecture, module)
    noise = np.random.default_rng(0).integers(256, size=(side, side, 3), dtype=np.uint8)
    square = np.zeros_like(noise)
    square[side // 3 : side // 2, side // 3 : side // 2] = 255
    responses = (
        network.responses(image, architecture.layers, relu=relu)
        for image in (noise, square)
        for relu in (True, False)
    )
    return [settings, [digest(*(row.data for row in found.values())) for found in responses]]


def _constants(function: Any) -> list[tuple[object, object]]:
    return _plain_values(enumerate(getattr(getattr(function, "__code__", None), "co_consts", ())))


def _plain_values(items: Iterable[tuple[object, object]]) -> list[tuple[object, object]]:
    """Those whose text is the same in every process."""
    return [item for item in items if isinstance(item[1], int | float | str)]


@dataclass(frozen=True)
class WeightsFile(Weights):
    """A state dict, in safetensors or torch's own format."""

    location: str
    #: What to do if the file cannot be loaded.
    cure: ClassVar[str] = "The file was left as it is. Check that it holds this network's weights."

    @property
    def path(self) -> Path:
        return Path(self.location)

    def fetch(self, progress: Progress) -> None:
        if not self.is_here():
            self.download(progress)

    def is_here(self) -> bool:
        return self.path.is_file()

    def download(self, progress: Progress) -> None:
        raise WeightsError(f"There is no weights file {self.location}. Check the path.")

    def fingerprint(self) -> str | None:
        if not (path := self.path).is_file():
            return None
        status = path.stat()
        # Copying can preserve a file's size and its time of writing, but not its time of change.
        stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        return _file_digest(path.resolve(), stamp)


class Downloaded(WeightsFile):
    """A file that can be fetched again."""

    cure = "Delete it, and it will be downloaded again."


class HubWeights(Downloaded):
    """The location is a Hugging Face repository."""

    @property
    def path(self) -> Path:
        return downloads.hub_path(self.location)

    def download(self, progress: Progress) -> None:
        downloads.from_hub(self.location, progress)


class TorchvisionWeights(Downloaded):
    """The location is a file name at torchvision's download site."""

    @property
    def path(self) -> Path:
        return cache_root() / "weights" / self.location

    def download(self, progress: Progress) -> None:
        downloads.from_torchvision(self.path, progress)


@lru_cache(maxsize=64)
def _file_digest(path: Path, stamp: tuple[int, ...]) -> str:
    key = digest("file", str(path), stamp)
    if known := store().get(key):
        return str(known["digest"])
    with path.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    store().put(key, {"digest": found})
    return found
