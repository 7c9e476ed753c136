"""The GPU path: on a stand-in always, and on a real GPU if there is one."""

import os
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

import numsense_core as ns
from numsense_core.errors import InputError, Notice
from numsense_core.networks import device, passes
from numsense_core.networks.families.modules import register_network
from numsense_core.recording.resident import ResidentRecording
from numsense_core.runtime.store import temporary_cache
from numsense_core.studies import showing
from tests.stand_in_gpu import stand_in_gpu

REAL = [name for name in device._present() if name != "cpu"]
NO_GPU = pytest.mark.skipif(not REAL, reason="There is no GPU.")


@pytest.fixture(params=["stand-in", pytest.param("real", marks=NO_GPU)])
def gpu(request, monkeypatch):
    """Yields the stand-in, or None on a real GPU."""
    monkeypatch.setattr(device, "may_use_gpu", True)
    monkeypatch.delenv("NUMSENSE_DEVICE", raising=False)
    device._passes_trial.cache_clear()
    if standing_in := request.param == "stand-in":
        monkeypatch.setattr(device, "_present", lambda: ["meta", "cpu"])
        monkeypatch.setattr(showing, "has_room", lambda where, size: where.type == "meta")
    with stand_in_gpu() if standing_in else nullcontext() as found:
        yield found
    device._passes_trial.cache_clear()


only_stand_in = pytest.mark.parametrize("gpu", ["stand-in"], indirect=True)


def on_cpu(work):
    with pytest.MonkeyPatch.context() as patch, temporary_cache():
        patch.setenv("NUMSENSE_DEVICE", "cpu")
        return work()


def assert_alike(found, expected):
    """Rounding can move a unit across a threshold."""
    assert found.table["constant"].tolist() == expected.table["constant"].tolist()
    assert expected.table["selective"].any()
    np.testing.assert_allclose(found.table["selective"], expected.table["selective"], atol=2)
    for layer, test in found.tests.items():
        np.testing.assert_allclose(test.null, expected.tests[layer].null, atol=2)


def residual():
    class Residual(nn.Module):
        def __init__(self):
            super().__init__()
            self.stem, self.branch = nn.Conv2d(3, 6, 8, 8), nn.Conv2d(6, 6, 3, padding=1)

        def forward(self, x):
            x = self.stem(x).relu()
            return (x + self.branch(x)).relu()

    torch.manual_seed(0)
    return on_cpu(lambda: register_network(Residual()))


@pytest.mark.parametrize(
    "settings",
    [{}, {"stimuli": "lines"}, {"cues": "hull", "layers": "conv3"}, {"network": residual}],
    ids=["whole", "fractions", "unbalanced", "not a stack"],
)
def test_a_study_equals_the_cpu_s_with_the_same_constant_units(gpu, study, settings):
    study = study.replace(**{k: v() if callable(v) else v for k, v in settings.items()})
    assert study.load().device.type != "cpu"
    assert_alike(ns.run_study(study), on_cpu(lambda: ns.run_study(study)))


@pytest.mark.parametrize(
    "analyse",
    [
        lambda study: ns.conflict(study.only("conv3")),
        lambda study: ns.readout(study.only("conv3")),
        lambda study: ns.stability(study.only("conv3"), seeds=2),
        lambda study: ns.ablation(study.replace(stimuli="lines"), "conv2", draws=2),
    ],
    ids=["conflict", "readout", "stability", "ablation"],
)
def test_other_analyses_equal_the_cpu_s(gpu, study, analyse):
    expected = on_cpu(lambda: analyse(study).table)
    pd.testing.assert_frame_equal(analyse(study).table, expected, atol=0.03, rtol=0.03)


def test_responses_enter_the_cache_exactly(gpu, study):
    (recording,) = (held := study.record(["conv2"])).values()
    study.cache(held)
    units = np.arange(study.layer("conv2").units)
    assert showing.CachedResponses(study, "conv2").is_listed()
    assert (study.record(["conv2"])["conv2"].of_units(units) == recording.of_units(units)).all()


@only_stand_in
def test_images_go_in_batches_and_responses_stay_on_the_device(gpu, study):
    study.load()
    gpu.calls.clear()
    recordings = study.record(["conv1", "conv3"])
    assert all(isinstance(each, ResidentRecording) for each in recordings.values())
    assert gpu.calls["convolution"] == 3 * (3 + 4)  # Two trials, the baseline, and 125 by 32.
    assert gpu.bytes_home < 2 * 5 * sum(layer.units for layer in study.all_layers)


@only_stand_in
def test_responses_that_do_not_fit_are_held_on_the_host(gpu, study, monkeypatch):
    monkeypatch.setattr(showing, "has_room", lambda where, size: False)
    assert_alike(ns.run_study(study), on_cpu(lambda: ns.run_study(study)))


@only_stand_in
@pytest.mark.parametrize(
    "mix", [lambda x: x.cumsum(0), lambda x: x - x.mean()], ids=["order", "company"]
)
def test_a_module_that_mixes_a_batch_gets_one_image_at_a_time(gpu, mix):
    class Mixing(nn.Conv2d):
        def forward(self, x):
            return mix(super().forward(x)).relu()

    network = ns.Study(network=on_cpu(lambda: register_network(Mixing(3, 2, 32, 32)))).load()
    assert passes.steady_batch(network, network.architecture.layers) == 1


@only_stand_in
@pytest.mark.parametrize(
    ("failure", "said"),
    [
        (("convolution", RuntimeError("no kernel image\nmore")), r"trial \(no kernel image\), so"),
        (
            ("addmm_", torch.OutOfMemoryError("CUDA out of memory.")),
            "ran out of memory, so the CPU",
        ),
    ],
)
def test_a_failing_gpu_gives_way_and_says_so(gpu, study, failure, said):
    gpu.failure = failure
    with pytest.warns(Notice, match=said):
        found = ns.run_study(study)
    assert_alike(found, on_cpu(lambda: ns.run_study(study)))


@only_stand_in
def test_any_other_error_is_not_hidden(gpu, study):
    gpu.failure = "addmm_", RuntimeError("Something else")
    with pytest.raises(RuntimeError, match="Something else"):
        ns.run_study(study)


@only_stand_in
def test_a_process_that_may_not_use_the_gpu_never_touches_it(gpu, study, monkeypatch):
    monkeypatch.setattr(device, "may_use_gpu", False)
    ns.unit_responses(study, "conv3:0:7:7")
    assert not gpu.calls


def test_torch_s_switches_are_left_as_they_were(study, monkeypatch):
    def switches():
        cudnn = torch.backends.cudnn
        return cudnn.enabled, cudnn.conv.fp32_precision, torch.backends.cuda.matmul.fp32_precision

    before, during = switches(), []
    with device.full_precision(torch.device("cuda"), cudnn=False):
        assert switches() == (False, "ieee", "ieee")
    monkeypatch.setenv("NUMSENSE_DEVICE", "cpu")
    network = study.replace(network=residual()).load()
    image = network.as_batch(study.draw()[0][None])
    network.visit(image, network.architecture.layers, lambda *_: during.append(switches()))
    assert {*during, switches()} == {before}


def test_an_absent_device_is_refused(monkeypatch):
    monkeypatch.setitem(os.environ, "NUMSENSE_DEVICE", "abacus")
    with pytest.raises(InputError, match=r"Set it to .*cpu"):
        device.best_device()
