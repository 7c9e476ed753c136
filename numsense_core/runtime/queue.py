"""The queue of background jobs that all visitors of one server share."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numsense_core
from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import Tracker

#: A watcher that has not asked for this many seconds has left.
PATIENCE = 15.0
QUEUE_FULL = "Too many jobs are waiting. Try again shortly, or use settings that are ready."


@dataclass(eq=False)
class Ticket:
    """One job's place in the queue."""

    job: Job
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    progress: Tracker = field(default_factory=Tracker)
    error: str = ""
    #: Whether everyone who wants it would let any other job go first.
    spare: bool = False
    #: When each watcher last asked.
    watchers: dict[Hashable, float] = field(default_factory=dict)
    process: subprocess.Popen[str] | None = None

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def watched(self) -> bool:
        return any(time.monotonic() - seen < PATIENCE for seen in self.watchers.values())


class JobQueue:
    """Runs each wanted job once, in its own process, one after another.

    A watcher wants one job at a time. When it asks for another, the first is dropped unless
    someone else still watches it. A running job outlives watchers who merely leave, so a reload
    finds it again; a queued one does not.
    """

    def __init__(self, capacity: int | None = None) -> None:
        self._capacity = capacity
        self._tickets: dict[Job, Ticket] = {}
        self._lock = threading.RLock()
        self._working = False

    def want(self, job: Job, watcher: Hashable, *, spare: bool = False) -> Ticket:
        """Start or join the job. A failed or cancelled one stays so until it is revived.

        A ``spare`` job takes no room in the queue, and is dropped as soon as another is wanted.
        """
        with self._lock:
            self.withdraw(watcher, keep=job)
            ticket = self._tickets.get(job)
            if ticket is None or ticket.state == "done":
                urgent = [each for each in self.tickets() if not each.spare]
                if self._capacity and len(urgent) >= self._capacity and not spare:
                    return Ticket(job, "failed", error=QUEUE_FULL)
                ticket = self._tickets[job] = Ticket(job, spare=spare)
            ticket.spare &= spare
            for other in self.tickets() if ticket.state == "queued" and not ticket.spare else ():
                if other.spare and other.state == "running":
                    self.forget(other.job)
            ticket.watchers[watcher] = time.monotonic()
            if ticket.active and not self._working:
                self._working = True
                threading.Thread(target=self._work, daemon=True).start()
            return ticket

    def withdraw(self, watcher: Hashable, keep: Job | None = None) -> None:
        """The watcher no longer wants what it asked for."""
        with self._lock:
            for job, ticket in list(self._tickets.items()):
                if job != keep and watcher in ticket.watchers:
                    del ticket.watchers[watcher]
                    if not ticket.watched:
                        self.forget(job)

    def cancel(self, job: Job) -> None:
        with self._lock:
            if (ticket := self._tickets.get(job)) and ticket.active:
                ticket.state = "cancelled"
                if ticket.process:
                    ticket.process.kill()

    def forget(self, job: Job) -> None:
        """Stop the job and take it off the queue, so that wanting it starts it afresh."""
        with self._lock:
            self.cancel(job)
            self._tickets.pop(job, None)

    def revive(self, job: Job) -> None:
        """Let a failed or cancelled job be wanted again. One that someone has started runs on."""
        with self._lock:
            if (ticket := self._tickets.get(job)) and not ticket.active:
                del self._tickets[job]

    def tickets(self) -> list[Ticket]:
        """The running job and those queued behind it."""
        with self._lock:
            return [ticket for ticket in self._tickets.values() if ticket.active]

    def _work(self) -> None:
        while ticket := self._next():
            try:
                self._follow(ticket)
            except (OSError, ValueError) as error:
                ticket.error = f"The job could not be run: {error}."
            with self._lock:
                if ticket.state == "running":
                    ticket.state = "failed" if ticket.error else "done"
                if ticket.state == "done":
                    del self._tickets[ticket.job]

    def _next(self) -> Ticket | None:
        with self._lock:
            for ticket in sorted(self.tickets(), key=lambda each: each.spare):
                if ticket.watched:
                    ticket.state = "running"
                    return ticket
                self.forget(ticket.job)
            self._working = False
            return None

    def _follow(self, ticket: Ticket) -> None:
        with self._lock:
            if ticket.state != "running":
                return
            process = ticket.process = _start_worker()
        kind = type(ticket.job)
        order = {
            "kind": f"{kind.__module__}:{kind.__qualname__}",
            "settings": ticket.job.model_dump(mode="json"),
        }
        with process:
            assert process.stdin and process.stdout
            print(json.dumps(order), file=process.stdin, flush=True)
            for report in map(json.loads, process.stdout):
                if "error" in report:
                    ticket.error = report["error"]
                else:
                    ticket.progress(report["stage"], report["done"])
        if process.returncode and not ticket.error:
            ticket.error = (
                f"The job's process was stopped (exit code {process.returncode}), perhaps for "
                "lack of memory. What it had finished is kept."
            )


def _start_worker() -> subprocess.Popen[str]:
    # A checkout need not be installed, so the worker is told where the package is.
    paths = [str(Path(numsense_core.__file__).parents[1]), os.environ.get("PYTHONPATH", "")]
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "numsense_core.runtime.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
    )
