"""The docs' examples, with a slim network of 13 layers in place of VGG16."""

import re

import pytest

from numsense_core.networks.architecture import Architecture
from numsense_core.networks.layer import Step
from numsense_core.runtime.folders import SITE

POOL = Step(None, 2, 2)
SLIM = Architecture.stack(224, (Step(6, 9, 8, 4), POOL, *[Step(12, 3, 1, 1)] * 12))

pytestmark = [
    pytest.mark.parametrize("stand_in", [SLIM], ids=["slim"]),
    pytest.mark.usefixtures("tiny_vgg16", "short_experiments", "short_scorecard"),
]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (SITE / "docs" / page).read_text("utf-8"), re.S)


def test_every_command_succeeds(numsense):
    lines = "".join(examples("command-line.md", "bash")).splitlines()
    assert len(lines) > 20
    for line in lines:
        assert numsense(line) or "Wrote" in numsense.stderr, line


@pytest.mark.usefixtures("numsense")
def test_the_python_runs():
    names = {}
    exec("".join(examples("python.md", "python")), names)
    assert names["opened"].stimuli.shape == "triangle"
    assert names["trial"].is_done()
