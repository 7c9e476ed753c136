"""Layers beyond the default ones, through whole studies."""

import numpy as np
import pytest

import numsense_core as ns
from numsense_core.errors import InputError
from numsense_core.networks.unit import Unit
from numsense_core.neurons.views import frame_of
from tests.reference import count_range

VIT = "test_vit-96px-untrained"


def test_the_list_has_short_names_and_paths(numsense):
    table = numsense.csv("layers vgg16").set_index("layer")
    assert table.index[table["default"]].tolist() == [f"conv{n}" for n in range(1, 14)]
    assert table.loc["conv13"].tolist() == [
        "features.29",
        "14 × 14 × 512",
        "map of activations",
        True,
    ]
    assert table.loc["fc7", "shape"] == "1 × 1 × 4096"
    assert "1 class token and 6 × 6 patches" in numsense(f"layers {VIT}")
    table = ns.layers("torchvision/resnet18-untrained").set_index("layer")
    assert table.loc["conv1", "module"] == "relu"
    assert table.loc["module.conv1", "module"] == "conv1"
    assert {"layer4", "avgpool", "layer1.0.relu_1"} <= set(table.index)


def test_layers_sort_by_depth_whatever_their_names(study):
    chosen = study.only("features.2", "conv3/mean", "CONV1", "module.features.0", "conv1")
    names = [each.name for each in chosen.chosen_layers]
    assert names == ["features.0", "conv1", "features.2", "conv3/mean"]
    assert len(study.only("all/mean", "all").chosen_layers) == 6


@pytest.mark.parametrize(
    ("name", "message"),
    [("featurs.2", "Did you mean features.2"), ("conv1/class", "has no /class")],
)
def test_a_bad_layer_gets_its_cause(study, name, message):
    with pytest.raises(InputError, match=message):
        ns.run_study(study.only(name))


def test_channel_means_are_units_like_any_other(study, plain_responses, tmp_path):
    means, labels = study.only("all/mean"), study.draw().labels
    table = ns.run_study(means, ns.Thresholds(target=0.1, confound=0.3)).table.set_index("layer")
    for layer, dense in zip(means.chosen_layers, plain_responses(study).values(), strict=True):
        expected = dense.reshape(125, -1, layer.units).mean(1, dtype=float)
        np.testing.assert_allclose(ns.responses(means, layer.name), expected, atol=1e-5)
        confounds = [labels["size"], labels["spacing"]]
        low, high = count_range(expected, labels["numerosity"], confounds, 0.1, 0.3)
        assert low <= table.loc[layer.name, "selective"] <= high
    assert table["selective"].any()
    np.testing.assert_allclose(
        ns.unit_responses(study, "conv3/mean:2:0:0"), expected[:, 2], atol=1e-5
    )

    ns.save_study(ns.run_study(means), tmp_path / "means.numsense")
    assert ns.run_study(ns.open_file(tmp_path / "means.numsense")).table.equals(
        ns.run_study(means).table
    )


@pytest.mark.parametrize(
    ("network", "layers"),
    [(VIT, "block2/mean,blocks.3,norm/class"), ("CLASSIFIER", "conv4,conv5/mean,avgpool,fc7")],
)
def test_every_analysis_takes_them(network, layers, classifier):
    study = ns.Study(
        network=network.replace("CLASSIFIER", classifier.name), layers=layers, permutations=19
    )
    names, loose = layers.split(","), ns.Thresholds(target=0.02, confound=0.3)
    assert ns.run_study(study).table["layer"].tolist() == names
    assert ns.conflict(study, loose).table["units"].any()
    assert ns.replication(study).table["layer"].tolist() == names
    assert (
        ns.compare_networks(study, study.network.removesuffix("-untrained") + "-untrained-1")
        .table["layer"]
        .tolist()
        == 2 * names
    )
    found = ns.ablation(
        study, names[1], thresholds=ns.Thresholds(target=0.1, confound=0.1), draws=1
    )
    assert found.units and 0.5 < found.intact <= 1


def test_a_transformer_s_unit_is_framed_by_its_patch():
    study = ns.Study(network=VIT)
    patch, token = (
        Unit.at(f"block1:0:{row}:0", study.model.architecture) for row in (1 + 6 + 4, 0)
    )
    assert frame_of(study, patch)[0] == (range(16, 32), range(64, 80))
    assert frame_of(study, token)[0] == (range(96), range(96))
