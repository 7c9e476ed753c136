"""Where a network's weights come from."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from numsense_core.errors import WeightsError
from numsense_core.runtime.progress import Progress
from numsense_core.runtime.store import store
from numsense_core.spec import digest

HUB_FILE = "model.safetensors"


@dataclass(frozen=True)
class Untrained:
    """He-normal weights and zero biases."""

    seed: int = 0

    def fetch(self, progress: Progress) -> None:
        """There is nothing to download."""

    def fingerprint(self) -> str | None:
        return digest("he-normal", self.seed, _torch_version())


@dataclass(frozen=True)
class WeightsFile:
    """A safetensors file with the convolutions under ``features.``, numbered as in torchvision."""

    location: str

    def path(self) -> Path | None:
        """The file, if it is on this machine."""
        return path if (path := Path(self.location)).is_file() else None

    def fetch(self, progress: Progress) -> Path:
        if (path := self.path()) is None:
            raise WeightsError(f"The weights file {self.location} is missing.")
        return path

    def fingerprint(self) -> str | None:
        """Changes with any weight; ``None`` until the file is on this machine."""
        if (path := self.path()) is None:
            return None
        status = path.stat()
        return _file_digest(path.resolve(), status.st_size, status.st_mtime_ns)


@dataclass(frozen=True)
class HubWeights(WeightsFile):
    """A weights file in a Hugging Face repository, downloaded on first use."""

    def path(self) -> Path | None:
        from huggingface_hub import constants

        # The hub's own look-up costs half a second of imports, which a cached study cannot spare.
        folder = Path(constants.HF_HUB_CACHE, "models--" + self.location.replace("/", "--"))
        reference = folder / "refs" / "main"
        if not reference.is_file():
            return None
        path = folder / "snapshots" / reference.read_text().strip() / HUB_FILE
        return path if path.is_file() else None

    def fetch(self, progress: Progress) -> Path:
        return self.path() or _download(self.location, progress)


Weights = Untrained | WeightsFile


def _download(repository: str, progress: Progress) -> Path:
    from huggingface_hub import constants, hf_hub_download
    from tqdm import tqdm

    constants.HF_HUB_DISABLE_TELEMETRY = True

    class Reporter(tqdm):
        def __init__(self, **settings: Any) -> None:
            super().__init__(total=settings.get("total"), disable=True)
            self.n = settings.get("initial", 0)

        def update(self, n: float = 1) -> None:
            self.n += n
            if self.total:
                progress(f"Downloading weights ({self.total / 1e6:.0f} MB)", self.n / self.total)

    progress("Contacting huggingface.co for the weights", 0)
    try:
        return Path(hf_hub_download(repository, HUB_FILE, tqdm_class=Reporter))
    except Exception as error:  # The hub client lets its HTTP library's errors through.
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise WeightsError(
            f"The weights {repository} could not be downloaded from huggingface.co ({cause}). "
            "Check the connection and the free disk space and try again, or use untrained weights "
            "(--network vgg16-untrained)."
        ) from error


@lru_cache(maxsize=64)
def _file_digest(path: Path, size: int, modified: int) -> str:
    key = digest("file", str(path), size, modified)
    if known := store().get(key):
        return str(known["digest"])
    with path.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    store().put(key, {"digest": found})
    return found


@lru_cache(maxsize=1)
def _torch_version() -> str:
    return version("torch")
