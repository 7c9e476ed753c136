"""From a click on a new look to the painted chart: python -m benchmarks.restyling [CASE...]

Each case starts from a finished study, in a dashboard that is busy with that study's ladder.
"""

import sys

import psutil

from benchmarks.common import empty_cache, report
from benchmarks.plain_torch import bare_pass
from tests.browser.driving import button, chromium, look, serving, settle, workers

#: The page to start on, the picture to click, and the most bare passes for each of the STAGES.
CASES = {
    "pentagons": ("number_sense?seed=7", "Pentagon", (0.5, 0.75, 1.5)),
    "yellow": ("number_sense?seed=7&shape=pentagon", "Yellow", (0.5, 0.75, 1.5)),
    "lines": ("fraction_sense?seed=7&formats=circles", "Line lengths", (0.6, 1, 3)),
    "circles": ("fraction_sense?seed=8&formats=lines", "Circle areas", (0.6, 1, 3)),
    "side-by-side": ("fraction_sense?seed=8&formats=lines", "Side-by-side dots", (1.2, 1.5, 3)),
    "intermixed": ("fraction_sense?seed=8&formats=lines", "Intermixed dots", (1.2, 1.5, 3)),
}
STAGES = ("all 13 proportions", "a first p", "complete")

#: In the page: the seconds from a click until each thing has been painted.
STOPWATCH = """patience => {
    const all = selector => [...document.querySelectorAll(selector)];
    const says = (selector, words) => all(selector).some(e => e.textContent.includes(words));
    const pictures = () => all(".stImage img").filter(e => e.complete).map(e => e.src);
    const line = () => all(".mark-line.role-mark path").map(e => e.getAttribute("d")).join();
    const rung = () => all('[class*="st-key-rung-1"]').map(e => e.textContent).join();
    const before = {pictures: pictures(), line: line(), rung: rung()}, times = {};
    const isNew = () => !says(".stAlert", "Previous result") && rung() !== before.rung;
    const tests = {
        "stimuli": () => pictures().filter(src => !before.pictures.includes(src)).length >= 5,
        "all 13 proportions": () => line() !== before.line && line().split("L").length === 13,
        "a first p": () => isNew() && rung().includes("(p"),
        "complete": () => "a first p" in times && says(
            '[data-test-script-state="notRunning"] button', "Save the study"),
    };
    window.waited = new Promise(done => document.addEventListener("click", () => {
        const start = performance.now();
        const timer = setInterval(() => {
            for (const name in tests)
                if (!(name in times) && tests[name]())
                    times[name] = (performance.now() - start) / 1000;
            if (Object.keys(times).length === 4 || performance.now() - start > patience)
                clearInterval(timer), done(times);
        }, 40);
    }, {once: true, capture: true}));
}"""


def peak_gigabytes(process: psutil.Process) -> float:
    """Only Linux keeps a running process's peak."""
    with open(f"/proc/{process.pid}/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1e6


def main(names: list[str]) -> None:
    report("Bare forward pass", bare := bare_pass(), "s")
    with empty_cache(), serving() as (address, server), chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 900})
        page.set_default_timeout(12_000 * bare)
        for name in names:
            start, picture, limits = CASES[name]
            page.goto(f"{address}/{start}")
            button(page, "Save the study").wait_for()
            page.get_by_text("test images").wait_for()
            settle(page)
            page.evaluate(STOPWATCH, 6000 * bare)
            look(page, picture).click()
            times = page.evaluate("window.waited")
            report(f"{name}: the new stimuli", times["stimuli"], "s", most=0.3)
            for stage, most in zip(STAGES, limits, strict=True):
                report(f"{name}: {stage}", times[stage] / bare, "passes", most=most)
        if sys.platform == "linux":
            (worker,) = workers(server)
            report("The worker's peak memory", peak_gigabytes(worker), "GB", most=3)


if __name__ == "__main__":
    main(sys.argv[1:] or list(CASES))
