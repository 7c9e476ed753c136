"""The queue of background jobs that all visitors of one server share."""

import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal

from numsense_core.runtime.job import Job
from numsense_core.runtime.link import WorkerLink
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
    #: The worker, while it has the job.
    worker: WorkerLink | None = None

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def watched(self) -> bool:
        return any(time.monotonic() - seen < PATIENCE for seen in self.watchers.values())


class JobQueue:
    """Runs each wanted job once, in a worker process, one after another.

    A watcher wants one job at a time. When it asks for another, the first is dropped unless
    someone else still watches it. A running job outlives watchers who merely leave, so a reload
    finds it again; a queued one does not.
    """

    def __init__(self, *preparations: str, capacity: int | None = None) -> None:
        """A new worker first calls each function, named as ``module:function``."""
        #: What jobs have had to say besides their results, the latest last.
        self.notices: list[str] = []
        self._preparations, self._capacity = preparations, capacity
        self._worker: WorkerLink | None = None
        self._tickets: dict[Job, Ticket] = {}
        self._lock = threading.RLock()
        self._working = False

    def worker(self) -> WorkerLink:
        """It is started if need be. Asking early spares the first job the wait."""
        with self._lock:
            if not (self._worker and self._worker.alive):
                self._worker = WorkerLink(*self._preparations)
            return self._worker

    def close(self) -> None:
        """Drop every job, and end the worker."""
        with self._lock:
            for ticket in self.tickets():
                self.forget(ticket.job)
            if self._worker:
                self._worker.process.kill()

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
                if ticket.worker:
                    ticket.worker.cancel()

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
                if ticket.worker:  # Its reports would be taken for the next job's.
                    ticket.worker.close()
            with self._lock:
                ticket.worker = None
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
            worker = ticket.worker = self.worker()
            worker.start(ticket.job)
        for report in worker.reports():
            if "error" in report:
                ticket.error = report["error"]
            elif "notice" in report:
                self.notices.append(report["notice"])
            else:
                ticket.progress(report["stage"], report["done"])
