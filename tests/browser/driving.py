"""A real server and a real browser. The benchmarks use these too."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright

from numsense_core.runtime.folders import results_folder

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
#: A page's finding, or the first rung of its ladder.
FINDING = 'h5, [class*="st-key-rung-1"]'
#: Milliseconds to wait for anything.
PATIENCE = 240_000
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def serving(*options, command=(sys.executable, "-m", "numsense_core.cli"), cwd=None, **environment):
    """Yields the server's address and its process."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    line = [*command, "app", "--headless", "--port", str(port), *options]
    server = subprocess.Popen(
        line, env=os.environ | environment, cwd=cwd, stdout=subprocess.DEVNULL
    )
    try:
        while not _listening(port):
            assert server.poll() is None, "the server did not start"
            time.sleep(0.02)
        yield f"http://localhost:{port}", server
    finally:
        server.kill()
        server.wait()


def workers(server):
    return psutil.Process(server.pid).children()


def holding_jobs():
    """A lock. While it is held, the server's jobs start and then wait."""
    return FileLock(results_folder() / "job.lock")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


def settle(page):
    """Wait until the page has run, and check that it raised nothing."""
    page.locator("h1").wait_for()
    page.locator('[data-test-script-state="notRunning"]').wait_for()
    assert not page.get_by_test_id("stException").all_inner_texts()


def finding(page):
    return page.locator(FINDING).first


def button(page, name):
    return page.get_by_role("button", name=name).first


def slider(page, name):
    return page.get_by_role("slider", name=name)


def choose(page, label, option):
    wanted = page.get_by_role("option", name=option, exact=True)
    for _ in range(20):  # A list closes again while the section around it is unfolding.
        page.wait_for_timeout(500)
        if wanted.count():
            break
        page.get_by_role("combobox", name=label).first.click()
    wanted.click()


def look(page, name):
    """The picture of a shape, colour or format."""
    return page.get_by_role("img", name=name, exact=True).first


def is_idle(page):
    """Wait until the page follows no job."""
    settle(page)
    expect(page.get_by_role("progressbar")).to_have_count(0)


def go_to(page, section, title):
    """Another page, by the menu."""
    page.get_by_test_id("stTopNavSection").filter(has_text=section).last.click()
    page.get_by_test_id("stTopNavDropdownLink").filter(has_text=title).click()
    expect(page).to_have_title(f"{title} · numsense")
    settle(page)


def download(page, name):
    """Press a download button, and return the file."""
    settle(page)  # A button from the run before has lost its file.
    with page.expect_download() as started:
        button(page, name).click()
    return started.value.path()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
