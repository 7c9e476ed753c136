"""What people do between results: change page, press twice, go back, reload."""

import re
import time

import pytest
from playwright.sync_api import expect

from numsense_core import Study, Thresholds, run_study
from tests.browser.driving import (
    button,
    choose,
    finding,
    go_to,
    holding_jobs,
    serving,
    settle,
    slider,
)

STUDY = Study(network="alexnet-untrained", permutations=99)


def test_the_sidebar_shows_the_settings_of_the_results_after_every_move(page):
    counts = {
        limit: run_study(STUDY, Thresholds(target=limit)).table["selective"].iloc[-1]
        for limit in (0.15, 0.2)
    }

    def shows(limit):
        settle(page)
        expect(page.get_by_role("combobox", name="Network")).to_have_value("AlexNet, untrained")
        sliders = page.locator(".st-key-thresholds").get_by_test_id("stSliderThumbValue")
        expect(sliders).to_have_text([str(limit), "0.05"])
        expect(page.get_by_text(re.compile(rf"\b{counts[limit]:,}\b")).first).to_be_visible()

    with serving() as (address, _):
        page.goto(f"{address}/number_sense?network=alexnet-untrained&permutations=99&threshold=0.2")
        shows(0.2)
        page.get_by_role("link", name="Inspect these units").click()
        expect(finding(page)).to_contain_text("Selective:")
        shows(0.2)
        for title in ("Number sense", "One neuron", "Number sense"):
            go_to(page, "Number neurons?", title)
            shows(0.2)

        slider(page, "R² for numerosity above").press("ArrowLeft")
        shows(0.15)
        expect(slider(page, "R² for numerosity above")).to_be_focused()
        go_to(page, "Number neurons?", "One neuron")
        shows(0.15)
        page.go_back()
        expect(finding(page)).to_contain_text("are selective for numerosity")
        shows(0.15)
        page.reload()
        shows(0.15)

        button(page, "Default").click()
        expect(page.get_by_text("R² above 0.1 for numerosity")).to_be_visible()
        expect(page.get_by_test_id("stSliderThumbValue").last).to_have_text("0.05")
        expect(page.locator(".st-key-thresholds")).not_to_contain_text("0.15")
        choose(page, "Network", "ResNet-18, untrained")
        expect(page).to_have_url(re.compile("network=resnet18-untrained"))


def test_back_undoes_each_move_once_however_slow_the_connection(page):
    def delay_each_message(browser_side):
        server_side = browser_side.connect_to_server()
        server_side.on_message(lambda sent: (time.sleep(0.02), browser_side.send(sent)))

    page.route_web_socket("**/stream", delay_each_message)
    with serving() as (address, _):
        page.goto(f"{address}/stimuli")
        choose(page, "Network", "AlexNet, untrained")
        expect(page).to_have_url(f"{address}/stimuli?network=alexnet-untrained")
        entries = page.evaluate("history.length")
        go_to(page, "Your work", "Library")
        expect(page).to_have_url(f"{address}/library?network=alexnet-untrained")
        assert page.evaluate("history.length") == entries + 1

        network = page.get_by_role("combobox", name="Network")
        page.go_back()
        expect(network).to_have_value("AlexNet, untrained")
        settle(page)
        page.go_back()
        expect(network).to_have_value("VGG16, trained")
        expect(page).to_have_url(f"{address}/stimuli")
        page.go_forward()
        expect(network).to_have_value("AlexNet, untrained")
        go_to(page, "Number neurons?", "Stimuli")
        page.wait_for_timeout(1000)
        expect(network).to_have_value("AlexNet, untrained")


@pytest.mark.parametrize("double", ["click", "key"])
def test_a_double_press_answers_one_trial_of_the_game(page, double):
    def press_twice(name):
        page.wait_for_timeout(700)  # Until the dots have flashed.
        if double == "click":
            button(page, name).dblclick(delay=60)
        else:
            page.keyboard.press("ArrowLeft")
            page.wait_for_timeout(120)
            page.keyboard.press("ArrowLeft")

    with serving() as (address, _), holding_jobs():
        page.goto(f"{address}/tour")
        button(page, "Start").click()
        for trial in range(1, 21 if double == "click" else 5):
            expect(page.get_by_text(f"{trial} of 20", exact=True)).to_be_visible()
            settle(page)
            press_twice("Left")
        page.wait_for_timeout(1000)
        settle(page)
        last = button(page, "Play again") if double == "click" else page.get_by_text("5 of 20")
        expect(last).to_be_visible()


def test_on_a_phone_the_tour_s_next_step_opens_at_its_top_and_keeps_the_focus(page):
    page.set_viewport_size({"width": 390, "height": 500})
    with serving() as (address, _), holding_jobs():
        page.goto(f"{address}/tour?step=2")
        expect(finding(page)).to_contain_text("times the ink")
        button(page, "Next: R²").press("Enter")
        expect(button(page, "Next: Number neurons")).to_be_focused()
        expect(page.locator("h1")).to_be_in_viewport()
