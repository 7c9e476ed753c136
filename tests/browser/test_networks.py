"""Finding a network, bringing one's own, and choosing its layers."""

import re

from playwright.sync_api import expect

from tests.browser.driving import button, choose, finding, go_to, is_idle, serving, settle
from tests.local_hub import local_hub, publish

CODE = """
from pathlib import Path
from torch import nn

Path(__name__ + ".imported").touch()

def make():
    return nn.Sequential(nn.Conv2d(3, 4, 16, 16), nn.ReLU())
"""


def test_a_network_is_found_and_its_size_shown_before_it_is_fetched(page, tmp_path):
    publish(tmp_path / "lab" / "small")
    with (
        local_hub(tmp_path) as (hub, fetched),
        serving(HF_ENDPOINT=hub, HF_HUB_CACHE=str(tmp_path / "hub")) as (address, _),
    ):
        page.goto(f"{address}/number_sense?network=blur&permutations=99")
        expect(finding(page)).to_contain_text("blur")
        button(page, "Find a network").click()
        expect(page.get_by_text("Not explained by simple cues: fails")).to_be_attached()
        is_idle(page)  # The ladder's arrival has left the search open.
        page.get_by_role("dialog").get_by_role("combobox").fill("lab/small")
        page.get_by_role("option", name="lab/small").click()
        expect(page.get_by_text("a download of 5 MB")).to_be_visible()
        assert not fetched
        button(page, "Download and use it").click()
        expect(finding(page)).to_contain_text("block3")
        page.get_by_text("Analysis settings").click()
        choose(page, "Units", "The class token")
        expect(finding(page)).to_contain_text("block3/class")
        go_to(page, "Number neurons?", "One neuron")
        expect(page.get_by_role("textbox")).to_have_value(re.compile(r"block3/class:\d+:0:0"))
        expect(page.get_by_text("Images that drive it most")).to_be_visible()
        settle(page)


def test_only_the_teacher_s_code_runs(page, tmp_path):
    for name in ("taught", "linked"):
        (tmp_path / f"{name}.py").write_text(CODE)
    with serving("--network", "taught:make", "--classroom", "localhost", cwd=tmp_path) as (
        address,
        _,
    ):
        page.goto(f"{address}/number_sense?network=taught:make&permutations=99")
        expect(finding(page)).to_contain_text("conv1")
        expect(page.get_by_role("button", name="Find a network")).to_have_count(0)
        for name in ("linked:make", "resnet50"):
            page.goto(f"{address}/number_sense?network={name}")
            expect(page.get_by_text("not on offer here")).to_be_visible()
        settle(page)
    assert [path.stem for path in tmp_path.glob("*.imported")] == ["taught"]
