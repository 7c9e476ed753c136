"""A study's features: their levels, and what chance gives."""

import numpy as np

from numsense_core.errors import InputError
from numsense_core.stats.labels import read_labels
from numsense_core.studies.study import Study


def chance_levels(study: Study) -> dict[str, float]:
    """Each feature's mean R² in a unit that responds with noise."""
    regression, labels, roles = study.regression, study.draw().labels, study.stimuli.roles
    tested = map(regression.chance, (regression.target, *regression.confounds))
    dummy_coded = ((labels[name].nunique() - 1) / (len(labels) - 1) for name in roles.untested)
    return dict(zip(roles.features, (*tested, *dummy_coded), strict=True))


def target_levels(study: Study) -> np.ndarray:
    """The target's values, in the order of the regression's level codes."""
    return np.unique(read_labels(study.draw().labels[study.stimuli.roles.target]))


def numeric_target(study: Study) -> np.ndarray:
    """Each stimulus's target, for analyses that need it to be a quantity."""
    target = study.stimuli.roles.target
    if (values := read_labels(study.draw().labels[target])).dtype.kind != "f":
        raise InputError(f"This needs a target that is a number, and {target} is text.")
    return values
