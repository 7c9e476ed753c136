"""Users' own weights files."""

import pytest
import timm
import torch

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
