"""Jobs that people disturb, and that must finish all the same."""

import re

from playwright.sync_api import expect

from numsense_core import Study, run_study
from tests.browser.driving import (
    button,
    choose,
    finding,
    holding_jobs,
    look,
    serving,
    settle,
    workers,
)
from tests.browser.hub import slow_hub

SMALL = "network=alexnet-untrained&permutations=99"


def test_trying_again_at_a_full_queue_stops_nobody_else_s_job(visitor):
    with serving("--classroom", "localhost") as (address, server), holding_jobs():
        others, late = [visitor() for _ in range(4)], visitor()
        for seed, tab in enumerate(others):
            tab.goto(f"{address}/number_sense?{SMALL}&seed={seed}")
            expect(tab.get_by_text("Waiting for")).to_be_visible()
        late.goto(f"{address}/number_sense?{SMALL}&seed=9")
        expect(late.get_by_text("Too many jobs are waiting")).to_be_visible()

        # The queue empties, and another student starts the job that was refused.
        for tab in others[::-1]:
            tab.get_by_text("Stimulus settings").click()
            tab.get_by_role("spinbutton", name="Seed").fill("9")
            tab.keyboard.press("Enter")
            expect(tab.get_by_text("Whole numbers (seed 9)").first).to_be_visible()
        expect(others[0].get_by_text("Waiting for another job")).to_be_visible()
        running = workers(server)

        button(late, "Try again").click()
        expect(late.get_by_text("Waiting for another job")).to_be_visible()
        assert workers(server) == running
        assert not others[0].get_by_text("Cancelled").count()


def test_clearing_the_cache_asks_first_and_a_running_job_still_finishes(
    visitor, monkeypatch, cache
):
    study, library = visitor(), visitor()
    with serving() as (address, _):
        library.goto(f"{address}/library")
        settle(library)
        study.goto(f"{address}/number_sense?network=alexnet-untrained&permutations=10000")
        expect(finding(study)).to_contain_text("are selective")
        button(library, "Clear the cache").click()
        expect(library.get_by_role("dialog")).to_contain_text("The running job will repeat")
        button(library, "Clear it").click()
        expect(library.get_by_role("dialog")).to_be_hidden()

        expect(button(study, "Save the study")).to_be_visible()
        monkeypatch.setenv("NUMSENSE_CACHE", str(cache.with_name("undisturbed")))
        table = run_study(Study(network="alexnet-untrained", permutations=9)).table
        expect(finding(study)).to_contain_text(f"({table['selective'].iloc[-1]:,})")

        library.reload()
        library.get_by_role("spinbutton", name="Limit").fill("99999999999")
        library.keyboard.press("Enter")
        expect(library.get_by_text("GB of 10 GB")).to_be_visible()
        for tab in (study, library):
            settle(tab)
            assert not tab.get_by_test_id("stAlertContentError").count()


def test_a_job_that_was_cancelled_before_a_reload_starts_when_asked_for(page):
    with serving() as (address, _), holding_jobs():
        page.goto(f"{address}/controls?network=vgg16-untrained&check=Stability")
        button(page, "Compute it").click()
        button(page, "Cancel").click()
        expect(page.get_by_text("Cancelled")).to_be_visible()
        page.reload()
        button(page, "Compute it").click()
        expect(page.get_by_text("Waiting for another job")).to_be_visible()


def test_a_download_outlasts_a_change_of_stimuli_and_leaves_nothing_if_dropped(page, tmp_path):
    blobs = tmp_path / "hub" / "models--timm--vgg16.tv_in1k" / "blobs"
    blobs.mkdir(parents=True)
    (theirs := blobs / "another-program.incomplete").write_text("theirs")
    hub = {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_DISABLE_XET": "1"}
    with slow_hub() as (site, downloads), serving(HF_ENDPOINT=site, **hub) as (address, server):
        page.goto(f"{address}/number_sense?permutations=99")
        expect(page.get_by_text("Downloading weights")).to_be_visible()
        downloading = workers(server)
        look(page, "Triangle").click()
        expect(page).to_have_url(re.compile("shape=triangle"))
        settle(page)
        expect(page.get_by_text("Downloading weights")).to_be_visible()
        assert (workers(server), len(downloads)) == (downloading, 1)
        assert len(list(blobs.iterdir())) == 2

        choose(page, "Network", "AlexNet, untrained")
        expect(finding(page)).to_contain_text("are selective")
        assert list(blobs.iterdir()) == [theirs]


def test_a_classroom_at_every_address_lets_students_in(page):
    with serving("--classroom", "0.0.0.0") as (address, _):
        page.goto(f"{address}/stimuli")
        expect(finding(page)).to_be_visible()
