import numpy as np
import pytest

from numsense_core.text import counted, p_value, percent, plain


@pytest.mark.parametrize(
    ("p", "text"),
    [
        (0, "0"),
        (2.4e-16, "2e-16"),
        (3.1e-5, ".00003"),
        (1 / 3001, ".0003"),
        (0.05, ".050"),
        (1, "1"),
    ],
)
def test_no_p_is_rounded_to_nothing(p, text):
    assert p_value(np.float64(p)) == text


def test_counts_and_shares_read_as_prose():
    assert [counted(n, "unit") for n in np.array([1, 1414])] == ["1 unit", "1,414 units"]
    assert [percent(share) for share in (0.0141, 1 / 3_211_264)] == ["1.41%", "0.000031%"]


def test_an_ordinary_sentence_is_copied_without_invisible_characters():
    sentence = "Selective: 1.41% of units (1,414) pass."
    assert plain(sentence).replace("\\", "") == sentence
