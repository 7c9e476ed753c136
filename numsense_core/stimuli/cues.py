"""The visual cues of a stimulus set, and how well each gives the target away."""

from functools import lru_cache

import numpy as np
import pandas as pd

from numsense_core.stimuli.design import StimulusSet
from numsense_core.stimuli.render import ink
from numsense_core.stimuli.scene import Scene


@lru_cache(maxsize=8)
def measured_labels(stimuli: StimulusSet) -> pd.DataFrame:
    """The designed features of each stimulus, then those measured from its pixels."""
    measured = pd.DataFrame(map(_measure_scene, stimuli.scenes)).round(4)
    return pd.concat([stimuli.labels, measured], axis=1)


def cue_correlations(stimuli: StimulusSet) -> pd.DataFrame:
    """Each feature's correlation with the target, both on log scales; NaN if it is constant."""
    table, target = measured_labels(stimuli), stimuli.roles.target
    cues = table.drop(
        columns=[target, "count", "numerator_count", "denominator_count"], errors="ignore"
    ).select_dtypes("number")
    logs = np.log(cues.loc[:, (cues > 0).all()])
    varying = logs.loc[:, logs.max() - logs.min() > 1e-9]
    correlation = varying.corrwith(np.log(table[target])).reindex(logs.columns)
    return pd.DataFrame(
        {
            "cue": logs.columns,
            "source": np.where(logs.columns.isin(stimuli.labels.columns), "designed", "measured"),
            "correlation": correlation.to_numpy(),
        }
    )


def _measure_scene(scene: Scene) -> dict[str, float]:
    from numsense_core.stimuli.measure import measure  # SciPy would delay the first paint.

    inks = [ink(group, scene.side) for group in scene.groups]
    features = measure(np.sum(inks, axis=0))
    if len(inks) == 2:
        top, bottom = map(measure, inks)
        features["total_count"] = features.pop("count")
        features["numerator_count"], features["denominator_count"] = top["count"], bottom["count"]
        for name in ("total_area", "item_area", "perimeter", "hull", "density"):
            ratio = "ink_ratio" if name == "total_area" else f"{name}_ratio"
            features[ratio] = top[name] / bottom[name]
    return features
