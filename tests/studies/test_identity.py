"""One network's or setting's result is never given for another's."""

import os

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from numsense_core import (
    InputError,
    Nasr,
    SideBySide,
    Study,
    Sweep,
    Thresholds,
    WholeNumbers,
    open_file,
    permutation_test,
    readout,
    register_network,
    replication,
    run_study,
    save_study,
    unit_responses,
)
from numsense_core.networks.catalogue import find_model
from numsense_core.stimuli import shapes


def small(seed=0):
    torch.manual_seed(seed)
    return nn.Sequential(nn.Conv2d(3, 16, 64, 16), nn.ReLU())


@pytest.mark.parametrize(
    "changes", [{"stimuli": WholeNumbers(shape="triangle")}, {"relu": False}, {"network": small()}]
)
def test_a_saved_study_s_numbers_do_not_follow_a_changed_setting(study, tmp_path, changes):
    save_study(run_study(study), tmp_path / "a.numsense")
    opened = open_file(tmp_path / "a.numsense")
    pd.testing.assert_frame_equal(
        run_study(opened, **changes).table, run_study(study, **changes).table
    )
    assert run_study(opened, layers="conv2", relu=True).study.saved


class Shifted(nn.Module):
    """Its output is long, so its text shows only the ends, which no edit here changes."""

    shift = 0.0

    def __init__(self):
        super().__init__()
        self.body, self.limit = small(), 10**9

    def forward(self, x):
        hidden = self.body(x + self.shift).clamp(max=self.limit)
        return nn.functional.pad(hidden.flatten(), (9, 9))


def test_any_edit_to_a_module_gives_it_another_name(monkeypatch):
    module = Shifted()
    names = [register_network(module)]
    assert register_network(Shifted()) == names[0]
    module.body[0].register_forward_hook(lambda _, __, output: output * 2)
    names.append(register_network(module))
    module.limit = 10**8
    names.append(register_network(module))
    monkeypatch.setattr(Shifted, "shift", 0.1)
    names.append(register_network(module))
    assert len(set(names)) == 4


def test_a_weights_file_of_the_same_size_and_time_is_read_again(tmp_path):
    prints = set()
    for value in (0.0, 1.0):
        save_file({"w": torch.full((9,), value)}, tmp_path / "w.safetensors")
        os.utime(tmp_path / "w.safetensors", (0, 0))
        prints.add(find_model(f"vgg16@{tmp_path / 'w.safetensors'}").weights.fingerprint())
    assert len(prints) == 2


def test_untrained_networks_with_the_same_layers_have_their_own_results():
    first, second = (Study(network=f"{name}-untrained") for name in ("resnet50", "resnet50_gn"))
    assert first.model.architecture.names == second.model.architecture.names
    assert first.fingerprint() != second.fingerprint()


def test_a_transfer_follows_the_other_study_s_network_and_relu():
    study = Study(network=small())
    fresh = study.restyled(seed=1)
    others = fresh, fresh.replace(relu=False), fresh.replace(network=small(1))
    assert len({readout(study, other).table["transfer"].iloc[-1] for other in others}) == 3
    for analysis in (readout, replication):
        with pytest.raises(InputError, match="cannot be matched"):
            analysis(study, fresh.replace(network="tiny"))


def test_a_new_shape_changes_no_mixed_set(monkeypatch):
    def scene():
        row = {"numerosity": 30, "set": "shapes"}
        return Nasr().scene_at(0, row).groups[0].centres

    before = scene()
    monkeypatch.setitem(shapes.SHAPES, "hexagon", lambda rng: shapes.regular(6, rng))
    assert (scene() == before).all()


def test_editing_what_was_returned_changes_no_later_result(study):
    def everything():
        results = run_study(study)
        arrays = [results.tests["conv3"].null, unit_responses(study, "conv1:0:20:20")]
        return arrays, [study.draw().labels, study.draw().measured, results.units("conv3")]

    arrays, tables = everything()
    expected = [each.copy() for each in (*arrays, *tables)]
    for array in arrays:
        array[:] = 7
    for table in tables:
        table.iloc[:, 1] = 7
    arrays, tables = everything()
    for found, before in zip((*arrays, *tables), expected, strict=True):
        np.testing.assert_array_equal(found, before)


def test_a_fraction_study_has_its_ratio_test_whatever_was_cached(numsense):
    numsense("study lines --network tiny --permutations 19")
    printed = numsense("study lines --network tiny --permutations 19 --layers conv1")
    assert "The ratio test finds" in printed


def test_a_transformer_s_methods_claim_no_activation_function():
    assert "activation" not in Study(network="vit-tiny-untrained").description


def test_sweeps_that_differ_have_different_labels():
    sweeps = Sweep(), Sweep(seeds="1"), Sweep(thresholds=Thresholds(target=0.2))
    assert len({sweep.label for sweep in sweeps}) == 3


def test_the_public_test_can_shuffle_as_a_fraction_study_does(study, plain_responses):
    study = study.on(SideBySide())
    found, labels = run_study(study).tests["conv3"], study.draw().labels
    responses, within = plain_responses(study)["conv3"], labels[["denominator"]]
    expected = permutation_test(responses, labels["value"], {}, within=within, permutations=99)
    assert (found.observed, found.null.tolist()) == (expected.observed, expected.null.tolist())
