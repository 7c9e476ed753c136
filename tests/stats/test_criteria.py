"""The null that a criterion gets for free, against the kernel and under noise."""

import numpy as np
import pandas as pd
import pytest

from numsense_core import Anova, Responses, Thresholds, WholeNumbers, run_study
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.stats.tiles import CPU, ArrayTiles, Tile

NUMBER, SET, _ = np.indices((6, 3, 4)).reshape(3, -1)
LABELS = pd.DataFrame({"numerosity": NUMBER, "set": SET})


@pytest.mark.parametrize("continuous", [False, True])
def test_the_generic_null_equals_the_fast_kernel(continuous):
    rng = np.random.default_rng(0)
    labels = LABELS.assign(set=NUMBER + 3 * rng.normal(size=72)) if continuous else LABELS
    labelling = Responses(values := rng.normal(size=(72, 400)), labels, confounds="set").labelling
    tile, stops = Tile.of(*ArrayTiles(values, 72).tile(0)), Thresholds().stops
    generic, fast = (
        kind.null(
            stops.criterion, labelling, stops.axes, stops.criterion.shuffles(labelling, 9, 0), CPU
        )(tile)
        for kind in (Criterion, Thresholds)
    )
    assert fast.max() > 200
    assert np.abs(generic - fast).max() <= 1


NOISE = {
    "normal": lambda rng: rng.normal(size=(72, 600)),
    "sparse": lambda rng: rng.exponential(size=(72, 600)) * (rng.random((72, 600)) < 0.1),
    "uneven": lambda rng: rng.normal(size=(72, 600)) * 3.0 ** SET[:, None],
}


@pytest.mark.parametrize("kind", NOISE)
def test_the_anova_s_p_is_valid_on_noise(kind):
    noise = (NOISE[kind](np.random.default_rng(seed)) for seed in range(25))
    sources = (Responses(values, LABELS, confounds="set", permutations=19) for values in noise)
    p = np.array([run_study(source, Anova()).table["p"][0] for source in sources])
    assert (p <= 0.05).sum() <= 4
    assert p.mean() > 0.4


def test_units_that_measure_only_brightness_pass_no_anova_that_names_it():
    stimuli = WholeNumbers(levels=3).draw()
    ink = pd.Series([stimuli[index].mean() for index in range(len(stimuli))])
    labels = pd.DataFrame({"numerosity": np.tile([1, 2, 3], 45), "ink": ink.repeat(3).round(9)})
    labels = pd.concat([labels.drop_duplicates()] * 2)
    values = labels[["ink"]].to_numpy() + np.random.default_rng(0).normal(
        0, 0.1, (len(labels), 300)
    )
    found = run_study(Responses(values, labels, confounds="ink", permutations=19), Anova())
    assert found.table["selective"][0] == 0
