"""Change any one field of any spec: either the keys change, or a fresh cache gives the same."""

from contextlib import suppress
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numsense_core import InputError, Study, WholeNumbers, import_stimuli
from numsense_core.analyses.registry import ANALYSES
from numsense_core.runtime import cache as entries
from numsense_core.runtime.store import store
from numsense_core.spec import Spec
from numsense_core.stimuli.catalogue import DESIGNS
from numsense_core.stimuli.presenting import write_folder
from tests.analyses.cases import small_case

#: For the fields whose other values cannot be guessed from their own.
OTHERS = {
    "network": "tiny-twin",
    "networks": "alexnet-untrained",
    "layers": "conv2,conv3",
    "silence": "conv1",
    "against": Study(network="tiny", stimuli=WholeNumbers(shape="square")),
    "baseline": "pixels",
    "shape": "square",
    "cues": "hull",
    "growing": "field",
    "factors": "1-6",
    "target": "spacing",
    "confounds": "size",
    "half": "first",
    "set": None,
    "conditions": "numerosity",
    "regions": "V1",
    "columns": "left_hull=",
    "answers": "right,left",
    "ratios": "1:2,2:3",
    **dict.fromkeys(["people", "images", "order"]),
}


def another(name, value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float | Fraction):
        return value + 1 if isinstance(value, int) else value * Fraction(3, 4) or 0.5
    if name in OTHERS:
        return OTHERS[name]
    return "#2080c0" if isinstance(value, str) else (*value[:-1], another(name, value[-1]))


def variants(spec):
    """Each valid spec that differs in one field, however deep, with that field's path."""
    for name, value in spec:
        nested = isinstance(value, Spec)
        for path, changed in variants(value) if nested else [("", another(name, value))]:
            with suppress(InputError):
                yield f"{name}.{path}", spec.replace(**{name: changed})


def table_from(analysis):
    """Without the arrays that this process remembers."""
    entries._small.cache_clear()
    entries._large.cache_clear()
    return analysis.compute().table


def keys(analysis):
    return {each.key for step in analysis.steps() for each in (step, *step.needs())}


@pytest.mark.parametrize("name", ANALYSES)
@pytest.mark.usefixtures("short_scorecard")
def test_an_analysis_never_gets_the_numbers_of_one_that_differs(name, tmp_path):
    stimuli = None
    if not ANALYSES[name].for_fractions and name not in (
        "stability",
        "illusion",
        "trials",
        "scorecard",
    ):
        # An imported set's seed changes no pixel, so only the steps' own fields can tell.
        write_folder(WholeNumbers(levels=2, repeats=4).draw(), tmp_path / "dots")
        stimuli = import_stimuli(tmp_path / "dots", "numerosity", "size,spacing")
    first, compared = small_case(name, stimuli), []
    for path, changed in variants(first):
        with suppress(InputError):
            changed.check()
            if keys(changed) & keys(first):
                store().clear()
                fresh = table_from(changed)
                store().clear()
                table_from(first)
                pd.testing.assert_frame_equal(table_from(changed), fresh, obj=path)
                compared.append(path)
    assert compared


@settings(max_examples=30)
@given(st.data())
def test_stimuli_that_differ_have_different_keys(data):
    design = data.draw(st.sampled_from(list(DESIGNS.values())))(repeats=2)
    _, changed = data.draw(st.sampled_from(list(variants(design))))
    with suppress(InputError):
        first, second = (Study(network="tiny", stimuli=each) for each in (design, changed))
        if first.fingerprint() == second.fingerprint():
            assert first.draw().labels.equals(second.draw().labels)
            assert all(map(np.array_equal, first.draw(), second.draw()))


def test_the_device_is_in_every_key(monkeypatch):
    automatic = keys(small_case("study"))
    monkeypatch.setenv("NUMSENSE_DEVICE", "cpu")
    assert not automatic & keys(small_case("study"))
