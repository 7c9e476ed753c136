"""Users' own code, which runs only when they name it."""

import sys
from pathlib import Path

import pytest
import torch

import numsense_core as ns
from numsense_core.networks.catalogue import find_model
from numsense_core.networks.families import factories

CODE = """
import numsense_core as ns
from torch import nn

def Make():
    return nn.Sequential(nn.Conv2d(3, 4, 8, 8), nn.ReLU(), nn.Flatten(), nn.Linear(4 * 28**2, 3))

def grey():
    module = nn.Sequential(nn.Conv2d(1, 4, 8, 8), nn.Tanh())
    return ns.register_network(module, side=96, mean=[0], std=[1])

def nothing():
    pass
"""


@pytest.fixture
def forget(numsense, monkeypatch):
    """The working folder has the module ``mine``. Calling it is like starting a new process."""
    Path("mine.py").write_text(CODE)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def start_afresh():
        monkeypatch.setenv("NUMSENSE_NETWORKS", "")
        sys.modules.pop("mine", None)
        factories._made.cache_clear()

    yield start_afresh
    start_afresh()


def test_commands_take_a_factory_its_twin_and_its_checkpoints(numsense, forget):
    first = numsense.csv("study whole --network mine:Make --permutations 19")
    forget()
    assert numsense.csv("study whole --network mine:Make --permutations 19").equals(first)
    assert "Showing" not in numsense.stderr
    torch.save(sys.modules["mine"].Make().state_dict(), "other.pt")
    forget()
    table = numsense.csv(
        "sweep --networks mine:Make-untrained,mine:Make@other.pt --permutations 19"
    )
    assert len({*table["null_high"], *first["null_high"]}) == 3
    assert "12 × 12 × 4" in numsense("layers mine:grey")
    assert "8 × 8 × 4" in numsense("layers mine:grey-64px")


def test_changed_code_is_another_network_even_with_the_same_checkpoint(numsense, forget):
    prints = []
    for code in (CODE, CODE.replace("ReLU()", "LeakyReLU()")):
        forget()
        Path("mine.py").write_text(code)
        Path("a.pt").touch()
        prints.append(find_model(ns.register_network("mine:Make@a.pt")).fingerprint())
    assert prints[0] != prints[1]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mien:Make", "No module named 'mien'"),
        ("mine:make", "no attribute"),
        ("mine:nothing", "NoneType"),
    ],
)
def test_a_failure_names_its_cause(numsense, forget, name, message):
    assert message in numsense.exit_of(f"study whole --network {name}")


def test_a_saved_file_imports_nothing(numsense, forget):
    printed = numsense("study whole --network mine:Make --permutations 19 --save a.numsense --csv")
    forget()
    assert numsense("open a.numsense --csv") == printed
    opened = ns.open_file("a.numsense")
    for analysis in (ns.replication, ns.ladder, ns.compare_networks):
        with pytest.raises(ns.NumsenseError):
            analysis(opened)
    assert "mine" not in sys.modules
