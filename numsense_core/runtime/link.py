"""The server's end of a worker process, which stays alive so that its networks stay loaded."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numsense_core
from numsense_core.runtime.job import Job

#: Seconds that a cancelled job has to stop by itself, before its process is killed.
GRACE = 2.0


class WorkerLink:
    def __init__(self, *preparations: str) -> None:
        """Start the process. It first calls each function, named as ``module:function``."""
        # A checkout need not be installed, so the worker is told where the package is.
        paths = [str(Path(numsense_core.__file__).parents[1]), os.environ.get("PYTHONPATH", "")]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "numsense_core.runtime.worker", *preparations],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
        )
        self._has_begun, self._has_ended = threading.Event(), threading.Event()

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def start(self, job: Job) -> None:
        """One job at a time: read its ``reports`` before the next."""
        self._has_begun, self._has_ended = threading.Event(), threading.Event()
        self._send(job.as_order())

    def reports(self) -> Iterator[dict]:
        """The job's. The last has ``error``, even if the process dies."""
        assert self.process.stdout
        for report in map(json.loads, self.process.stdout):
            if "error" in report:
                break
            if "stage" in report:
                self._has_begun.set()
            yield report
        else:
            stopped = f"The job's process was stopped (exit code {self.process.wait()})"
            report = {"error": f"{stopped}, perhaps for lack of memory. What it finished is kept."}
        self._has_begun.set()
        self._has_ended.set()
        yield report

    def cancel(self) -> None:
        """The job stops at its next report of progress. If none comes, the process is killed."""

        def insist(has_begun: threading.Event, has_ended: threading.Event) -> None:
            has_begun.wait(10 * GRACE)  # A new process would have to load the same libraries.
            if not has_ended.wait(GRACE):
                self.process.kill()

        self._send(None)
        threading.Thread(
            target=insist, args=(self._has_begun, self._has_ended), daemon=True
        ).start()

    def close(self) -> None:
        self.process.kill()
        with suppress(OSError, ValueError):
            self.process.communicate()

    def _send(self, order: dict | None) -> None:
        with suppress(OSError):  # The reports will say that the process has died.
            print(json.dumps(order), file=self.process.stdin, flush=True)
