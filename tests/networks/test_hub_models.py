"""Hugging Face's models by their ids, from a local stand-in for the hub."""

import json

import numpy as np
import pytest
import torch
from huggingface_hub import constants

from numsense_core.errors import InputError, WeightsError
from numsense_core.networks.catalogue import find_model, usual_weights
from numsense_core.networks.families import hub_models
from numsense_core.networks.loading import load
from tests.local_hub import local_hub, publish

IMAGE = np.random.default_rng(0).integers(256, size=(96, 96, 3), dtype=np.uint8)


@pytest.fixture
def fetched(tmp_path, monkeypatch):
    """The repositories are the folders in ``tmp_path``."""
    with local_hub(tmp_path) as (address, names):
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        settings = {"ENDPOINT": address, "HUGGINGFACE_CO_URL_TEMPLATE": template}
        for name, value in (settings | {"HF_HUB_CACHE": str(tmp_path / "hub")}).items():
            monkeypatch.setattr(constants, name, value)
        yield names


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        ("ViT", (37, 1, 64)),
        ("Dinov2", (37, 1, 64)),
        ("Swin", (144, 1, 16)),
        ("ResNet", (12, 12, 16)),
        ("ConvNext", (12, 12, 64)),
    ],
)
def test_responses_are_those_of_transformers(kind, shape, fetched, tmp_path):
    theirs, processor = publish(tmp_path / "Lab" / kind, kind)
    weights = tmp_path / "Lab" / kind / "model.safetensors"
    assert (usual_weights(f"Lab/{kind}").size(), fetched) == (weights.stat().st_size, [])
    expected = theirs(**processor(IMAGE, return_tensors="pt"), output_hidden_states=True)
    for name in (f"Lab/{kind}", f"Lab/{kind}@{weights}"):
        network = load(find_model(name))
        last, scores = network.architecture.layers[-1], network.architecture.layer("classifier")
        found = network.responses(IMAGE, [last, scores])
        assert last.shape == shape
        np.testing.assert_allclose(found["classifier"], expected.logits[0], atol=1e-4)
        if kind != "ConvNext":
            state = expected.hidden_states[-1][0]
            state = state.permute(1, 2, 0) if state.ndim == 3 else state
            np.testing.assert_allclose(found[last.name], state.flatten(), atol=1e-3)


def test_another_size_and_the_untrained_twin_need_no_weights(fetched, tmp_path):
    for kind in ("ViT", "Dinov2"):
        publish(tmp_path / "lab" / kind, kind)
        network = load(find_model(f"lab/{kind}-64px-untrained"))
        first, second, _ = network.responses(IMAGE[:64, :64], network.architecture.layers).values()
        assert first.shape == (17 * 64,)
        assert np.abs(second - first).mean() > 0.1 * first.std()
    assert "model.safetensors" not in fetched


def test_weights_in_torch_s_format_serve_where_there_are_no_others(fetched, tmp_path):
    theirs, _ = publish(folder := tmp_path / "lab" / "old")
    (folder / "model.safetensors").unlink()
    torch.save(theirs.state_dict(), folder / "pytorch_model.bin")
    assert load(find_model("lab/old")).module.classifier.weight.equal(theirs.classifier.weight)


def test_of_a_model_for_images_and_text_the_half_that_sees_is_read(fetched, tmp_path):
    _, processor = publish(folder := tmp_path / "lab" / "clip")
    library = pytest.importorskip("transformers")
    tower = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = library.CLIPConfig(text_config=tower, vision_config=tower | {"image_size": 96})
    (theirs := library.CLIPModel(config).eval().requires_grad_(False)).save_pretrained(folder)
    expected = theirs.vision_model(**processor(IMAGE, return_tensors="pt")).last_hidden_state
    for name in ("lab/clip", f"lab/clip@{folder}/model.safetensors"):
        network = load(find_model(name))
        found = network.responses(IMAGE, network.architecture.layers)["block2"]
        np.testing.assert_allclose(found, expected.flatten(), atol=1e-4)


def test_a_fine_tuned_model_loads_and_a_deeper_one_is_refused(fetched, tmp_path):
    publish(tmp_path / "lab" / "base")
    tuned, _ = publish(tmp_path / "tuned", num_labels=7)
    publish(tmp_path / "deeper", num_hidden_layers=4)
    network = load(find_model(f"lab/base@{tmp_path}/tuned/model.safetensors"))
    assert all(map(torch.equal, network.module.vit.parameters(), tuned.vit.parameters()))
    with pytest.raises(WeightsError, match="has another head"):
        network.responses(IMAGE, [network.architecture.layer("classifier")])
    with pytest.raises(WeightsError, match=r"it has vit\..*\.3\."):
        load(find_model(f"lab/base@{tmp_path}/deeper/model.safetensors"))


def test_a_repository_s_code_is_never_fetched(fetched, tmp_path):
    publish(folder := tmp_path / "lab" / "custom")
    config = {"model_type": "novel", "auto_map": {"AutoConfig": "code.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "code.py").write_text("raise SystemExit")
    with pytest.raises(InputError, match="never runs code from a hub"):
        find_model("lab/custom")
    assert "code.py" not in fetched


def test_other_repositories_are_refused_with_their_cause(fetched, tmp_path):
    publish(folder := tmp_path / "lab" / "text")
    (folder / "preprocessor_config.json").unlink()
    with pytest.raises(InputError, match="Choose a vision model"):
        find_model("lab/text")
    with pytest.raises(InputError, match="Did you mean facebook/dinov2-small"):
        find_model("facebook/dinov2-smal")


def test_a_missing_library_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setattr(hub_models, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install transformers"):
        find_model("lab/absent")
