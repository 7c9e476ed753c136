"""Users' own weights files."""

import argparse
import shutil
from pathlib import Path

import numpy as np
import pytest
import timm
import torch

import numsense_core as ns
from numsense_core.errors import WeightsError
from numsense_core.networks.catalogue import find_model
from numsense_core.networks.loading import load


def saved(path, name, **extras):
    torch.save(timm.create_model(name).state_dict() | extras, path)
    return path


def test_a_deeper_network_s_weights_are_refused_by_their_first_difference(tmp_path):
    path = saved(tmp_path / "deeper.pt", "resnet34")
    with pytest.raises(WeightsError, match=r"it has layer1\.2\.conv1\.weight, which this network"):
        load(find_model(f"resnet18@{path}"))


def test_a_further_head_beside_the_weights_changes_nothing(tmp_path):
    path = saved(tmp_path / "a.pt", "resnet18", **{"projector.weight": torch.ones(3), "epoch": 3})
    assert load(find_model(f"resnet18@{path}")).module.fc.weight.equal(
        torch.load(path)["fc.weight"]
    )


@pytest.mark.parametrize("kept", [0, 30, 5000, -30, "another network"])
def test_a_user_s_checkpoint_is_never_called_damaged_or_to_be_deleted(tmp_path, kept):
    path = saved(tmp_path / "a.pt", "test_resnet")
    if isinstance(kept, int):
        path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(WeightsError, match="left as it is") as refused:
        load(find_model(f"resnet18@{path}"))
    assert "delete" not in str(refused.value).replace(str(tmp_path), "").lower()


class Trap:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return shutil.copyfile, (__file__, self.path)


class Options(dict):
    pass


def prefixed(prefix, weights):
    return {prefix + name: value for name, value in weights.items()}


def without(word, weights):
    return {name: value for name, value in weights.items() if word not in name}


def doubled(weights):
    return {name: 2 * value for name, value in weights.items()}


OPTIONS = [argparse.Namespace(rate=0.1), Options(a=1), np.float64(0.5), np.arange(3), Path("a")]
AS_SAVED = {
    "parallel": lambda w: prefixed("module.", w),
    "compiled": lambda w: prefixed("_orig_mod.", w),
    "compiled in part": lambda w: {k.replace("layer1.", "layer1._orig_mod."): w[k] for k in w},
    "training": lambda w: {
        "epoch": 3,
        "model": w,
        "optimiser": {"state": {0: {"m": torch.ones(1)}}},
    },
    "lightning": lambda w: {"state_dict": prefixed("model.", w)},
    "with options": lambda w: {"state_dict": w, "args": OPTIONS},
    "with an average": lambda w: {"model_ema": prefixed("module.", doubled(w)), "model": w},
    "half": lambda w: {k: v.half() for k, v in w.items()},
    "ten classes": lambda w: w | {"fc.weight": torch.ones(10, 96), "fc.bias": torch.ones(10)},
    "a deeper head": lambda w: without("fc.", w) | {"fc.0.weight": torch.ones(4, 96)},
    "no head": lambda w: without("fc.", w),
    "no batch counts": lambda w: without("num_batches", w),
}


@pytest.fixture(scope="module")
def weights():
    """Half precision holds them exactly."""
    drawn = timm.create_model("test_resnet").state_dict()
    return {name: value.half().to(value.dtype) for name, value in drawn.items()}


@pytest.mark.parametrize("kind", AS_SAVED)
def test_checkpoints_load_as_scripts_save_them(kind, weights, tmp_path):
    torch.save(AS_SAVED[kind](weights), tmp_path / "a.ckpt")
    loaded = load(find_model(f"test_resnet@{tmp_path / 'a.ckpt'}")).module.state_dict()
    for name, expected in without("fc.", weights).items():
        assert loaded[name].equal(expected), name


def test_a_layer_without_its_weights_is_refused_and_never_random(weights, tmp_path):
    torch.save(AS_SAVED["ten classes"](weights), tmp_path / "a.pt")
    study = ns.Study(network=f"test_resnet@{tmp_path / 'a.pt'}")
    assert np.asarray(ns.responses(study, "global_pool")).shape == (125, 96)
    with pytest.raises(
        WeightsError, match=r"fc cannot be read.* fc\.weight has the shape \(10, 96\)"
    ):
        ns.responses(study, "fc")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda w: without("layer2.0.bn1.running_var", w), r"lacks layer2\.0\.bn1\.running_var"),
        (lambda w: w | {"bn1.bias": torch.ones(3)}, r"bn1\.bias has the shape \(3,\)"),
        (lambda w: w | {"reg_token": torch.ones(3)}, "it has reg_token"),
        (lambda w: timm.create_model("test_vit").state_dict(), "lacks conv1"),
        (lambda w: timm.create_model("test_resnet"), r"Save model\.state_dict"),
        (lambda w: {"student": w, "teacher": doubled(w)}, "student and teacher.* #student"),
    ],
)
def test_other_weights_are_refused_by_their_first_difference(change, message, weights, tmp_path):
    torch.save(change(weights), tmp_path / "a.pt")
    with pytest.raises(WeightsError, match=message):
        load(find_model(f"test_resnet@{tmp_path / 'a.pt'}"))


def test_one_of_several_networks_can_be_named(weights, tmp_path):
    torch.save({"student": weights, "teacher": doubled(weights)}, tmp_path / "a.pt")
    student, teacher = (
        find_model(f"test_resnet@{tmp_path}/a.pt#{k}") for k in ("student", "teacher")
    )
    assert load(teacher).module.fc.weight.equal(2 * load(student).module.fc.weight)


def test_no_code_in_a_checkpoint_is_run(weights, tmp_path):
    torch.save({"model": weights, "options": Trap(tmp_path / "sprung")}, tmp_path / "a.pt")
    assert load(find_model(f"test_resnet@{tmp_path / 'a.pt'}")).module.fc.bias.equal(
        weights["fc.bias"]
    )
    assert not (tmp_path / "sprung").exists()
