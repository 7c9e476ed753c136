"""The docs' examples, with a slim network of 13 layers in place of VGG16."""

import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import numsense_core as ns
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
    ns.simulated_trials(3).to_csv("trials.csv")
    np.save("brains.npy", np.random.default_rng(0).random((12, 10)))
    lines = "".join(examples("command-line.md", "bash")).splitlines()
    assert len(lines) > 20
    for line in lines:
        assert numsense(line) or "Wrote" in numsense.stderr, line


def test_a_lab_s_folder_becomes_a_figure(numsense):
    Path("lab").mkdir()
    stimuli = ns.WholeNumbers(numerosities=(6, 12, 18), levels=2, repeats=2).draw()
    for row, image in zip(stimuli.labels.itertuples(), stimuli, strict=True):
        size = "small" if row.size == stimuli.labels["size"].min() else "large"
        Image.fromarray(image).save(f"lab/{row.numerosity}_{size}_{row.Index:02}.png")
    measure, study = examples("own-stimuli.md", "bash")[0].splitlines()
    numsense(measure)
    assert len(list(Path("checked").iterdir())) == len(stimuli)
    assert "for numerosity, and under 0.05 for dot size" in numsense(study)
    assert ".pdf" in Path("paper/index.html").read_text("utf-8")


@pytest.mark.usefixtures("numsense")
def test_the_python_runs():
    names = {}
    exec("".join(examples("python.md", "python")), names)
    assert names["opened"].stimuli.shape == "triangle"
    assert names["trial"].is_done()
