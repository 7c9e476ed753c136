from dataclasses import replace

import numpy as np
import pytest
import torch
import torchvision
from safetensors.torch import load_file, save_file
from torch import nn

from numsense_core import InputError, Study, WholeNumbers, register_network
from numsense_core.errors import WeightsError
from numsense_core.networks.catalogue import find_model
from numsense_core.networks.loading import load
from numsense_core.networks.network import normalise
from numsense_core.networks.passes import Pass
from numsense_core.networks.silencing import Silencer

IMAGE = WholeNumbers().draw()[124]


def flat(output):
    return output[0].permute(1, 2, 0).flatten().numpy()


def test_vgg16_has_the_papers_units():
    layers = find_model("vgg16").architecture.layers
    assert (len(layers), sum(layer.units for layer in layers)) == (13, 13_547_520)


def test_trained_vgg16_answers_as_torchvisions_does(trained_vgg16):
    model, network = trained_vgg16, load(trained_vgg16)
    theirs = torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs["D"]).requires_grad_(
        False
    )
    weights = load_file(model.weights.path)
    theirs.load_state_dict({name: weights[f"features.{name}"] for name in theirs.state_dict()})
    transform = torchvision.models.VGG16_Weights.IMAGENET1K_V1.transforms(resize_size=224)
    expected = theirs[:30](transform(torch.tensor(IMAGE).permute(2, 0, 1))[None])
    found = network.responses(IMAGE, model.architecture.layers[-1:])["conv13"]
    np.testing.assert_allclose(found, flat(expected), atol=1e-3)


def test_a_local_file_gives_torchvisions_alexnet(tmp_path):
    theirs = torchvision.models.alexnet(num_classes=2).features.requires_grad_(False)
    torch.save({f"features.{k}": v for k, v in theirs.state_dict().items()}, tmp_path / "a.pth")
    model = find_model(f"alexnet@{tmp_path / 'a.pth'}")
    expected = theirs[:12](normalise(torch.tensor(IMAGE[None]), model.architecture))
    np.testing.assert_allclose(
        load(model).responses(IMAGE, model.architecture.layers)["conv5"], flat(expected), atol=1e-5
    )
    with pytest.raises(WeightsError, match="not a state dict for this network"):
        load(find_model(f"vgg16@{tmp_path / 'a.pth'}"))


def test_one_changed_weight_changes_the_fingerprint(tmp_path):
    prints = []
    for number, value in enumerate((0.0, 1e-6)):
        save_file({"w": torch.full((9,), value)}, tmp_path / f"{number}.safetensors")
        (tmp_path / f"{number}.safetensors").replace(tmp_path / "w.safetensors")
        prints.append(find_model(f"vgg16@{tmp_path / 'w.safetensors'}").weights.fingerprint())
    assert prints[0] != prints[1]


def test_responses_before_an_in_place_relu_keep_their_negatives(study, plain_responses):
    before = study.replace(relu=False)
    found = before.load().responses(IMAGE, before.chosen_layers, relu=False)
    for name, expected in plain_responses(before).items():
        assert found[name].min() < 0
        np.testing.assert_allclose(found[name], expected[124], atol=1e-5)


def test_a_dot_in_each_corner_reaches_the_network(study):
    blank, layers = np.zeros_like(IMAGE), study.chosen_layers[:1]
    for corner in np.ndindex(2, 2):
        image = blank.copy()
        image[tuple(slice(-4, None) if end else slice(4) for end in corner)] = 255
        assert (
            study.load().responses(image, layers)["conv1"]
            != study.load().responses(blank, layers)["conv1"]
        ).any()


class Own(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.norm, self.drop = nn.Conv2d(3, 4, 8, 8), nn.BatchNorm2d(4), nn.Dropout()
        self.second, self.head = nn.Conv2d(4, 5, 3), nn.Linear(5, 2)

    def forward(self, x):
        x = self.drop(torch.relu(self.norm(self.first(x))))
        return self.head(nn.functional.relu(self.second(x), inplace=True).mean((2, 3))).relu()


def test_any_module_repeats_exactly_and_is_left_as_it_was():
    module = Own().train()
    study = Study(network=module)
    assert [layer.shape for layer in study.chosen_layers] == [(28, 28, 4), (26, 26, 5)]
    first, second = (study.load().responses(IMAGE, study.chosen_layers)["conv2"] for _ in range(2))
    assert (first == second).all()
    assert first.min() == 0 < first.max()
    assert module.training
    assert not module.norm.running_mean.any()
    with torch.no_grad():
        module.first.weight[0, 0, 0, 0] += 1e-4
    assert register_network(module) != study.network


@pytest.mark.parametrize(
    ("name", "layers", "last", "mean"),
    [("resnet18", 17, (7, 7, 512), 0.485), ("vit-tiny", 12, (197, 1, 192), 0.5)],
)
def test_timm_networks_get_their_layers_and_normalisation(name, layers, last, mean):
    model = find_model(f"{name}-untrained")
    architecture, network = model.architecture, load(model)
    assert (len(architecture.layers), architecture.layers[-1].shape, architecture.mean[0]) == (
        layers,
        last,
        mean,
    )
    found = network.responses(IMAGE, architecture.layers[-1:])[architecture.names[-1]]
    x = normalise(torch.tensor(IMAGE[None]), architecture)
    if name == "resnet18":
        expected = flat(network.module.forward_features(x))
    else:
        expected = network.module.forward_intermediates(
            x, 1, return_prefix_tokens=True, output_fmt="NLC", intermediates_only=True
        )
        expected = torch.cat(expected[0][::-1], 1).flatten().numpy()
    np.testing.assert_allclose(found, expected, atol=1e-3)
    showing = network.pass_for(IMAGE[None], architecture.layers[-3::2], relu=True)
    silenced = Silencer(showing, architecture.layers[-3], [np.arange(0), np.arange(999)])(IMAGE)
    np.testing.assert_allclose(silenced[0], found, atol=1e-2)
    assert not np.allclose(silenced[1], found, atol=1e-2)


def test_untrained_weights_are_he_normal_and_seeded():
    first, second = (
        load(find_model(name)).module[3] for name in ("alexnet-untrained", "alexnet-untrained-1")
    )
    assert first.weight.std() == pytest.approx(np.sqrt(2 / (64 * 25)), rel=0.01)
    assert not first.bias.any()
    assert not first.weight.equal(second.weight)


def test_an_unknown_network_is_refused():
    with pytest.raises(InputError, match="no network 'vgg61'"):
        find_model("vgg61")


def test_silenced_units_output_zero_and_leave_the_network_alone(study):
    network, (_, middle, last) = study.load(), study.chosen_layers
    before = network.responses(IMAGE, [middle, last])
    active = np.flatnonzero(before["conv2"])[:500]
    sparse = network.pass_for(IMAGE[None], [middle, last], relu=True)
    assert not Silencer(replace(sparse, layers=[middle]), middle, [active])(IMAGE)[0, active].any()

    zeroed = torch.tensor(before["conv2"]).index_fill(0, torch.tensor(active), 0)
    expected = network.module[5:](zeroed.view(1, *middle.shape).permute(0, 3, 1, 2))
    for showing in (sparse, Pass(network, [middle, last], True, 1)):
        intact, silenced = Silencer(showing, middle, [active[:0], active])(IMAGE)
        np.testing.assert_allclose(intact, before["conv3"], atol=1e-5)
        np.testing.assert_allclose(silenced, flat(expected), atol=1e-5)
        assert not np.allclose(silenced, intact)
    assert (network.responses(IMAGE, [last])["conv3"] == before["conv3"]).all()
