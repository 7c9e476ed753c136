"""Figures published by Chuang, Hubbard & Austerweil, for showing beside measured ones."""

import pandas as pd

from numsense_core.stats.thresholds import Thresholds
from numsense_core.studies.results import Results
from numsense_core.studies.study import Study

SOURCE = "Chuang, Hubbard & Austerweil"

_FIGURES = pd.DataFrame(
    [
        ("whole", "conv1", 0.00056, 0.334, 0.314, 0.354),
        ("whole", "conv13", 0.0153, 0.0003, 0.000, 0.001),
        ("side-by-side", "conv13", 0.00082, 0.002, 0.000, 0.004),
        ("intermixed", "conv13", 0.0011, 0.123, 0.102, 0.143),
    ],
    columns=["stimuli", "layer", "proportion", "p", "p_low", "p_high"],
)


def published(study: Study) -> pd.DataFrame:
    """What the paper reports for this format and network: often nothing."""
    redesigned = {"crossed", "denominator_erased"} & study.stimuli.options().keys()
    comparable = study.network == "vgg16" and not redesigned
    same = (_FIGURES["stimuli"] == study.stimuli.name) & comparable
    chosen = _FIGURES["layer"].isin([layer.name for layer in study.chosen_layers])
    return _FIGURES[same & chosen].drop(columns="stimuli")


def comparable(results: Results) -> pd.DataFrame:
    """Those figures, if these results are of the paper's own stimuli and thresholds.

    Only then may they share a chart. The default thresholds are our reading of the paper's.
    """
    study, figures = results.study, published(results.study)
    same_stimuli = study.stimuli.options().keys() <= {"seed"} and study.relu
    same_thresholds = results.thresholds in (Thresholds(), Thresholds.as_printed())
    return figures if same_stimuli and same_thresholds else figures[:0]
