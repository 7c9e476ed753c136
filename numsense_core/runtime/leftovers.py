"""Partial downloads, which a killed job would leave behind for good."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from numsense_core.runtime.folders import results_folder


@contextmanager
def noting_partial_files() -> Iterator[Callable[[Iterable[Path]], None]]:
    """Yields a function that is told of partial files. They go when the work ends, or after a kill
    with the next ``remove_leftovers``."""
    results_folder().mkdir(parents=True, exist_ok=True)

    def note(paths: Iterable[Path]) -> None:
        with _list().open("a", encoding="utf-8") as file:
            file.writelines(f"{path}\n" for path in paths)

    with _lock():
        _remove()
        try:
            yield note
        finally:
            _remove()


def remove_leftovers() -> None:
    """Unless another process is downloading."""
    with suppress(Timeout, OSError):
        if _list().exists():
            with _lock().acquire(timeout=0):
                _remove()


def _remove() -> None:
    with suppress(FileNotFoundError):
        for path in map(Path, _list().read_text("utf-8").splitlines()):
            if path.suffix in (".incomplete", ".draft"):
                path.unlink(missing_ok=True)
        _list().unlink()


def _list() -> Path:
    return results_folder() / "partial-files"


def _lock() -> FileLock:
    return FileLock(results_folder() / "download.lock")
