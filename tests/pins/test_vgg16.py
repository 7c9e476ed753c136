import pytest

from numsense_core import run_study


@pytest.mark.usefixtures("trained_vgg16")
def test_trained_vgg16_has_1414_number_units_in_conv13():
    row = run_study(layers="conv13", permutations=99).table.iloc[0]
    assert (row.units, row.selective, row.p) == (100_352, 1414, 0.01)
