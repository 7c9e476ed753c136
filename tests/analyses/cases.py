"""A small case of each registered analysis."""

from numsense_core import Clustering, Lines, RatioThresholds, Study, Thresholds
from numsense_core.analyses.analysis import Selecting
from numsense_core.analyses.registry import ANALYSES


def small_case(name, stimuli=None):
    kind = ANALYSES[name]
    usual = Lines(factors="1-4,6,8", repeats=2) if kind.for_fractions else "whole"
    usual = Clustering(repeats=2) if name == "illusion" else usual
    study = Study(network="tiny", stimuli=stimuli or usual, permutations=19)
    if name == "scaling":
        return kind(study=study, criterion=RatioThresholds(trend=0.3))
    own = {"ablation": {"silence": "conv2", "draws": 3}, "networks": {"networks": "tiny-twin"}}
    own["scorecard"] = {"networks": "tiny"}
    analysis = kind(study=study, **own.get(name, {}))
    if issubclass(kind, Selecting) and not kind.only_criterion:
        return analysis.replace(criterion=Thresholds(confound=0.2))
    return analysis
