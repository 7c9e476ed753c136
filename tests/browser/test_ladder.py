"""The ladder fills in by itself, follows the sliders, and leads to its evidence."""

import re

from playwright.sync_api import expect

from numsense_core import Study, Thresholds, ladder
from tests.browser.driving import button, choose, holding_jobs, is_idle, serving, settle, slider

BLUR = Study(network="blur", permutations=99)


def test_from_an_empty_cache_to_the_pairs_that_a_blur_gets_wrong(page):
    with serving() as (address, _):
        page.goto(f"{address}/number_sense?network=blur&permutations=99")
        rungs = page.locator('[class*="st-key-rung-"]')
        expect(rungs.last).to_contain_text("not tested yet")
        expect(rungs).to_contain_text([": passes.", ": passes.", ": fails."])
        expect(page.get_by_text("Edge energy, which cannot count")).to_be_visible()

        expected = list(ladder(BLUR, Thresholds(target=0.075)).table["finding"])
        is_idle(page)
        with holding_jobs():
            slider(page, "R² for numerosity above").press("ArrowLeft")
            expect(rungs).to_contain_text(expected)
            is_idle(page)

        button(page, "Pin this result").click()
        expect(button(page, "Clear pins")).to_be_visible()
        settle(page)
        page.get_by_role("link", name="Inspect these units").click()
        expect(page).to_have_url(re.compile("/neuron.*pins="))
        page.go_back()
        page.get_by_role("link", name="See the test of simple cues").click()
        expect(page.get_by_alt_text(re.compile("on the right, more items"))).to_have_count(4)
        expect(page.get_by_role("heading", name="Fails")).to_be_visible()
        settle(page)
        choose(page, "Network", "Counter (reference)")
        expect(page.get_by_role("heading", name="Passes")).to_be_visible()
