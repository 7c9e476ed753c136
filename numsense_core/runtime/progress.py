"""How long work reports on itself."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

#: Called with the current stage, in words, and the share of that stage that is done.
Progress = Callable[[str, float], None]


def silent(stage: str, done: float) -> None:
    """Report nothing."""


def part_of(progress: Progress, number: int, count: int) -> Progress:
    """Reports from one of several like pieces of work, counting from 0."""
    return lambda stage, done: progress(f"{stage} ({number + 1} of {count})", done)


@dataclass
class Tracker:
    """A ``Progress`` that remembers the latest report and estimates the time left in its stage."""

    stage: str = "Starting"
    done: float = 0.0
    seconds_left: float | None = None
    _since: float = field(default_factory=time.monotonic)
    _from: float = 0.0

    def __call__(self, stage: str, done: float) -> None:
        now = time.monotonic()
        if stage != self.stage:
            self._since, self._from = now, done
        elapsed, gained = now - self._since, done - self._from
        self.stage, self.done = stage, min(done, 1.0)
        self.seconds_left = elapsed * (1 - self.done) / gained if elapsed > 1 and gained else None

    def __str__(self) -> str:
        if self.seconds_left is None:
            return self.stage
        return f"{self.stage}, about {duration(self.seconds_left)} left"


def duration(seconds: float) -> str:
    return f"{max(1, round(seconds))} s" if seconds < 100 else f"{round(seconds / 60)} min"
