"""Figures published by Chuang, Hubbard & Austerweil, for showing beside measured ones."""

import pandas as pd

from numsense_core.analyses.tables import p_columns
from numsense_core.recording.source import Source
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.studies.study import Study
from numsense_core.text import percent

SOURCE = "Chuang, Hubbard & Austerweil"

NO_REPLICATION = (
    "Our confound threshold was chosen partly to give whole numbers a proportion of the published "
    "size, so a likeness to the published figures is no replication."
)

_FIGURES = pd.DataFrame(
    [
        ("whole", "conv1", 0.00056, 0.334, 0.314, 0.354),
        ("whole", "conv13", 0.0153, 0.0003, 0.000, 0.001),
        ("side-by-side", "conv13", 0.00082, 0.002, 0.000, 0.004),
        ("intermixed", "conv13", 0.0011, 0.123, 0.102, 0.143),
    ],
    columns=["stimuli", "layer", "proportion", "p", "p_low", "p_high"],
)


def published(study: Source) -> pd.DataFrame:
    """What the paper reports for this format and network: often nothing."""
    if not isinstance(study, Study):
        return _FIGURES[:0].drop(columns="stimuli")
    redesigned = {"crossed", "denominator_erased"} & study.stimuli.options().keys()
    comparable = study.network == "vgg16" and not redesigned
    same = (_FIGURES["stimuli"] == study.stimuli.name) & comparable
    chosen = _FIGURES["layer"].isin([layer.name for layer in study.chosen_layers])
    return _FIGURES[same & chosen].drop(columns="stimuli")


def readable_published(study: Source) -> pd.DataFrame:
    table = published(study)
    columns = {"Layer": table["layer"], "Proportion": table["proportion"].map(percent)}
    return pd.DataFrame(columns | p_columns(table))


def comparable(study: Source, criterion: Criterion) -> pd.DataFrame:
    """Those figures, if the study has the paper's own stimuli and thresholds.

    Only then may they share a chart. The default thresholds are our reading of the paper's.
    """
    as_theirs = (
        isinstance(study, Study) and study.stimuli.options().keys() <= {"seed"} and study.relu
    )
    same_thresholds = criterion in (Thresholds(), Thresholds.as_printed())
    return published(study)[: None if as_theirs and same_thresholds else 0]
