"""Background jobs as a page sees them: progress, cancel, failure and retry."""

import uuid
from collections.abc import Callable
from typing import Any

import streamlit as st

from numsense_core.dashboard import display, state
from numsense_core.dashboard.site import in_classroom
from numsense_core.networks.catalogue import SHORT_LIST
from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import duration
from numsense_core.runtime.queue import JobQueue, Ticket
from numsense_core.studies.download import Download, download_for
from numsense_core.studies.estimate import seconds_for
from numsense_core.studies.work import Work
from numsense_core.text import plain

CLASSROOM_QUEUE = 4
#: A job expected to take longer than this many seconds waits to be asked for.
UNASKED = 20
#: Seconds between looks at a running job.
LOOK = 0.25


@st.cache_resource(show_spinner=False)
def queue() -> JobQueue:
    return JobQueue(
        "numsense_core.warm:rehearse", capacity=CLASSROOM_QUEUE if in_classroom() else None
    )


def get_ready() -> None:
    """Start the worker, so that the first change of stimuli need not wait for it."""
    queue().worker()


def follow(
    slot: str,
    job: Job | None,
    *,
    enough: bool = False,
    spare: bool = False,
    news: Callable[[], object] = tuple,
) -> bool:
    """Whether the job, if there is one, is done. If not, it runs and shows its progress.

    A visitor has one job per slot, so asking for another drops the last. With ``enough``, the page
    has what it needs and the job is left to finish unseen. The page redraws when ``news`` changes.
    A ``spare`` job gives way to any other.
    """
    if (notices := queue().notices) and st.session_state.get("notices") != len(notices):
        st.session_state["notices"] = len(notices)
        st.toast(plain(notices[-1]), icon=":material/memory:", duration="infinite")
    if job is None or enough or job.is_done():
        queue().withdraw(_watcher(slot), keep=job)
        return True
    ticket = queue().want(download_for(job) or job, _watcher(slot), spare=spare)
    if ticket.active:
        # Each look takes the processor from the job, and a class has many watchers.
        every = 1 if spare or in_classroom() else LOOK
        st.fragment(_progress, run_every=every)(ticket, _watcher(slot), news, news())
    else:
        _stopped(ticket, slot)
    return False


def was_asked_for(job: Job) -> bool:
    """Whether this visitor has asked for the job, or someone has started it."""
    asked = st.session_state.setdefault("asked", set())
    if any(ticket.job == job for ticket in queue().tickets()):
        asked.add(job)
    return job in asked


def ask_for(job: Job) -> None:
    """For a button's callback. It starts even a job that was cancelled earlier."""
    st.session_state.setdefault("asked", set()).add(job)
    queue().revive(download_for(job) or job)


def follow_when_asked(slot: str, job: Work, **options: Any) -> bool:
    """As ``follow``, but long work first shows its cost and waits for a click."""
    if job.is_done() or was_asked_for(job) or (seconds := seconds_for(job.steps())) < UNASKED:
        return follow(slot, job, **options)
    queue().withdraw(_watcher(slot), keep=download_for(job))
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"This has not been computed yet. It takes about **{duration(seconds)}** on this "
            "machine."
        )
        st.button("Compute it", key=f"ask {slot}", type="primary", on_click=ask_for, args=(job,))
    return False


def _watcher(slot: str) -> tuple[uuid.UUID, str]:
    return st.session_state.setdefault("visitor", uuid.uuid4()), slot


def _progress(ticket: Ticket, watcher: tuple, news: Callable[[], object], known: object) -> None:
    if not ticket.active or news() != known:
        st.rerun()
    queue().want(ticket.job, watcher, spare=ticket.spare)
    status = str(ticket.progress)
    if ticket.state == "queued":
        ahead = next((other for other in queue().tickets() if other.state == "running"), None)
        status = f"Waiting for {ahead.job.title} ({ahead.progress})" if ahead else "Starting"
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.progress(ticket.progress.done, f"**{plain(ticket.job.title)}** · {plain(status)}")
        if not in_classroom():
            st.button(
                "Cancel", key=f"cancel {watcher[1]}", on_click=queue().cancel, args=(ticket.job,)
            )


def _stopped(ticket: Ticket, slot: str) -> None:
    if ticket.state == "failed":
        display.error(ticket.error)
    else:
        st.info("Cancelled. Whatever had finished is kept.", icon=":material/cancel:")
    with st.container(horizontal=True):
        st.button("Try again", key=f"retry {slot}", on_click=queue().revive, args=(ticket.job,))
        network = state.params().get("network", "vgg16")
        if network in SHORT_LIST and ticket.job == Download(network=network):
            change = {"network": f"{network}-untrained"}
            st.button(
                "Use untrained weights",
                key=f"untrained {slot}",
                on_click=state.update,
                kwargs=change,
            )
