"""The real server and its real jobs. Untrained AlexNet is quick and needs no download."""

import re

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from numsense_core import Study, Thresholds, WholeNumbers, run_study
from numsense_core.counting import files
from numsense_core.counting.recipe import Recipe
from numsense_core.stimuli.presenting import as_zip
from tests.browser.driving import (
    button,
    download,
    finding,
    holding_jobs,
    is_idle,
    look,
    serving,
    settle,
    slider,
    workers,
)

SMALL = "network=alexnet-untrained&permutations=99"
AWKWARD_NAME = "*a* $b$ :red[c] :smile: ![d](e) www.example.org <i>"
STUDY = Study(network="alexnet-untrained", permutations=99)


def await_study(page):
    """Until the study's last null is in."""
    expect(button(page, "Save the study")).to_be_visible()
    settle(page)


def test_from_an_empty_cache_to_a_moved_slider(page):
    jobs_wait = holding_jobs()
    with serving() as (address, server):
        with jobs_wait:
            page.goto(f"{address}/number_sense?{SMALL}")
            expect(page.get_by_text("Waiting for another job")).to_be_visible()
            expect(page.get_by_role("link", name="Tour")).to_be_visible()
            (worker,) = workers(server)
            page.reload()
            expect(button(page, "Cancel")).to_be_visible()
        await_study(page)
        is_idle(page)

        expected = run_study(STUDY, Thresholds(target=0.075)).table
        with jobs_wait:
            slider(page, "R² for numerosity above").press("ArrowLeft")
            expect(finding(page)).to_contain_text(f"({expected['selective'].iloc[-1]:,})")
            expect(page).to_have_url(re.compile("threshold=0.075"))
            table = pd.read_csv(download(page, "CSV"))
            pd.testing.assert_frame_equal(table[expected.columns], expected)
            assert download(page, "SVG").read_text().startswith("<svg")

            page.get_by_role("link", name="Home").click()
            expect(page.locator("h1")).to_contain_text("Do neural networks")
            expect(finding(page)).to_contain_text(f"({expected['selective'].iloc[-1]:,})")
            is_idle(page)

        page.get_by_role("link", name="Open the study").click()
        button(page, "Pin this result").click()
        expect(button(page, "Clear pins")).to_be_visible()
        with jobs_wait:
            look(page, "Triangle").click()
            expect(page.get_by_text("Previous result, for Whole numbers")).to_be_visible()
        legend = page.locator(".role-legend-label")
        expect(legend.filter(has_text="Whole numbers")).to_have_count(2)
        settle(page)
        assert workers(server) == [worker]


def test_a_colour_and_a_format_take_one_click_each(page):
    def count(**settings):
        found = run_study(STUDY.replace(**settings)).table["selective"].iloc[-1]
        return re.compile(rf"\b{found:,}\b")

    with serving() as (address, _):
        page.goto(f"{address}/number_sense?{SMALL}")
        look(page, "Yellow").click()
        expect(page.get_by_text("Items: yellow")).to_be_visible()
        await_study(page)
        expect(finding(page)).to_contain_text(count(stimuli=WholeNumbers(colour="yellow")))

        page.goto(f"{address}/fraction_sense?{SMALL}")
        look(page, "Line lengths").click()
        expect(page).to_have_url(re.compile("formats=lines"))
        await_study(page)
        expect(finding(page)).to_contain_text(count(stimuli="lines"))


def test_offline_there_is_a_way_on_and_a_job_can_be_cancelled_or_killed(page, tmp_path):
    with serving(HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path / "hub")) as (address, server):
        page.goto(address)
        expect(page.get_by_text("could not be downloaded")).to_be_visible()
        button(page, "Use untrained weights").click()
        button(page, "Cancel").click()
        expect(page.get_by_text("Cancelled")).to_be_visible()

        button(page, "Try again").click()
        expect(page.get_by_text("Showing the network")).to_be_visible()
        workers(server)[0].kill()
        expect(page.get_by_text("process was stopped")).to_be_visible()

        button(page, "Try again").click()
        expect(page.get_by_text("Showing the network")).to_be_visible()
        (worker,) = workers(server)
        server.kill()
        assert gone(worker)


def gone(process):
    try:
        process.wait(5)
    except psutil.TimeoutExpired:
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_an_upload_is_studied_inspected_saved_and_opened_elsewhere(page, tmp_path):
    (upload := tmp_path / "dots.zip").write_bytes(as_zip(WholeNumbers(levels=3).draw()))
    with serving() as (address, _):
        page.goto(f"{address}/own_stimuli?{SMALL}")
        page.locator("input[type=file]").first.set_input_files(upload)
        expect(finding(page)).to_contain_text("numerosity away")
        page.get_by_label("Name").fill(AWKWARD_NAME)
        page.get_by_label("Name").press("Enter")
        button(page, "Keep this set").click()
        await_study(page)
        expect(page.get_by_text("under 0.05 for size and spacing")).to_be_visible()
        sentence = finding(page).inner_text()
        saved = download(page, "Save the study").rename(tmp_path / "dots.numsense")

        page.get_by_role("link", name="Inspect these units").click()
        expect(finding(page)).to_contain_text("Selective: numerosity explains")
        page.get_by_text("Find another").click()
        page.locator(".mark-rect.role-mark path").nth(3).click()
        expect(page).to_have_url(re.compile("unit=conv5"))
        expect(page.get_by_text("Images that drive it most")).to_be_visible()

    with serving(NUMSENSE_CACHE=str(tmp_path / "laptop")) as (address, _):
        page.goto(f"{address}/library")
        page.locator("input[type=file]").set_input_files(saved)
        link = page.get_by_role("link", name="Saved study")
        assert AWKWARD_NAME in link.inner_text().replace("\u2060", "")
        link.click()
        expect(finding(page)).to_have_text(sentence)
        is_idle(page)


@pytest.mark.usefixtures("classifier")
def test_a_classroom_plays_the_tour_and_cannot_upload_cancel_or_clear(page):
    with serving("--classroom", "localhost") as (address, _), holding_jobs():
        page.goto(f"{address}/library")
        expect(page.get_by_text("trained to count circles")).to_be_visible()
        expect(page.get_by_text("None is running")).to_be_visible()
        assert not page.locator("input[type=file]").count()
        assert not page.get_by_role("button", name=re.compile("Clear|Delete")).count()

        page.goto(f"{address}/tour")
        expect(page.get_by_role("progressbar")).to_be_visible()
        assert not button(page, "Cancel").count()
        button(page, "Start").click()
        for trial in (1, 2, 3):
            expect(page.get_by_text(f"{trial} of 20")).to_be_visible()
            expect(page.get_by_alt_text("Dots")).to_be_attached()
            page.wait_for_timeout(700)  # Until the dots have flashed.
            button(page, "Left").click()
        expect(page.locator(".role-legend-label").get_by_text("You")).to_be_visible()


def test_a_cell_of_a_confusion_matrix_opens_its_images(page, quick_classifier):
    recipe = Recipe(epochs=1)
    files.write(files.finished_path(recipe), recipe, *quick_classifier[1:])
    with serving() as (address, _):
        page.goto(f"{address}/playground?epochs=1")
        expect(page.get_by_text("Click any cell")).to_be_visible()
        settle(page)
        page.locator(".mark-text.role-mark text").first.click(force=True)
        expect(page.get_by_text(re.compile("images? of 1 seen as 1"))).to_be_visible()
