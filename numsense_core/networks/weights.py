"""Where a network's weights come from, and a fingerprint that changes with any of them."""

import hashlib
import re
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import ClassVar

from numsense_core.errors import WeightsError
from numsense_core.networks import downloads
from numsense_core.runtime.cache import Entry
from numsense_core.runtime.folders import cache_root
from numsense_core.runtime.progress import Progress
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
class WeightsFile(Weights):
    """A checkpoint, in safetensors or torch's own format. ``FILE#KEY`` names a part of one."""

    location: str
    #: What to do if the file cannot be loaded.
    cure: ClassVar[str] = "The file was left as it is. Check that it holds this network's weights."

    @property
    def path(self) -> Path:
        return Path(self.location.removesuffix(f"#{self.part}" * bool(self.part))).expanduser()

    @property
    def part(self) -> str:
        named = re.fullmatch(r".*\.\w+#([\w.]+)", self.location)
        return named[1] if named and not Path(self.location).exists() else ""

    def refusal(self, cause: str) -> WeightsError:
        return WeightsError(f"{self.path.resolve()} {cause}. {self.cure}")

    def fetch(self, progress: Progress) -> None:
        if not self.is_here():
            self.download(progress)

    def is_here(self) -> bool:
        return self.path.is_file()

    def download(self, progress: Progress) -> None:
        if self.path.is_dir():
            raise WeightsError(f"{self.location} is a folder. Name a file in it, or run a sweep.")
        raise WeightsError(f"There is no weights file {self.location}. Check the path.")

    def fingerprint(self) -> str | None:
        if not (path := self.path).is_file():
            return None
        status = path.stat()
        # Copying can preserve a file's size and its time of writing, but not its time of change.
        stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        return _file_digest(path, stamp) + self.part


class Downloaded(WeightsFile):
    """A file that can be fetched again."""

    cure = "Delete it, and it will be downloaded again."

    def size(self) -> int:
        """In bytes, as its site gives it."""
        raise NotImplementedError


@dataclass(frozen=True)
class HubWeights(Downloaded):
    """The location is a Hugging Face repository."""

    file: str = downloads.HUB_FILE

    @property
    def path(self) -> Path:
        return downloads.hub_path(self.location, self.file)

    def size(self) -> int:
        return downloads.hub_size(self.location, self.file)

    def download(self, progress: Progress) -> None:
        downloads.from_hub(self.location, self.file, progress)


class TorchvisionWeights(Downloaded):
    """The location is a file name at torchvision's download site."""

    @property
    def path(self) -> Path:
        return cache_root() / "weights" / self.location

    def size(self) -> int:
        return downloads.torchvision_size(self.location)

    def download(self, progress: Progress) -> None:
        downloads.from_torchvision(self.path, progress)


class TorchHubWeights(TorchvisionWeights):
    """The same, in the folder where torchvision's own loader looks."""

    @property
    def path(self) -> Path:
        import torch.hub

        return Path(torch.hub.get_dir(), "checkpoints", self.location)


@dataclass(frozen=True)
class _FileDigest(Entry):
    path: Path
    stamp: tuple[int, ...]


@lru_cache(maxsize=64)
def _file_digest(path: Path, stamp: tuple[int, ...]) -> str:
    def read() -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    return _FileDigest(path.resolve(), stamp).text(read)
