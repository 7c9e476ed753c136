from dataclasses import replace

import pytest

from numsense_core.counting import recipe, trial
from numsense_core.networks import catalogue
from numsense_core.networks.families.modules import REGISTERED
from numsense_core.networks.families.stacks import Stack
from numsense_core.networks.weights import Untrained


@pytest.fixture
def stand_in():
    return catalogue.find_model("tiny").architecture


@pytest.fixture
def tiny_vgg16(monkeypatch, stand_in):
    """The names of VGG16 and its twin lead to tiny networks."""
    tiny = Stack("Tiny", stand_in, Untrained())
    twin = replace(tiny, title="Tiny, untrained", weights=Untrained(1))
    monkeypatch.setitem(REGISTERED, "vgg16", tiny)
    monkeypatch.setitem(REGISTERED, "vgg16-untrained", twin)


@pytest.fixture
def short_experiments(monkeypatch):
    """Classifiers train for one epoch, and no set has over 168 images."""
    build = trial.Test.__init__
    monkeypatch.setattr(recipe.Recipe, "epoch_count", 1)
    monkeypatch.setattr(recipe.Recipe, "training_set", lambda self: self._set(168, "training"))
    monkeypatch.setattr(
        trial.Test,
        "__init__",
        lambda self, size, **rest: build(self, size=min(size, 168), **rest),
    )
