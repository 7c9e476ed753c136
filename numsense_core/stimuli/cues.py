"""How well each visual cue of a stimulus set gives the target away."""

import numpy as np
import pandas as pd

from numsense_core.text import listing, words

#: A cue this closely correlated with the target is as good as the target itself.
GIVEAWAY = 0.9
#: The measured cues that a study of a built-in set can add to its confounds.
CUES = ("total_area", "item_area", "perimeter", "hull", "density")
FRACTION_CUES = ("ink_ratio", *(f"{cue}_ratio" for cue in CUES[1:]))


def cue_correlations(features: pd.DataFrame, target: str) -> pd.DataFrame:
    """Each cue's correlation with the target, on log scales where positive; NaN if constant.

    An image whose cue or target is empty is left out of that one correlation.
    """
    numbers = features.select_dtypes("number").dropna(axis=1, how="all")
    if target not in numbers:
        return pd.DataFrame(columns=["cue", "correlation"])
    scaled = numbers.apply(lambda column: np.log(column) if column.min() > 0 else column)
    counts = [name for name in scaled if name == "count" or name.endswith("_count")]
    cues = scaled.drop(columns=[target, *counts], errors="ignore")
    varying = cues.loc[:, cues.max() - cues.min() > 1e-9]
    correlation = varying.corrwith(scaled[target]).reindex(cues.columns)
    return pd.DataFrame({"cue": cues.columns, "correlation": correlation.to_numpy()})


def cue_finding(features: pd.DataFrame, target: str) -> str:
    if not pd.api.types.is_numeric_dtype(features[target]):
        return f"The labels for {words(target)} are text, so no cue can be correlated with them."
    if features[target].nunique() < 2:
        return f"Every image has the same {words(target)}, so no cue can be correlated with it."
    if (correlations := cue_correlations(features, target)).empty:
        return "No cue could be measured in these images."
    strength = correlations.set_index("cue")["correlation"].abs().dropna()
    if strength.empty:
        return f"No cue varies along with {words(target)}."
    if giveaways := [words(cue) for cue in strength.index[strength >= GIVEAWAY]]:
        return (
            f"In this set, {listing(giveaways)} would give {words(target)} away (|r| ≥ {GIVEAWAY})."
        )
    return (
        f"No single cue gives {words(target)} away; {words(str(strength.idxmax()))} comes closest "
        f"(|r| = {strength.max():.2f})."
    )
