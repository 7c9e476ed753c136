"""Background jobs as a page sees them: progress, cancel, failure and retry."""

import uuid
from collections.abc import Callable, Sequence

import streamlit as st

from numsense_core.dashboard import state
from numsense_core.dashboard.navigation import in_classroom
from numsense_core.errors import WeightsError
from numsense_core.networks.catalogue import SHORT_LIST
from numsense_core.runtime.board import Board, Ticket
from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import duration
from numsense_core.studies.estimate import seconds_for
from numsense_core.text import plain

CLASSROOM_QUEUE = 4
#: A job expected to take longer than this many seconds waits to be asked for.
UNASKED = 20


@st.cache_resource(show_spinner=False)
def board() -> Board:
    return Board(capacity=CLASSROOM_QUEUE if in_classroom() else None)


def follow(
    slot: str, jobs: Sequence[Job], *, enough: bool = False, news: Callable[[], object] = tuple
) -> bool:
    """Whether the jobs are done. If not, the first undone one runs, and shows its progress.

    A visitor has one job per slot, so asking for another drops the last. With ``enough``, the page
    has what it needs and the job is left to finish unseen. The page redraws when ``news`` changes.
    """
    job = jobs[0] if enough else next((job for job in jobs if not job.is_done()), None)
    watcher = st.session_state.setdefault("visitor", uuid.uuid4()), slot
    if enough or job is None:
        board().withdraw(watcher, keep=job)
        return True
    ticket = board().want(job, watcher)
    if ticket.active:
        step = f"Step {jobs.index(job) + 1} of {len(jobs)}. " * (len(jobs) > 1)
        _progress(ticket, watcher, step, news, news())
    else:
        _stopped(ticket, slot)
    return False


def follow_when_asked(slot: str, jobs: Sequence[Job]) -> bool:
    """As ``follow``, but long work first shows its cost and waits for a click."""
    asked = st.session_state.setdefault("asked", set())
    running = {ticket.job for ticket in board().tickets()}
    if running.intersection(jobs):
        asked.add(tuple(jobs))
    if tuple(jobs) in asked or (seconds := seconds_for(jobs)) < UNASKED:
        return follow(slot, jobs)
    follow(slot, [])
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"This has not been computed yet. It takes about **{duration(seconds)}** on this "
            "machine's CPU."
        )
        st.button(
            "Compute it", key=f"ask {slot}", type="primary", on_click=asked.add, args=(tuple(jobs),)
        )
    return False


@st.fragment(run_every=1)
def _progress(
    ticket: Ticket, watcher: tuple, step: str, news: Callable[[], object], known: object
) -> None:
    if not ticket.active or news() != known:
        st.rerun()
    board().want(ticket.job, watcher)
    status = str(ticket.progress)
    if ticket.state == "queued":
        ahead = next((other for other in board().tickets() if other.state == "running"), None)
        status = f"Waiting for {ahead.job.title} ({ahead.progress})" if ahead else "Starting"
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.progress(ticket.progress.done, f"{step}**{plain(ticket.job.title)}** · {plain(status)}")
        if not in_classroom():
            st.button(
                "Cancel", key=f"cancel {watcher[1]}", on_click=board().cancel, args=(ticket.job,)
            )


def _stopped(ticket: Ticket, slot: str) -> None:
    if ticket.state == "failed":
        st.error(plain(ticket.error), icon=":material/error:")
    else:
        st.info("Cancelled. Whatever had finished is kept.", icon=":material/cancel:")
    with st.container(horizontal=True):
        st.button("Try again", key=f"retry {slot}", on_click=board().forget, args=(ticket.job,))
        network, study = state.params().get("network", "vgg16"), getattr(ticket.job, "study", None)
        if (
            ticket.error_kind == WeightsError.__name__
            and study
            and study.network == network
            and network in SHORT_LIST
        ):
            change = {"network": f"{network}-untrained"}
            st.button(
                "Use untrained weights",
                key=f"untrained {slot}",
                on_click=state.update,
                kwargs=change,
            )
