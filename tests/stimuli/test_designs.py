from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.distance import pdist

from numsense_core import Circles, InputError, Intermixed, Lines, Nasr, SideBySide, WholeNumbers
from numsense_core.stimuli.cues import cue_correlations
from numsense_core.stimuli.placement import GAP, Box, Disc, PackingError, place
from numsense_core.stimuli.shapes import SHAPES

EIGHT = np.ones((3, 3))


def items(image):
    """Anything that is not background, however faint."""
    inked = (image != image[0, 0]).any(axis=2)
    assert not (inked[[0, -1]].any() or inked[:, [0, -1]].any())
    return ndimage.label(inked, EIGHT)


@pytest.mark.parametrize("outline", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_whole_numbers_show_their_numerosity(shape, outline):
    stimuli = WholeNumbers(
        shape=shape, outline=outline, colour="navy", background="wheat", levels=3
    ).draw()
    assert [items(image)[1] for image in stimuli] == stimuli.labels["numerosity"].tolist()


@pytest.mark.parametrize("shape", SHAPES)
def test_measured_size_is_the_designed_size_in_every_shape(shape):
    table = WholeNumbers(shape=shape, levels=2).draw().measured
    np.testing.assert_allclose(table["item_area"] * table["total_area"], table["size"], rtol=0.03)
    assert (table["hull"] < np.sqrt(table["spacing"] * table["numerosity"])).all()


def test_a_circles_measurements_match_geometry():
    row = WholeNumbers().draw().measured.iloc[24]
    expected = np.pi * 144, 2 * np.pi * 12, np.pi * 144
    assert (row.total_area, row.perimeter, row.hull) == pytest.approx(expected, rel=0.06)


def test_the_default_design_is_the_papers_and_is_seeded():
    labels = WholeNumbers().labels()
    assert list(labels) == ["file", "numerosity", "size", "spacing"]
    assert len(labels.drop_duplicates(["numerosity", "size", "spacing"])) == len(labels) == 125
    np.testing.assert_allclose(np.diff(np.log(labels["size"].unique())), np.log(5) / 4, rtol=1e-5)
    again = WholeNumbers().scene_at(7, labels.iloc[7].to_dict()).groups[0].centres
    assert (again == WholeNumbers().draw().scenes[7].groups[0].centres).all()
    assert WholeNumbers().draw().fingerprint != WholeNumbers(seed=1).draw().fingerprint


@pytest.mark.parametrize("kind", [SideBySide, Intermixed])
@pytest.mark.parametrize(
    ("shape", "crossed"),
    [
        ("circle", False),
        ("triangle", False),
        ("circle", True),
        *((shape, True) for shape in list(SHAPES)[2:]),
    ],
)
def test_dot_fractions_show_their_numerator_and_denominator(kind, shape, crossed):
    stimuli = kind(
        shape=shape, crossed=crossed, numerator_colour="red", denominator_colour="blue"
    ).draw()
    for image, row in zip(stimuli, stimuli.labels.itertuples(), strict=True):
        top, bottom = (ndimage.label(image[..., channel], EIGHT)[1] for channel in (0, 2))
        assert (top, bottom, items(image)[1]) == (row.numerator, row.denominator, top + bottom)
        assert row.value == top / bottom


@pytest.mark.parametrize("kind", [Lines, Circles])
def test_lines_and_circles_show_their_value(kind):
    stimuli = kind().draw()
    for image, value in zip(stimuli, stimuli.labels["value"], strict=True):
        assert ndimage.label(image[..., 0], EIGHT)[1] == 2
        assert image[:, :112].sum() / image[:, 112:].sum() == pytest.approx(value, rel=0.02)


def test_the_papers_fractions_fix_the_size_ratio_so_ink_gives_the_value_away():
    table = SideBySide().draw().measured
    np.testing.assert_allclose(table["ink_ratio"], np.sqrt(table["value"]), rtol=0.02)
    cues = cue_correlations(table, "value").set_index("cue")["correlation"]
    assert cues["ink_ratio"] > 0.99
    assert np.isnan(cues["size_ratio"])
    assert table["denominator"].max() == 125


@pytest.mark.parametrize("design", [SideBySide(crossed=True), Intermixed(crossed=True)])
def test_crossed_designs_are_balanced_and_really_vary(design):
    table = design.draw().measured
    for name in (*design.roles.confounds, "denominator"):
        assert (pd.crosstab(table["value"], table[name]) == 5).all(axis=None)
    np.testing.assert_allclose(
        table["ink_ratio"] * table["item_area_ratio"], table["size_ratio"], rtol=0.03
    )


def test_erasing_the_denominator_changes_nothing_else():
    whole, erased = SideBySide().draw()[124], SideBySide(denominator_erased=True).draw()[124]
    assert items(erased)[1] == 125
    assert (whole[erased > 0] == erased[erased > 0]).all()


def test_nasrs_sets_hold_what_they_should_constant():
    stimuli = Nasr(repeats=2).draw()
    table = stimuli.measured
    assert (table["count"] == table["numerosity"]).all()
    equal = table[(table["set"] == "equal area") & (table["numerosity"] > 1)]
    np.testing.assert_allclose(equal["total_area"], 1200 * (224 / 227) ** 2, rtol=0.02)
    assert all(88 < pdist(stimuli.scenes[i].groups[0].centres).mean() < 99 for i in equal.index)


def test_values_may_be_typed_in_any_way():
    expected = (Fraction(1, 4), Fraction(1, 3), Fraction(1, 2))
    design = SideBySide(values="1 / 3; 0.25, 50 %  2/4")
    assert design.values == expected
    assert SideBySide(**design.options()) == design
    assert WholeNumbers(numerosities="10, 1 - 3,2").numerosities == (1, 2, 3, 10)


@pytest.mark.parametrize(
    ("kind", "settings", "cause"),
    [
        (WholeNumbers, {"sizes": "50,100"}, "not fit.*Lower the largest size"),
        (WholeNumbers, {"colour": "black"}, "same colour"),
        (WholeNumbers, {"colour": "blurple"}, "not a colour"),
        (WholeNumbers, {"numerosities": "3"}, "at least two"),
        (WholeNumbers, {"numerosities": "1-99999999"}, "at most 1000"),
        (WholeNumbers, {"repeats": 10**6}, "limit is 5,000"),
        (WholeNumbers, {"hsape": "x"}, "no setting called 'hsape'"),
        (SideBySide, {"values": "0.333,1"}, "whole numbers of dots"),
        (SideBySide, {"values": "1/0,1"}, "not a fraction"),
        (SideBySide, {"dot_scale": 2}, "do not fit.*smaller factors"),
        (Intermixed, {"numerator_colour": "white"}, "same colour"),
    ],
)
def test_impossible_designs_are_refused_with_the_cure(kind, settings, cause):
    with pytest.raises(InputError, match=cause):
        kind(**settings).draw()


def test_a_small_input_refuses_dots_that_it_cannot_resolve():
    assert WholeNumbers().draw(64)[0].shape == (64, 64, 3)
    with pytest.raises(InputError, match=r"At 64 px.*too small"):
        SideBySide().draw(64)


@given(st.lists(st.floats(1, 14), min_size=1, max_size=40), st.booleans(), st.integers(0, 99))
def test_placed_items_never_touch_or_leave_their_field(sizes, round_field, seed):
    extents, field = np.array(sizes), Disc(50, 50, 45) if round_field else Box(0, 0, 90, 60)
    try:
        centres = place(extents, field, np.random.default_rng(seed))
    except PackingError:
        assert np.pi * ((extents + GAP / 2) ** 2).sum() > 0.5 * field.area
        return
    first, second = np.triu_indices(len(extents), 1)
    assert (pdist(centres) >= extents[first] + extents[second] + GAP - 1e-9).all()
    assert (field.depth(centres) >= extents - 1e-6).all()
