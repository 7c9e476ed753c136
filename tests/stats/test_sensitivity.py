import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import f_classif

from numsense_core import InputError, sensitivity
from tests.reference import NUMBER, r_squared


def noise(units=500, seed=0):
    return np.random.default_rng(seed).normal(size=(125, units))


def test_agrees_with_scikit_learns_anova():
    f = f_classif(noise(), NUMBER)[0]
    np.testing.assert_allclose(sensitivity(noise(), NUMBER), 4 * f / (4 * f + 120), atol=1e-6)


def test_noise_averages_chance_and_a_planted_unit_scores_one():
    assert sensitivity(noise(20_000), NUMBER).mean() == pytest.approx(4 / 124, abs=5e-4)
    assert sensitivity((NUMBER == 3)[:, None], NUMBER) == pytest.approx(1)


@given(st.floats(-1e9, 1e9), st.sampled_from([1e-3, 1, 1e20]), st.integers(0, 99))
def test_offset_and_scale_change_nothing(offset, scale, seed):
    found = sensitivity(scale * noise(20, seed) + offset, NUMBER)
    np.testing.assert_allclose(found, r_squared(noise(20, seed), NUMBER), atol=1e-4)


@given(st.integers(0, 99), st.integers(2, 10))
def test_unbalanced_sparse_responses_stay_exact_and_in_range(seed, levels):
    rng = np.random.default_rng(seed)
    labels = rng.integers(levels, size=40)
    responses = (1000 + rng.normal(size=(40, 60)) * (rng.random((40, 60)) < 0.05)).astype("f4")
    found = sensitivity(responses, labels)
    assert ((found >= 0) & (found <= 1)).all()
    np.testing.assert_allclose(found, r_squared(responses, labels), atol=1e-5)


def test_constant_units_score_zero_and_leave_others_alone():
    found = sensitivity(np.hstack([np.full((125, 3), 0.1, "f4"), noise(5)]), NUMBER)
    np.testing.assert_allclose(found, [0, 0, 0, *sensitivity(noise(5), NUMBER)], atol=1e-7)
    assert not sensitivity(np.ones((125, 3)), NUMBER).any()


def test_continuous_labels_are_fitted_by_a_spline():
    labels = np.random.default_rng(0).uniform(size=125)
    assert sensitivity(noise(20_000), labels).mean() == pytest.approx(4 / 124, abs=5e-4)
    assert sensitivity(np.sin(3 * labels)[:, None], labels) > 0.99


@pytest.mark.parametrize(
    "convert",
    [
        lambda values: torch.tensor(values).bfloat16(),
        lambda values: torch.tensor(values).to_sparse(),
        lambda values: pd.DataFrame(values).convert_dtypes(),
        np.ma.masked_invalid,
    ],
)
def test_any_kind_of_array_gives_the_same(convert):
    whole = (8 * noise(9)).round()
    np.testing.assert_allclose(sensitivity(convert(whole), NUMBER), r_squared(whole, NUMBER), 1e-4)


def test_equal_numbers_are_one_level_however_written():
    labels = ["2/10", "1/5", 0.2, 0.1 + 0.2, "0.3", "3/10"]
    assert sensitivity([[1], [2], [3], [1], [2], [3]], labels) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("responses", "labels", "cause"),
    [
        ([[1], [np.nan], [2], [3]], [1, 1, 2, 2], "unit 0 to stimulus 1"),
        ([[1, 2, 3]], [1, 2, 3], "a row for each of the 3"),
        ([[1], [2]], [1, None], "Stimulus 1 has no label"),
        (np.ma.masked_greater([[1], [9]], 5), [1, 2], "stimulus 1 is masked"),
        ([[1], [2]], np.ma.masked_greater([1, 9], 5), "Stimulus 1 has no label"),
        ([[1], [2]], [1, np.inf], "infinite label"),
        (pd.DataFrame([1, None, 2, 3], dtype="Int64"), [1, 1, 2, 2], "unit 0 to stimulus 1"),
        ([[1], [2, 3]], [1, 2], "rectangular"),
        (np.eye(9), list("abcdefghi"), "explain most of any noise"),
        ([["a"], ["b"]], [1, 2], "must be numbers"),
    ],
)
def test_bad_input_names_its_cause(responses, labels, cause):
    with pytest.raises(InputError, match=cause):
        sensitivity(responses, labels)
