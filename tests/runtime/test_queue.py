import time

import pytest

from numsense_core.runtime import link
from numsense_core.runtime import queue as module
from numsense_core.runtime.progress import Tracker
from numsense_core.runtime.queue import JobQueue
from tests.runtime.toy import Toy

SLOW = Toy(name="slow", until="go")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def queue():
    queue = JobQueue(capacity=3)
    yield queue
    queue.close()


def started(queue, watcher="ann"):
    ticket = queue.want(SLOW, watcher)
    wait_for(lambda: ticket.progress.stage == "Working")
    return ticket


def test_a_job_is_shared_and_others_queue_behind_it(queue, cache):
    ticket = started(queue)
    assert queue.want(SLOW, "bob") is ticket
    queued = queue.want(Toy(name="next"), "cy")
    assert (ticket.progress.done, queued.state) == (0.5, "queued")
    (cache / "go").touch()
    wait_for(lambda: queued.state == "done")
    assert (cache / "log").read_text().split() == ["slow", "next"]


def test_changing_ones_mind_drops_jobs_that_nobody_else_wants(queue, cache):
    ticket = started(queue)
    queue.want(SLOW, "bob")
    for name in "abc":
        last = queue.want(Toy(name=name), "ann")
    assert [t.job.name for t in queue.tickets()] == ["slow", "c"]
    queue.withdraw("bob")
    wait_for(lambda: last.state == "done")
    assert ticket.state == "cancelled"
    assert (cache / "log").read_text().split() == ["slow", "c"]


def test_a_running_job_outlives_its_watcher_and_a_queued_one_does_not(queue, cache, monkeypatch):
    ticket = started(queue)
    queue.want(Toy(name="abandoned"), "bob")
    monkeypatch.setattr(module, "PATIENCE", 0)
    (cache / "go").touch()
    wait_for(lambda: not queue.tickets())
    assert ticket.state == "done"
    assert not (cache / "abandoned").exists()


def test_a_failed_job_keeps_its_cause_until_it_is_retried(queue, cache):
    ticket = queue.want(Toy(name="bad"), "ann")
    wait_for(lambda: not ticket.active)
    assert (queue.want(ticket.job, "ann").state, ticket.error) == ("failed", "It was bad.")
    queue.revive(ticket.job)
    assert queue.want(ticket.job, "ann").active


def test_a_killed_job_says_so_and_frees_the_queue(queue):
    ticket = started(queue)
    ticket.worker.process.kill()
    wait_for(lambda: not ticket.active)
    assert "was stopped" in ticket.error
    after = queue.want(Toy(name="after"), "ann")
    wait_for(lambda: after.state == "done")


def test_one_worker_outlives_finished_failed_and_cancelled_jobs(queue, cache):
    worker = started(queue).worker
    tickets = [queue.want(Toy(name=name), name) for name in ("bad", "noisy")]
    queue.cancel(SLOW)
    wait_for(lambda: not queue.tickets())
    assert [ticket.state for ticket in tickets] == ["failed", "done"]
    assert queue.worker() is worker
    assert queue.notices == ["Mind this."]
    assert not SLOW.is_done()


def test_a_job_that_does_not_heed_its_cancelling_is_killed(queue, monkeypatch):
    monkeypatch.setattr(link, "GRACE", 0.1)
    deaf = queue.want(Toy(name="deaf", until="never"), "ann")
    wait_for(lambda: deaf.progress.stage == "Working")
    worker, after = deaf.worker, queue.want(Toy(name="after"), "ann")
    wait_for(lambda: after.state == "done")
    assert (deaf.state, worker.alive) == ("cancelled", False)


def test_a_worker_ends_when_its_server_does(queue):
    process = started(queue).worker.process
    process.stdin.close()
    assert process.wait(30) == 1


def test_a_cancelled_job_stays_cancelled_and_a_full_queue_refuses(queue):
    started(queue)
    states = [queue.want(Toy(name=name), name).state for name in "abc"]
    assert states == ["queued", "queued", "failed"]
    queue.cancel(SLOW)
    assert queue.want(SLOW, "ann").state == "cancelled"


def test_time_left_follows_the_pace_of_the_stage(monkeypatch):
    tracker = Tracker()
    for now, done in ((100, 0), (110, 0.25)):
        monkeypatch.setattr(time, "monotonic", lambda now=now: now)
        tracker("Working", done)
    assert str(tracker) == "Working, about 30 s left"


def test_a_spare_job_gives_way_at_once_and_takes_no_room(queue, cache):
    spare = queue.want(SLOW, "ann", spare=True)
    wait_for(lambda: spare.state == "running")
    urgent = [queue.want(Toy(name=name), name) for name in "abc"]
    assert spare.state == "cancelled"
    assert queue.want(SLOW, "ann", spare=True).state == "queued"
    wait_for(lambda: all(ticket.state == "done" for ticket in urgent))
