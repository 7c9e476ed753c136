"""What differs on Windows, as far as another system can show it."""

import os
import sys

import pytest

from numsense_core import Study
from numsense_core.spec import command_line
from numsense_core.stimuli.catalogue import split_design
from numsense_core.stimuli.drawn import _draw


def test_a_fingerprint_does_not_depend_on_the_system_s_line_ends(monkeypatch):
    usual = Study().draw().fingerprint
    monkeypatch.setattr(os, "linesep", "\r\n")
    assert _draw.__wrapped__(Study().stimuli, 224).fingerprint == usual


@pytest.mark.parametrize(
    ("value", "quoted"),
    [
        (r"C:\sets\dots", r"C:\sets\dots"),
        (r"C:\my sets\dots", r'"C:\my sets\dots"'),
        ("#ff0000", '"#ff0000"'),
        ("conv1,conv2", '"conv1,conv2"'),
        ("$(it's)", "'$(it''s)'"),
    ],
)
def test_a_printed_command_suits_windows(monkeypatch, value, quoted):
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line(["study"], {"it": value}) == f"numsense study --it {quoted}"


def test_other_stimuli_keep_a_windows_path_s_backslashes(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert split_design(r"C:\sets\dots --seed 2", {}) == (r"C:\sets\dots", {"seed": "2"})
    assert split_design(r'"C:\my sets" --colour #f00', {}) == (r"C:\my sets", {"colour": "#f00"})
