"""Long work whose results go to disk, one job at a time."""

from contextlib import suppress
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from numsense_core.errors import MissingResult, StorageError
from numsense_core.runtime import library
from numsense_core.runtime.folders import explaining_disk_errors, results_folder
from numsense_core.runtime.leftovers import remove_leftovers
from numsense_core.runtime.progress import Progress, silent
from numsense_core.runtime.store import store
from numsense_core.spec import Spec


class Task:
    """Work that is done once, while holding the cache's lock."""

    def is_done(self) -> bool:
        """Whether the result is on disk. Pages ask on every redraw, so it must be quick."""
        raise NotImplementedError

    def work(self, progress: Progress) -> None:
        """Compute whatever is missing. It may be killed at any moment, and started again."""
        raise NotImplementedError

    def run(self, progress: Progress = silent) -> None:
        """Do the work in this process, once no other process is working on the same cache."""
        if self.is_done():
            return
        with explaining_disk_errors():
            results_folder().mkdir(parents=True, exist_ok=True)
            turn = FileLock(results_folder() / "job.lock", is_singleton=True)
            while not _acquired(turn):
                progress("Waiting for another job to finish", 0)
        try:
            if self.is_done():
                return
            store().tidy()
            remove_leftovers()
            with suppress(StorageError):  # An earlier release's files leave the cache at first use.
                library.root()
            # Entries can turn out damaged, or be cleared, while the work goes on.
            for _ in range(2):
                with suppress(MissingResult):
                    self.work(progress)
                if self.is_done():
                    return
            raise StorageError(
                "The result left the cache while it was being computed. Raise the cache's "
                "limit or use fewer images, and try again."
            )
        finally:
            turn.release()


def _acquired(lock: BaseFileLock) -> bool:
    with suppress(Timeout):
        return bool(lock.acquire(timeout=0.2))
    return False


class Job(Spec, Task):
    """A task that is given by its settings, so that another process can run it.

    Equal jobs are the same job.
    """

    @property
    def title(self) -> str:
        raise NotImplementedError

    def as_order(self) -> dict[str, Any]:
        """As JSON for that process: its class, and its settings."""
        kind = f"{type(self).__module__}:{type(self).__qualname__}"
        return {"kind": kind, "settings": self.model_dump(mode="json")}
