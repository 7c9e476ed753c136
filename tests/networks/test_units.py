import numpy as np
import pytest
import torch
from torch import nn

from numsense_core import InputError, SideBySide, Study
from numsense_core.networks import window
from numsense_core.networks.catalogue import find_model
from numsense_core.networks.loading import load
from numsense_core.networks.stack import build_features
from numsense_core.networks.synthesis import pixel_influence, preferred_image
from numsense_core.networks.unit import Unit

IMAGES = [
    SideBySide().draw()[124],
    np.random.default_rng(0).integers(256, size=(224, 224, 3), dtype=np.uint8),
]


def places(layer):
    last, middle = layer.shape[0] - 1, layer.shape[0] // 2
    return [(0, 0), (last, last), (0, last), (last, middle), (1, last - 1), (middle, middle)]


@pytest.mark.parametrize("name", ["vgg16-untrained", "alexnet-untrained"])
def test_a_unit_alone_answers_as_in_a_full_pass_at_borders_and_corners_too(name):
    network = load(find_model(name))
    layers = network.architecture.layers
    full = [network.responses(image, layers, relu=False) for image in IMAGES]
    for layer in layers[::3] + layers[1:2]:
        for unit in (Unit(layer, 5, *place) for place in places(layer)):
            found = window.unit_responses(network, unit, IMAGES, relu=False)
            np.testing.assert_allclose(found, [f[layer.name][unit.number] for f in full], atol=2e-4)


@pytest.mark.parametrize("name", ["vgg16", "alexnet"])
def test_receptive_fields_are_the_support_of_the_gradient(name):
    architecture = find_model(name).architecture
    network = find_model(name).network(build_features(architecture))
    for layer in architecture.layers:
        # The same geometry with one channel, and nothing that can block a gradient.
        signal = pixels = torch.ones(1, 1, 224, 224, dtype=torch.float64, requires_grad=True)
        for step in layer.steps:
            signal = nn.functional.avg_pool2d(signal, step.kernel, step.stride, step.padding)
        for row, column in places(layer):
            (gradient,) = torch.autograd.grad(signal[0, 0, row, column], pixels, retain_graph=True)
            support = [set(axis.tolist()) for axis in np.nonzero(gradient[0, 0].numpy())]
            assert support == list(map(set, network.receptive_field(Unit(layer, 0, row, column))))


def test_a_module_that_is_no_stack_gets_its_field_from_the_gradient():
    study = Study(
        network=nn.Sequential(
            nn.Conv2d(3, 8, 4, 2), nn.GELU(), nn.Conv2d(8, 2, 3, dilation=2), nn.GELU()
        )
    )
    network, unit = study.load(), Unit(study.layer("conv2"), 1, 10, 0)
    assert network.receptive_field(unit) == (range(20, 32), range(12))
    expected = network.responses(IMAGES[1], [unit.layer])["conv2"][unit.number]
    assert window.unit_responses(network, unit, IMAGES[1:]) == pytest.approx([expected], abs=1e-5)


def test_a_unit_that_starts_silent_still_gets_a_picture(study):
    network, layer, grey = study.load(), study.layer("conv3"), np.full((224, 224, 3), 128, np.uint8)
    silent = network.responses(grey, [layer])["conv3"].reshape(layer.shape)[7, 7] == 0
    unit = Unit(layer, int(np.flatnonzero(silent)[0]), 7, 7)
    field, image = network.receptive_field(unit), grey.copy()
    window.crop(image, field)[:] = preferred_image(network, unit)
    assert window.unit_responses(network, unit, [image])[0] > 0
    influence = pixel_influence(network, unit, IMAGES[1])
    assert np.count_nonzero(influence) == np.count_nonzero(window.crop(influence, field)) > 0


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("conv13:512:0:0", "channels 0 to 511, rows 0 to 13"),
        ("conv1:0:-1:0", "rows 0 to 223"),
        ("conv14:0:0:0", "conv1 to conv13"),
        ("conv1:3", "LAYER:CHANNEL:ROW:COLUMN"),
    ],
)
def test_a_bad_address_gets_the_valid_ranges(address, cause):
    with pytest.raises(InputError, match=cause):
        Unit.at(address, find_model("vgg16").architecture)


def test_a_transformer_s_tokens_lie_over_their_patches():
    network = load(find_model("vit-tiny-untrained"))
    layer, blank = network.architecture.layers[0], np.zeros((224, 224, 3), np.uint8)
    marked = blank.copy()
    marked[48:64, 144:160] = 255
    before, after = (network.responses(image, [layer])[layer.name] for image in (blank, marked))
    token = np.abs(after - before).reshape(layer.shape).sum((1, 2)).argmax()
    assert (layer.grid, layer.on_grid(token, 0), layer.on_grid(0, 0)[0]) == ((14, 14), (3, 9), -1)
