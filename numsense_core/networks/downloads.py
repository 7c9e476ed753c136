"""Fetching weights, with progress."""

import hashlib
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.request import urlretrieve

from numsense_core.errors import WeightsError
from numsense_core.runtime.leftovers import noting_partial_files
from numsense_core.runtime.progress import Progress
from numsense_core.runtime.writing import drafting

HUB_FILE = "model.safetensors"
TORCHVISION_SITE = "https://download.pytorch.org/models"


def hub_path(repository: str) -> Path:
    """Where the hub's client keeps the repository's weights, if it has them.

    Its own look-up costs half a second of imports, which a cached study cannot spare.
    """
    from huggingface_hub import constants

    folder = Path(constants.HF_HUB_CACHE, "models--" + repository.replace("/", "--"))
    reference = folder / "refs" / "main"
    commit = reference.read_text().strip() if reference.is_file() else "absent"
    return folder / "snapshots" / commit / HUB_FILE


def from_hub(repository: str, progress: Progress) -> None:
    from huggingface_hub import constants, hf_hub_download
    from tqdm import tqdm

    def partial_files() -> set[Path]:
        return set(hub_path(repository).parents[2].glob("blobs/*.incomplete"))

    class Reporter(tqdm):
        def __init__(self, *_: Any, **settings: Any) -> None:
            # The client has just opened its partial file, under a name that it does not tell.
            note(partial_files() - other_programs)
            super().__init__(total=settings.get("total"), disable=True)
            self.n = settings.get("initial", 0)

        def update(self, n: float = 1) -> None:
            self.n += n or 0
            _report(progress, self.n, self.total)

    constants.HF_HUB_DISABLE_TELEMETRY = True
    with _downloading(repository, "huggingface.co", progress), noting_partial_files() as note:
        other_programs = partial_files()
        hf_hub_download(repository, HUB_FILE, tqdm_class=Reporter)


def from_torchvision(path: Path, progress: Progress) -> None:
    """Fetch the file of this name. It ends in the start of its SHA-256."""
    url, patience = f"{TORCHVISION_SITE}/{path.name}", socket.getdefaulttimeout()
    with _downloading(path.name, TORCHVISION_SITE, progress), noting_partial_files() as note:
        path.parent.mkdir(parents=True, exist_ok=True)
        with drafting(path) as draft:
            note([draft])
            socket.setdefaulttimeout(30)
            try:
                urlretrieve(url, draft, lambda n, size, total: _report(progress, n * size, total))
            finally:
                socket.setdefaulttimeout(patience)
            found = hashlib.sha256(draft.read_bytes()).hexdigest()
            if not found.startswith(path.stem.split("-")[-1]):
                raise OSError(0, "the file arrived damaged")


def _report(progress: Progress, received: float, total: float | None) -> None:
    if total and total > 0:
        progress(f"Downloading weights ({total / 1e6:.0f} MB)", received / total)


@contextmanager
def _downloading(what: str, site: str, progress: Progress) -> Iterator[None]:
    progress(f"Asking {site} for the weights", 0)
    try:
        yield
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise WeightsError(
            f"The weights {what} could not be downloaded from {site} ({cause}). Check the "
            "connection and the free disk space and try again, or use untrained weights by adding "
            "-untrained to the network's name."
        ) from error
