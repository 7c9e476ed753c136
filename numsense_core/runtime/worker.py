"""The process that runs one job: the job comes on stdin, and reports leave as JSON lines."""

import json
import os
import pkgutil
import sys
import threading
import traceback

from numsense_core.errors import NumsenseError


def main() -> None:
    reports, sys.stdout = sys.stdout, sys.stderr
    order = json.loads(sys.stdin.readline())
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)  # Pages stay responsive while a job has every core.

    def report(**fields: object) -> None:
        print(json.dumps(fields), file=reports, flush=True)

    try:
        job = pkgutil.resolve_name(order["kind"])(**order["settings"])
        job.run(lambda stage, done: report(stage=stage, done=float(done)))
    except NumsenseError as error:
        report(error=str(error))
    except Exception as error:
        traceback.print_exc()
        report(error=f"{type(error).__name__}: {error}")
    os._exit(0)  # Tearing torch down takes a second that the next job could use.


def _exit_with_parent() -> None:
    while os.read(0, 1024):
        pass
    os._exit(1)


if __name__ == "__main__":
    main()
