"""Measuring in fresh processes and caches, and printing figures against their targets."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

NUMSENSE = (sys.executable, "-m", "numsense_core.cli")


@dataclass(frozen=True)
class Run:
    seconds: float
    #: Peak resident memory.
    gigabytes: float
    printed: str


def run(*command: str) -> Run:
    """From the process's start to its end, imports included."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True)
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(errors.read())
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(time.perf_counter() - start, peak / 1e9, printed)


@contextmanager
def empty_cache() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NUMSENSE_CACHE"] = folder
        yield Path(folder)


def megabytes_in(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def report(name: str, value: float, unit: str, *, most: float = 0, least: float = 0) -> None:
    target = f"at most {most:g}" if most else f"at least {least:g}" if least else ""
    missed = (most and value > most) or value < least
    print(f"{name:58}{value:9.2f} {unit:9}{target:14}{'MISSED' if missed else ''}", flush=True)
