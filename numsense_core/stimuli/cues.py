"""How well each visual cue of a stimulus set gives the target away."""

import numpy as np
import pandas as pd

from numsense_core.text import listing, words

#: A cue this closely correlated with the target is as good as the target itself.
GIVEAWAY = 0.9
_COUNTS = ["count", "numerator_count", "denominator_count"]


def cue_correlations(features: pd.DataFrame, target: str) -> pd.DataFrame:
    """Each cue's correlation with the target, on log scales where positive; NaN if constant."""
    numbers = features.select_dtypes("number").dropna(axis=1)
    if target not in numbers:
        return pd.DataFrame(columns=["cue", "correlation"])
    scaled = numbers.apply(lambda column: np.log(column) if (column > 0).all() else column)
    cues = scaled.drop(columns=[target, *_COUNTS], errors="ignore")
    varying = cues.loc[:, cues.max() - cues.min() > 1e-9]
    correlation = varying.corrwith(scaled[target]).reindex(cues.columns)
    return pd.DataFrame({"cue": cues.columns, "correlation": correlation.to_numpy()})


def cue_finding(correlations: pd.DataFrame, target: str) -> str:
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
