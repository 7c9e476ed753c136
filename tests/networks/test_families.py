"""Each family against its own library's forward pass, with rows, columns and channels in place."""

import numpy as np
import pytest
import timm
import torch
import torchvision
from safetensors.torch import save_file
from torch import nn

import numsense_core as ns
from numsense_core.errors import InputError
from numsense_core.networks import downloads, synthesis, window
from numsense_core.networks.catalogue import find_model
from numsense_core.networks.loading import load
from numsense_core.networks.silencing import Silencer
from numsense_core.networks.unit import Unit


def picture(side):
    """Unlike its own transpose or mirror image."""
    return np.random.default_rng(0).integers(256, size=(side, side, 3), dtype=np.uint8)


def as_input(image, mean, std):
    transform = torchvision.transforms
    return transform.Normalize(mean, std)(transform.ToTensor()(image))[None]


def assert_close(found, expected):
    expected = expected.flatten().numpy()
    np.testing.assert_allclose(found, expected, atol=1e-3 * np.abs(expected).max())


def channels_second(output):
    return output[0].permute(1, 2, 0)


def channels_last(output):
    return output[0]


#: The last default layer's shape, and a layer by its path with the way its library lays it out.
TIMM = {
    "vgg11-64px": ((4, 4, 512), "features", channels_second),
    "resnet18-64px": ((2, 2, 512), "layer4", channels_second),
    "densenet121-64px": ((2, 2, 1024), "features", channels_second),
    "efficientnet_b0-64px": ((2, 2, 1280), "bn2", channels_second),
    "convnext_atto-64px": ((2, 2, 1280), "stages.3", channels_second),
    "convnext_tiny-64px": ((2, 2, 3072), "stages.3.blocks.2.mlp.act", channels_last),
    "swin_tiny_patch4_window7_224": ((7, 7, 768), "layers.3", channels_last),
    "vit-tiny-64px": ((17, 1, 192), "norm", channels_last),
    "vit_small_patch14_reg4_dinov2-56px": ((21, 1, 384), "blocks.11", channels_last),
}


@pytest.fixture(scope="module", params=TIMM)
def family(request):
    return request.param, load(find_model(f"{request.param}-untrained"))


def test_responses_are_the_library_s_own(family, tmp_path):
    name, untrained = family
    (shape, path, lay_out), side = TIMM[name], untrained.architecture.side
    assert untrained.architecture.layers[-1].shape == shape
    theirs = find_model(name).build().eval().requires_grad_(False)
    theirs.load_state_dict(untrained.module.state_dict())
    outputs, about = [], theirs.pretrained_cfg
    theirs.get_submodule(path).register_forward_hook(lambda *seen: outputs.append(seen[2].clone()))
    scores = theirs(as_input(picture(side), about["mean"], about["std"]))

    layers = [untrained.architecture.layer(each) for each in (path, f"{path}/mean")]
    found = untrained.responses(picture(side), [*layers, last := untrained.architecture.every[-1]])
    expected = lay_out(outputs[0])
    assert_close(found[path], expected)
    positions = expected.reshape(-1, expected.shape[-1])[getattr(theirs, "num_prefix_tokens", 0) :]
    assert_close(found[f"{path}/mean"], positions.mean(0))
    assert_close(found[last.name], scores)


def test_no_block_of_an_untrained_twin_is_switched_off(family):
    name, network = family
    layers = network.architecture.layers
    if "convnext" in name:
        layers = [network.architecture.layer(f"stages.2.blocks.{n}") for n in range(3)]
    found = list(network.responses(picture(network.architecture.side), layers).values())
    assert len(found) >= 3
    for before, after in zip(found, found[1:], strict=False):  # noqa: RUF007
        assert after.std() > 0
        assert before.shape != after.shape or np.abs(after - before).mean() > 0.01 * after.std()


def test_equal_images_get_equal_responses_in_any_place_of_a_pass(family):
    network = family[1]
    image, layers, seen = picture(network.architecture.side), network.architecture.layers[:2], {}

    def keep(numbers, layer, maps):
        seen.update({(n, layer): row for n, row in zip(numbers, maps.dense(), strict=True)})

    images = [image, 0 * image, image, image[::-1], image]
    list(network.pass_for(image[None], layers, relu=True).over(images, keep))
    for layer in layers:
        assert seen[0, layer].equal(seen[2, layer]) and seen[0, layer].equal(seen[4, layer])
        assert_close(network.responses(image, [layer])[layer.name], seen[4, layer])


def test_the_inspector_follows_a_unit(family):
    network = family[1]
    layer, image = network.architecture.layers[1], picture(network.architecture.side)
    responses = network.responses(image, [layer])[layer.name]
    unit = Unit.numbered(layer, int(responses.argmax()))
    found = window.unit_responses(network, unit, [image, image[::-1]])
    assert found[0] == pytest.approx(responses.max(), rel=1e-3)
    rows, columns = network.receptive_field(unit)
    influence = synthesis.pixel_influence(network, unit, image)
    assert window.crop(influence, (rows, columns)).any()
    if not layer.sees_everything:
        centre = (
            network.architecture.side / layer.grid[0] * (np.array([unit.row, unit.column]) + 0.5)
        )
        assert int(centre[0]) in rows and int(centre[1]) in columns


def test_ablation_is_a_hook_that_zeroes_the_channel(family):
    name, network = family
    architecture, image = network.architecture, picture(network.architecture.side)
    layer, last = architecture.layers[-4], architecture.layers[-1]
    channels = np.arange(0, layer.shape[2], 2)
    units = (np.arange(0, layer.units, layer.shape[2])[:, None] + channels).ravel()
    showing = network.pass_for(image[None], [layer, last], relu=True)
    intact, silenced = Silencer(showing, layer, [units[:0], units])(image)
    assert_close(intact, torch.tensor(network.responses(image, [last])[last.name]))

    def zero(module, inputs, output):
        axis = -1 if output.shape[-1] == layer.shape[2] else 1
        return output.index_fill(axis, torch.tensor(channels), 0)

    with network.module.get_submodule(layer.path).register_forward_hook(zero):
        assert_close(silenced, torch.tensor(network.responses(image, [last])[last.name]))
    assert not np.allclose(silenced, intact), name


def test_levit_has_all_its_blocks():
    grids = [layer.grid for layer in find_model("levit_128s").architecture.layers]
    assert grids == 2 * [(14, 14)] + 4 * [(7, 7)] + 5 * [(4, 4)]


def test_timm_s_loader_fits_trained_weights_to_another_size(tmp_path, monkeypatch):
    name = "test_vit.r160_in1k"
    save_file(timm.create_model(name).state_dict(), path := tmp_path / "model.safetensors")
    monkeypatch.setattr(downloads, "hub_path", lambda repository, file: path)
    theirs = timm.create_model(
        name, True, pretrained_cfg_overlay={"file": path}, img_size=96
    ).eval()
    network, about = load(find_model(f"timm/{name}-96px")), theirs.pretrained_cfg
    token = network.architecture.layer("norm/class")
    expected = theirs.forward_features(as_input(picture(96), about["mean"], about["std"]))
    assert_close(network.responses(picture(96), [token])[token.name], expected[0, 0].detach())


@pytest.mark.parametrize(
    ("name", "model", "path"),
    [
        ("squeezenet1_1", "squeezenet1_1", "classifier"),
        ("torchvision/resnet18.IMAGENET1K_V1", "resnet18", "fc"),
    ],
)
def test_torchvision_s_networks_come_from_its_loader(name, model, path, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    theirs, found = torchvision.models.get_model(model).eval(), find_model(name)
    found.weights.path.parent.mkdir(parents=True)
    torch.save(theirs.state_dict(), found.weights.path)
    transform = torchvision.models.get_model_weights(model).DEFAULT.transforms(resize_size=224)
    expected = theirs(transform(torch.tensor(picture(224)).permute(2, 0, 1))[None]).detach()
    assert_close(
        load(found).responses(picture(224), [found.architecture.layer(path)])[path], expected
    )


@pytest.mark.parametrize("name", ["alexnet", "vgg16"])
def test_a_stack_lists_what_running_torchvision_s_network_finds(name):
    with torch.device("meta"):
        theirs = torchvision.models.get_model(name)
    shapes = {}
    for path, part in list(theirs.named_modules())[1:]:
        part.register_forward_hook(lambda _, __, out, path=path: shapes.update({path: out.shape}))
    theirs(torch.zeros(1, 3, 224, 224, device="meta"))
    architecture = find_model(name).architecture
    ours = {each.name: each.shape for each in architecture.every if each.name == each.module}
    assert list(ours) == list(shapes)
    for path, (_, channels, *sides) in shapes.items():
        assert ours[path] == (*(sides or (1, 1)), channels)
    assert (
        architecture.layer("fc7").path == {"alexnet": "classifier.5", "vgg16": "classifier.4"}[name]
    )


def test_trained_vgg16_s_dense_layers_are_timm_s(trained_vgg16):
    source = {"file": trained_vgg16.weights.path}
    theirs = timm.create_model("vgg16.tv_in1k", True, pretrained_cfg_overlay=source).eval()
    architecture, image = trained_vgg16.architecture, picture(224)
    with torch.no_grad():
        features = theirs.forward_features(as_input(image, architecture.mean, architecture.std))
        expected = theirs.forward_head(features, pre_logits=True)
    assert_close(load(trained_vgg16).responses(image, [architecture.layer("fc7")])["fc7"], expected)


class Digits(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1, self.fc1, self.fc2 = nn.Conv2d(1, 4, 8, 8), nn.Linear(256, 9), nn.Linear(9, 2)

    def forward(self, x):
        return self.fc2(torch.relu(self.fc1(torch.sigmoid(self.conv1(x)).flatten(1))))


def test_a_grey_sigmoid_network_is_read_after_its_activations():
    module, image = Digits().requires_grad_(False), picture(64)
    model = find_model(ns.register_network(module, side=64, mean=[0.1], std=[0.3]))
    names = ["module.conv1", "conv1", "fc1", "hidden1", "fc2"]
    assert [each.name for each in model.architecture.every] == names
    assert model.architecture.names == ("conv1",)
    found = load(model).responses(image, model.architecture.every)
    grey = torchvision.transforms.functional.rgb_to_grayscale(as_input(image, 0, 1))
    summed = module.conv1((grey - 0.1) / 0.3)
    np.testing.assert_allclose(found["module.conv1"], channels_second(summed).flatten(), atol=2e-3)
    np.testing.assert_allclose(
        found["conv1"], channels_second(summed.sigmoid()).flatten(), atol=2e-3
    )
    assert len(find_model(ns.register_network(module, side=64)).architecture.mean) == 1


def test_tokens_that_come_before_the_images_are_put_after_them():
    class TokensFirst(nn.Module):
        def __init__(self):
            super().__init__()
            self.patches, self.block = nn.Conv2d(3, 8, 8, 8), nn.TransformerEncoderLayer(8, 2, 16)

        def forward(self, x):
            return self.block(self.patches(x).flatten(2).permute(2, 0, 1))

    module = TokensFirst().eval().requires_grad_(False)
    network = load(find_model(ns.register_network(module, side=32, mean=[0] * 3, std=[1] * 3)))
    images = [picture(32), picture(32)[::-1].copy()]
    found = window.unit_responses(network, Unit.at("block1:3:5:0", network.architecture), images)
    assert_close(found, module(torch.cat([as_input(each, 0, 1) for each in images]))[5, :, 3])


@pytest.mark.filterwarnings("ignore")
def test_wrappers_come_off_and_torchscript_is_refused_with_a_cure():
    module = Digits()
    wrapped = (module, nn.DataParallel(module), torch.compile(module))
    assert len({ns.register_network(each, side=64) for each in wrapped}) == 1
    with pytest.raises(InputError, match=r"TorchScript .* state_dict"):
        ns.register_network(torch.jit.trace(module, torch.zeros(1, 1, 64, 64)), side=64)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("resnet-50", "Did you mean .*resnet50"),
        ("dinov2", "Did you mean facebook/dinov2-base"),
        ("torchvision/resnet51", "Did you mean torchvision/resnet50"),
        ("blur-128px", "224 px only"),
        ("vgg16-16px", "too small"),
        ("vgg16-99999px", "1,024 px"),
        ("vgg16-untrained@a.pt", "either untrained or from a file"),
    ],
)
def test_a_bad_name_gets_its_cause_and_cure(name, message):
    with pytest.raises(InputError, match=message):
        find_model(name)
