"""The process that runs jobs, one after another. Orders and reports are lines of JSON.

An order is a job, or ``null`` to cancel the last one. A job's reports end with one that has
``error``, which is empty if all went well.
"""

import gc
import json
import os
import pkgutil
import sys
import threading
import traceback
import warnings
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from numsense_core.errors import Notice, NumsenseError


class _Cancelled(BaseException):
    """No library's handler of errors must take it for one."""


def main() -> None:
    """Any argument names a function that gets the process ready for its first job."""
    incoming, reports = _take_over_pipes()
    orders: SimpleQueue[tuple[dict, threading.Event]] = SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, orders), daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)  # Pages stay responsive while a job has every core.

    def report(**fields: object) -> None:
        reports.write(json.dumps(fields) + "\n")

    def show_warning(message: Any, category: type[Warning], *rest: Any, **named: Any) -> None:
        if category is Notice:
            report(notice=str(message))
        usual(message, category, *rest, **named)

    usual, warnings.showwarning = warnings.showwarning, show_warning
    warnings.simplefilter("always", Notice)
    for name in sys.argv[1:]:
        with suppress(Exception):  # The job that meets the same trouble will report it.
            pkgutil.resolve_name(name)()
    gc.freeze()  # The libraries' own objects need not be searched for garbage.
    while True:
        order, cancelled = orders.get()

        def progress(stage: str, done: float, cancelled: threading.Event = cancelled) -> None:
            if cancelled.is_set():
                raise _Cancelled
            report(stage=stage, done=float(done))

        report(error=_run(order, progress))
        gc.collect()


def _run(order: dict, progress: Any) -> str:
    try:
        pkgutil.resolve_name(order["kind"])(**order["settings"]).run(progress)
    except _Cancelled:
        return "Cancelled."
    except NumsenseError as error:
        return str(error)
    except Exception as error:
        traceback.print_exc()
        return f"{type(error).__name__}: {error}"
    return ""


def _take_over_pipes() -> tuple[IO[str], IO[str]]:
    """Whatever a library prints must not reach the reports. And on Windows, loading NumPy waits
    for ever while another thread is reading the standard input."""
    pipes = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


def _listen(incoming: IO[str], orders: SimpleQueue) -> None:
    cancelled = threading.Event()
    for order in map(json.loads, incoming):
        if order is None:
            cancelled.set()
        else:
            orders.put((order, cancelled := threading.Event()))
    os._exit(1)  # The server has gone.


if __name__ == "__main__":
    main()
