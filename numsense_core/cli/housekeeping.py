"""Commands about the dashboard and the cache."""

import os
import sys
from typing import Annotated

import typer

from numsense_core.cli.common import allow_factories, note, reporting


def dashboard(
    port: Annotated[int | None, typer.Option(help="By default, 8501 or the next one free.")] = None,
    classroom: Annotated[
        str | None,
        typer.Option(
            metavar="HOST",
            help=(
                "Serve a class at this name or address of this machine, or with 0.0.0.0 at all "
                "of them: no uploads, cancelling or clearing."
            ),
        ),
    ] = None,
    network: Annotated[
        list[str] | None,
        typer.Option(
            help="Networks to offer beside the usual ones, with commas between: any that "
            "`numsense study` takes, your own included."
        ),
    ] = None,
    headless: Annotated[bool, typer.Option("--headless", help="Do not open a browser.")] = False,
) -> None:
    """Start the dashboard, on localhost only unless told otherwise."""
    from numsense_core.runtime.folders import SITE

    if network:
        _offer([name.strip() for text in network for name in text.split(",") if name.strip()])
    options = [f"--server.port={port}"] if port else []
    if headless:
        options.append("--server.headless=true")
    if classroom:
        os.environ["NUMSENSE_CLASSROOM"] = "1"
        options.append(f"--server.address={classroom}")
        options += [f"--server.allowedHosts={name}" for name in _names_at(classroom)]
        options += ["--client.showErrorDetails=none", "--server.maxUploadSize=1"]
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(SITE / "app.py"), *options]
    if os.name == "posix":
        os.execv(sys.executable, command)
    import subprocess

    raise typer.Exit(subprocess.call(command))


def _offer(networks: list[str]) -> None:
    """Each is tried now, so that a mistake is reported here and not on a page."""
    from numsense_core.networks.catalogue import find_model
    from numsense_core.networks.offering import offer

    offer(networks)
    with reporting() as progress:
        for name in networks:
            find_model(name).weights.fetch(progress)


def _names_at(address: str) -> list[str]:
    """What students may type to reach it. 0.0.0.0 stands for every address of this machine."""
    if address not in ("0.0.0.0", "::"):
        return [address]
    import socket

    import psutil

    found = (each for interface in psutil.net_if_addrs().values() for each in interface)
    numbers = [each.address for each in found if each.family in (socket.AF_INET, socket.AF_INET6)]
    name = socket.gethostname()
    return ["localhost", name, f"{name}.local", *(each for each in numbers if "%" not in each)]


def warm(
    network: Annotated[str, typer.Option(help="As in `numsense study`.")] = "vgg16",
    basics: Annotated[
        bool, typer.Option("--basics", help="Only the tour and the default pages.")
    ] = False,
    plan: Annotated[
        bool, typer.Option("--list", help="List the jobs without running them.")
    ] = False,
) -> None:
    """Compute what a class will ask for, so that nothing waits."""
    from numsense_core.errors import StorageError
    from numsense_core.warm import warm_jobs

    allow_factories([network])
    jobs = warm_jobs(network, extras=not basics)
    for number, job in enumerate(jobs, 1):
        print(f"{number:>2} of {len(jobs)}: {job.title}" + " (ready)" * job.is_done(), flush=True)
        if not plan:
            with reporting() as progress:
                job.run(progress)
    if not plan and not all(job.is_done() for job in jobs):
        raise StorageError("The cache cannot hold all of this. Raise it: numsense cache --limit 10")


def cache(
    limit: Annotated[float | None, typer.Option(help="Set the limit, in GB.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Delete every cached result.")] = False,
) -> None:
    """Show the cache, and where the library is. Clearing and eviction never touch the library."""
    from numsense_core.runtime import library
    from numsense_core.runtime.folders import cache_root
    from numsense_core.runtime.store import GB, store

    if clear:
        store().clear()
        note("Cleared.")
    if limit is not None:
        store().set_limit(limit)
    print(f"{cache_root()}: {store().size / GB:.2f} GB of {store().limit / GB:g} GB")
    note(f"Imported sets, classifiers, saved studies and sweeps are in {library.root()}")
