import io
import shlex
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import HealthCheck, settings
from safetensors.torch import load_file

from numsense_core.cli import main
from numsense_core.counting import files
from numsense_core.counting.recipe import Recipe
from numsense_core.errors import WeightsError
from numsense_core.networks import catalogue
from numsense_core.networks.architecture import Architecture
from numsense_core.networks.families.modules import REGISTERED
from numsense_core.networks.families.stacks import Stack
from numsense_core.networks.layer import Step
from numsense_core.networks.weights import Untrained
from numsense_core.studies.study import Study

settings.register_profile(
    "quick",
    max_examples=25,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

POOL = Step(None, 2, 2)
TINY = Architecture.stack(224, (Step(4, 5, 4, 2), POOL, Step(6, 3, 1, 1), POOL, Step(8, 3, 1, 1)))


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Every test starts with an empty cache of its own."""
    monkeypatch.setenv("NUMSENSE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NUMSENSE_NETWORKS", "")
    monkeypatch.delenv("NUMSENSE_CLASSROOM", raising=False)
    return tmp_path / "cache"


@pytest.fixture(scope="session", autouse=True)
def tiny_network():
    """Networks called `tiny` and `tiny-twin`, for tests that stay in this process."""
    REGISTERED["tiny"] = Stack("Tiny", TINY, Untrained())
    REGISTERED["tiny-twin"] = Stack("Tiny, untrained", TINY, Untrained(1))


@pytest.fixture(scope="session")
def trained_vgg16():
    """Skips only if the weights are absent and the hub does not answer. Other errors fail."""
    model = catalogue.find_model("vgg16")
    if not model.weights.path.is_file():
        try:
            model.weights.size()
        except WeightsError as error:
            pytest.skip(f"VGG16's weights cannot be reached: {error}")
    return model


@pytest.fixture
def study():
    return Study(network="tiny", permutations=99)


@pytest.fixture(scope="session")
def quick_classifier(tmp_path_factory):
    """A briefly trained classifier's recipe, history and weights."""
    from numsense_core.counting.training import train
    from numsense_core.runtime.folders import borrowing_cache

    recipe = Recipe(images=600, epochs=3)
    with borrowing_cache(tmp_path_factory.mktemp("classifier")):
        train(recipe)
        saved = files.read(files.finished_path(recipe))
    return recipe, saved.history, {k: v.numpy() for k, v in load_file(saved.path).items()}


@pytest.fixture
def interrupted_training(quick_classifier):
    """That classifier's training, killed in the last of its three epochs."""
    from numsense_core.counting.training import train

    def kill(stage, done):
        if stage == "Training" and done > 0.8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(quick_classifier[0], kill)
    return quick_classifier


@pytest.fixture
def classifier(quick_classifier):
    """That classifier in this test's library. Other processes can use it as a small network."""
    files.write(files.finished_path(quick_classifier[0]), *quick_classifier)
    return quick_classifier[0]


class Shell:
    """Runs `numsense` in this process, where the tiny network is known."""

    def __init__(self, monkeypatch, capsys):
        self.monkeypatch, self.capsys = monkeypatch, capsys

    def __call__(self, line):
        """What it printed. It must succeed."""
        assert not (failure := self.exit_of(line)), f"{failure}\n{self.stderr}"
        return self.stdout

    def csv(self, line):
        return pd.read_csv(io.StringIO(self(f"{line} --csv")))

    def exit_of(self, line):
        words = shlex.split(line.removeprefix("numsense "), comments=True)
        self.monkeypatch.setattr(sys, "argv", ["numsense", *words])
        with pytest.raises(SystemExit) as stopped:
            main()
        self.stdout, self.stderr = self.capsys.readouterr()
        return stopped.value.code


@pytest.fixture
def numsense(monkeypatch, capsys, tmp_path):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return Shell(monkeypatch, capsys)


@pytest.fixture
def plain_responses():
    """Every layer's responses, (stimuli, units), by a plain batched pass through the modules."""

    def respond(study):
        stimuli, architecture = study.draw(), study.model.architecture
        images = torch.tensor(np.stack([stimuli[i] for i in range(len(stimuli))])) / 255
        signal = (images - torch.tensor(architecture.mean)) / torch.tensor(architecture.std)
        signal, found = signal.permute(0, 3, 1, 2), []
        for module in study.load().module:
            signal = module(signal)
            if isinstance(module, torch.nn.ReLU if study.relu else torch.nn.Conv2d):
                found.append(signal.permute(0, 2, 3, 1).flatten(1).numpy().copy())
        return dict(zip(architecture.names, found, strict=True))

    return respond


@pytest.fixture
def short_scorecard(monkeypatch):
    """It has three of its columns, and one of its reference models."""
    from numsense_core.analyses.scorecard import analysis

    for name in set(analysis.COLUMNS) - {"ratio", "shapes", "field-size"}:
        monkeypatch.delitem(analysis.COLUMNS, name)
    monkeypatch.setattr(analysis, "REFERENCES", ("blur",))
