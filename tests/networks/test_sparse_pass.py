import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from numsense_core import Study
from numsense_core.networks.architecture import Architecture
from numsense_core.networks.families.stacks import Stack
from numsense_core.networks.layer import Step
from numsense_core.networks.loading import load
from numsense_core.networks.passes import Pass, sample_of
from numsense_core.networks.sparse_pass import SparsePass
from numsense_core.networks.weights import Untrained

convolutions = st.builds(
    Step, st.sampled_from([1, 5, 16, 21]), st.integers(1, 4), st.integers(1, 2), st.integers(0, 2)
)
pools = st.sampled_from([Step(None, 2, 2), Step(None, 3, 2, 1)])


@pytest.fixture(autouse=True)
def cpu(monkeypatch):
    monkeypatch.setenv("NUMSENSE_DEVICE", "cpu")


def patches(seed, count=7, side=48):
    """Two patches of noise each, on a background with a frame."""
    rng = np.random.default_rng(seed)
    images = np.tile(rng.integers(256, size=3, dtype=np.uint8), (count, side, side, 1))
    images[:, 1] = 200
    for image in images:
        for row, column in rng.integers(side - 4, size=(2, 2)):
            image[row : row + 5, column : column + 5] = rng.integers(256, size=(5, 5, 3))
    return images


def through(showing, images):
    found = {layer: np.empty((len(images), layer.units), "f4") for layer in showing.layers}

    def keep(numbers, layer, maps):
        found[layer][numbers] = maps.dense()

    assert list(showing.over(images, keep))[-1] == 1
    return found


@given(st.lists(convolutions | pools, max_size=2), convolutions, st.booleans(), st.integers(0, 99))
def test_any_stack_gives_its_module_s_responses(first, last, relu, seed):
    architecture = Architecture.stack(48, (*first, last))
    network, images = load(Stack("Any", architecture, Untrained(seed))), patches(seed)
    for part in network.module.modules():
        if isinstance(part, torch.nn.Conv2d):
            part.bias.copy_(torch.linspace(-1, 1, len(part.bias)))
    showing = network.pass_for(images, architecture.layers, relu=relu)
    assert isinstance(showing, SparsePass)
    expected = through(Pass(network, architecture.layers, relu, 1), images)
    for layer, found in through(showing, images).items():
        np.testing.assert_allclose(found, expected[layer], atol=3e-5)


def test_a_response_is_the_same_to_the_last_bit_in_any_company():
    study = Study(network="alexnet-untrained", stimuli="side-by-side")
    images = sample_of(study.draw())
    showing = study.load().pass_for(images, study.all_layers, relu=True)
    together = through(showing, images)
    for layer, alone in through(showing, images[3:4]).items():
        assert (alone[0] == together[layer][3]).all()


def test_photographs_go_through_the_module(study):
    noise = np.random.default_rng(0).integers(256, size=(2, 224, 224, 3), dtype=np.uint8)
    assert type(study.load().pass_for(noise, study.all_layers, relu=True)) is Pass
