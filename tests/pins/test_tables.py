"""Each analysis's table for a small network. `pytest --force-regen` pins them anew.

These tests show that a number has moved, not that it is right: other tests do that.
"""

import pandas as pd
import pytest

import numsense_core as ns

ANALYSES = {
    "study": lambda study: ns.run_study(study).table,
    "before_relu": lambda study: ns.run_study(study, relu=False).table,
    "fractions": lambda study: ns.run_study(study, stimuli="side-by-side").table,
    "ratio": lambda study: (
        ns.ratio_test(
            study.on(ns.Circles()), "conv2,conv3", ns.RatioThresholds(value=0.03, partial=0.05)
        ).table
    ),
    "units": lambda study: ns.run_study(study).units("conv3", selective_only=True).head(12),
    "unit": lambda study: pd.DataFrame({"response": ns.unit_responses(study, "conv3:2:6:8")[::9]}),
    "population": lambda study: ns.population(study, "conv3").curves,
    "anova": lambda study: ns.population(study.on(ns.Nasr(repeats=3)), "conv3").preferences,
    "replication": lambda study: ns.replication(*study.split()).table,
    "stability": lambda study: pd.concat([*ns.stability(study, seeds=2)]),
    "readout": lambda study: ns.readout(study.on(ns.Lines()), study.on(ns.Circles(seed=1))).table,
    "comparison": lambda study: ns.comparison(study).curve.drop(columns="fit"),
    "weights": lambda study: ns.comparison(study).weights.rename("weight").reset_index(),
    "ablation": lambda study: ns.ablation(study.on(ns.Lines()), "conv2").table,
    "sweep": lambda _: ns.run_sweep(
        ns.Sweep(networks="tiny", seeds="0-1", settings=[("permutations", "19")])
    ).drop(columns="error"),
}


@pytest.mark.parametrize("name", ANALYSES)
def test_table(name, study, dataframe_regression):
    table = ANALYSES[name](study).reset_index(drop=True)
    numbers = table.select_dtypes(["number", "bool"]).columns
    table = table.astype({column: float if column in numbers else object for column in table})
    # Another processor rounds otherwise, which can move a unit across a threshold.
    dataframe_regression.check(table, name, default_tolerance={"rtol": 5e-3, "atol": 1e-4})
