"""Fetching weights, with progress."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from numsense_core.errors import WeightsError
from numsense_core.runtime.leftovers import noting_partial_files
from numsense_core.runtime.progress import Progress, silent
from numsense_core.runtime.writing import drafting

HUB_FILE = "model.safetensors"
TORCHVISION_SITE = "https://download.pytorch.org/models"
_DAMAGED = "the file arrived damaged"


def hub_path(repository: str, file: str) -> Path:
    """Where the hub's client has the repository's file, or a path that does not exist."""
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repository, file)
    return Path(found) if isinstance(found, str) else Path(os.devnull, repository)


def hub_has(repository: str, file: str) -> bool:
    try:
        return hub_path(repository, file).is_file() or hub_size(repository, file) > 0
    except _NoSuchFile:
        return False


def hub_size(repository: str, file: str) -> int:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

    with _at_hub(repository, silent):
        address = hf_hub_url(repository, file)
        return get_hf_file_metadata(address, timeout=constants.HF_HUB_ETAG_TIMEOUT).size or 1


def hub_settings(repository: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download

    with _at_hub(repository, silent):
        return Path(hf_hub_download(repository, file, tqdm_class=_bar_for(silent)))


def torchvision_size(name: str) -> int:
    import requests

    with _downloading(name, TORCHVISION_SITE, silent):
        (answer := requests.head(f"{TORCHVISION_SITE}/{name}", timeout=30)).raise_for_status()
        return int(answer.headers["Content-Length"])


def from_hub(repository: str, file: str, progress: Progress) -> None:
    from huggingface_hub import constants, hf_hub_download
    from huggingface_hub.file_download import repo_folder_name

    folder = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=repository, repo_type="model"))

    def partial_files() -> set[Path]:
        return set(folder.glob("blobs/*.incomplete"))

    class Bar(_bar_for(progress)):  # type: ignore[misc]
        def __init__(self, *_: Any, **settings: Any) -> None:
            # The client has just opened its partial file, under a name that it does not tell.
            note(partial_files() - other_programs)
            super().__init__(**settings)

    with _at_hub(repository, progress), noting_partial_files() as note:
        other_programs = partial_files()
        blob = Path(hf_hub_download(repository, file, tqdm_class=Bar)).resolve()
        # Where the system has links, a large file is kept under its SHA-256.
        if len(blob.name) == 64 and not _is_whole(blob, blob.name):
            blob.unlink()
            raise OSError(0, _DAMAGED)


def from_torchvision(path: Path, progress: Progress) -> None:
    """Fetch the file of this name. It ends in the start of its SHA-256."""
    import pooch

    download = pooch.HTTPDownloader(progressbar=_bar_for(progress)(total=1), timeout=30)
    with _downloading(path.name, TORCHVISION_SITE, progress), noting_partial_files() as note:
        path.parent.mkdir(parents=True, exist_ok=True)
        with drafting(path) as draft:
            note([draft])
            download(f"{TORCHVISION_SITE}/{path.name}", draft, None)
            if not _is_whole(draft, path.stem.split("-")[-1]):
                raise OSError(0, _DAMAGED)


def _is_whole(path: Path, start_of_digest: str) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().startswith(start_of_digest)


def _bar_for(progress: Progress) -> Any:
    """A kind of progress bar that reports instead of drawing. Both downloaders take one."""
    from tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, total: float | None = None, initial: float = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)

        def update(self, n: float = 1) -> None:
            self.n += n or 0
            if self.total:
                progress(f"Downloading weights ({self.total / 1e6:.0f} MB)", self.n / self.total)

    return Bar


class _NoSuchFile(WeightsError):
    """The site has answered, and that was its answer."""


def _at_hub(repository: str, progress: Progress) -> AbstractContextManager[None]:
    from huggingface_hub import constants

    constants.HF_HUB_DISABLE_TELEMETRY = True
    # It may be set to years, to mean no limit, but the client's wait overflows past 24 days.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 60 * 60)
    return _downloading(repository, "huggingface.co", progress)


@contextmanager
def _downloading(what: str, site: str, progress: Progress) -> Iterator[None]:
    progress(f"Asking {site} for the weights", 0)
    try:
        yield
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        answers = (getattr(each, "response", None) for each in (error, error.__cause__))
        status = next((answer.status_code for answer in answers if answer is not None), None)
        cause = getattr(error, "strerror", None) or (status and f"error {status}")
        cure = "Check the connection and the free disk space and try again"
        if is_absent := status in (401, 403, 404):
            cause, cure = "it has no such file, or none open to you", "Check the network's name"
        raise (_NoSuchFile if is_absent else WeightsError)(
            f"The weights {what} could not be downloaded from {site} "
            f"({cause or type(error).__name__}). {cure}, or use untrained weights by adding "
            "-untrained to the network's name."
        ) from error
