"""A readout chooses the larger of two stimuli, as people do in the laboratory."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from numsense_core.controls.behaviour import congruent_cue, held_out_r_squared, misfit, trials_of
from numsense_core.controls.readout import Readout, decoded_target
from numsense_core.studies.study import Study
from numsense_core.text import weber_text, words

MOST_RATIOS = 12


@dataclass(frozen=True, eq=False)
class Comparison:
    """A readout choosing the larger of two held-out stimuli."""

    #: ratio, pairs ("all", "congruent" or "incongruent"), accuracy, and the model's fit
    curve: pd.DataFrame
    #: DeWind's weight for each feature, per doubling; NaN if too few errors were made
    weights: pd.Series
    #: NaN if the choices cannot support one. If they have too few errors, it is under the bound.
    weber: float
    weber_bound: float
    #: The cue that congruent pairs have more of in the larger stimulus.
    cue: str
    congruent: float
    incongruent: float
    #: Of the held-out estimates behind the choices.
    r_squared: float

    @property
    def finding(self) -> str:
        sentence = f"The Weber fraction is {weber_text(self.weber, self.weber_bound)}"
        if np.isfinite(self.weber_bound):
            sentence += " (there are too few errors to measure it)"
        elif np.isnan(self.weber):
            sentence = "Choices do not reliably follow the target, so there is no Weber fraction"
        if not np.isnan([self.congruent, self.incongruent]).any():
            sentence += (
                f"; accuracy is {self.congruent:.0%} when {words(self.cue)} points the same way, "
                f"and {self.incongruent:.0%} when it points the other"
            )
        return f"{sentence}.{misfit(self.r_squared)}"


def comparison(study: Study, source: str | None = None) -> Comparison:
    """From the readout of one layer or baseline: by default, the deepest layer."""
    job = Readout(study=study)
    job.run()
    result = job.result(source or job.sources[-1])
    return compare(study, result["estimates"], result["fold"])


def compare(study: Study, estimates: np.ndarray, fold: np.ndarray) -> Comparison:
    from numsense_core.stats.choice import fit_choices

    trials, roles = trials_of(study, estimates, fold), study.stimuli.roles
    labels = study.draw().labels[[roles.target, *roles.confounds]].select_dtypes("number")
    logs = np.log2(labels.loc[:, (labels > 0).all()])
    ratios = logs.to_numpy()[trials["larger"]] - logs.to_numpy()[trials["smaller"]]
    on_right = np.arange(len(trials)) % 2 == 1  # The larger is on the right in every other.
    fit = fit_choices(
        np.where(on_right[:, None], ratios, -ratios),
        np.where(on_right, trials["correct"], 1 - trials["correct"]),
        independent=len(estimates),
    )
    trials["fit"] = np.where(on_right, fit.right, 1 - fit.right)

    if trials["ratio"].nunique() > MOST_RATIOS:
        bands = pd.qcut(trials["ratio"], MOST_RATIOS, duplicates="drop")
        trials["ratio"] = trials.groupby(bands)["ratio"].transform("median")
    trials["pairs"] = trials["agreement"].map({1: "congruent", -1: "incongruent"})
    groups = pd.concat([trials.assign(pairs="all"), trials]).groupby(["pairs", "ratio"])
    kinds = trials.groupby("pairs")["correct"].mean()
    return Comparison(
        curve=groups.agg(accuracy=("correct", "mean"), fit=("fit", "mean")).reset_index(),
        weights=pd.Series(fit.weights, logs.columns),
        weber=fit.weber,
        weber_bound=fit.weber_bound,
        cue=congruent_cue(study),
        congruent=kinds.get("congruent", np.nan),
        incongruent=kinds.get("incongruent", np.nan),
        r_squared=held_out_r_squared(estimates, decoded_target(study)),
    )
