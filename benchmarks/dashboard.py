"""Waits in a real browser, each the median of several. Run `numsense warm --basics` first."""

import statistics
import time
from collections.abc import Callable

from playwright.sync_api import Page

from benchmarks.common import report
from numsense_core import Study, run_study
from numsense_core.networks.unit import Unit
from numsense_core.neurons.browsing import ranked
from numsense_core.stimuli.catalogue import DESIGNS
from tests.browser.driving import FINDING, chromium, serving, settle, slider

#: In the page: from the key's release until everything that the selectors name has changed and
#: the frame that shows it has been painted.
STOPWATCH = """selectors => {
    const look = selector => [...document.querySelectorAll(selector)].map(e => e.innerHTML).join();
    const before = selectors.map(look);
    window.waited = new Promise(done => document.addEventListener("keydown", () => {
        const start = performance.now();
        const check = () => selectors.every((s, i) => look(s) && look(s) !== before[i])
            ? setTimeout(() => done((performance.now() - start) / 1000))
            : requestAnimationFrame(check);
        check();
    }, {once: true, capture: true}));
}"""
LINE = ".mark-line.role-mark"
THIRD_RUNG = ".st-key-rung-3"
DRAWN = '[data-test-script-state="notRunning"] :is(h4, h5)'
PAGES = [
    *(f"tour?step={step}" for step in range(1, 8)),
    *(f"stimuli?stimuli={name}&seed=7" for name in DESIGNS),
    *("controls", "controls?check=Cue+conflict", "population", "controls?check=Replication"),
    *("behaviour", "behaviour?behaviour=Comparison+task"),
    *("behaviour?behaviour=Perceived+number", "illusions", "people", "people?people=Brains"),
    *("counting", "counting?task=edges", "counting?task=compare"),
]


def wait_after(page: Page, act: Callable[[], None], *changing: str) -> float:
    settle(page)
    time.sleep(0.5)
    page.evaluate(STOPWATCH, changing)
    act()
    return page.evaluate("window.waited")


def moving(page: Page, name: str, *changing: str) -> float:
    keys = ["ArrowRight"] * 3 + ["ArrowLeft"] * 4
    return statistics.median(
        wait_after(page, lambda key=key: slider(page, name).press(key), *changing) for key in keys
    )


def opening(page: Page, url: str, selector: str) -> float:
    start = time.perf_counter()
    page.goto(url, wait_until="commit")
    page.wait_for_function("s => document.querySelector(s)", arg=selector)
    return time.perf_counter() - start


def reopening(page: Page) -> float:
    waits = []
    for _ in range(5):
        page.get_by_role("link", name="Home").click()
        page.locator(LINE).wait_for(state="detached")
        link = page.get_by_role("link", name="Open the study")
        waits.append(wait_after(page, lambda link=link: link.press("Enter"), LINE))
    return statistics.median(waits)


def inspecting(page: Page, layer: str) -> float:
    numbers = ranked(run_study(), layer).index[[3, 30, 300]]
    box, waits = page.get_by_label("Layer : channel"), []
    for number in numbers:
        box.fill(str(Unit.numbered(Study().layer(layer), number)))
        waits.append(wait_after(page, lambda: box.press("Enter"), LINE, ".stImage"))
    return statistics.median(waits)


def main() -> None:
    with chromium() as browser:
        page, start = browser.new_page(viewport={"width": 1366, "height": 900}), time.perf_counter()
        with serving() as (address, _):
            opening(page, address, "h1")
            report("First paint, from server start", time.perf_counter() - start, "s", most=3)
            page.locator(FINDING).wait_for()
            report("First finding, from server start", time.perf_counter() - start, "s")

            loads = [opening(page, f"{address}/number_sense", LINE) for _ in range(5)]
            report("Cached study, loading the whole page anew", statistics.median(loads), "s")
            report("Cached study, from another page", reopening(page), "s", most=1)
            wait = moving(page, "R² for numerosity", FINDING, THIRD_RUNG, LINE)
            report("Threshold change: whole numbers", wait, "s", most=0.3)
            opening(page, f"{address}/fraction_sense", LINE)
            report("Threshold change: fractions", moving(page, "R² for value", LINE), "s", most=0.3)

            opening(page, f"{address}/neuron?unit_view=Probe", ".stVegaLiteChart")
            report("Probe", moving(page, "Number of items", ".stImage"), "s", most=0.5)
            opening(page, f"{address}/neuron", LINE)
            for layer in Study().model.architecture.names:
                limit = 2.5 if layer in ("conv9", "conv10") else 1.5
                report(f"Another unit of {layer}", inspecting(page, layer), "s", most=limit)

            opening(page, f"{address}/playground", ".mark-rect")
            report("Playground change", moving(page, "Size", ".stImage"), "s", most=2)

            for name in PAGES:
                wait = opening(page, f"{address}/{name}", DRAWN)
                report(f"Loading {name}", wait, "s")


if __name__ == "__main__":
    main()
