"""What a readout's estimates amount to: accuracy, comparisons and a Weber fraction."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from numsense_core.controls.readout import (
    PIXELS,
    STATISTICS,
    Readout,
    Transfer,
    decoded_target,
    larger_half,
)
from numsense_core.runtime.job import Job
from numsense_core.stimuli.fractions import Fractions
from numsense_core.studies.study import Study
from numsense_core.text import p_value, words

MOST_RATIOS = 12


def pairs(target: np.ndarray, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The smaller and the larger stimulus of every unequal pair within a group.

    Groups are folds: estimates from different decoders have different offsets.
    """
    smaller, larger = np.nonzero((target[:, None] < target) & (group[:, None] == group))
    return smaller, larger


def correct(estimates: np.ndarray, smaller: np.ndarray, larger: np.ndarray) -> np.ndarray:
    """1, 0 or, for a tie, one half. ``estimates`` has the shape (..., stimuli)."""
    return (1 + np.sign((estimates[..., larger] - estimates[..., smaller]).round(9))) / 2


def accuracy(estimates: np.ndarray, target: np.ndarray, group: np.ndarray) -> float:
    """The share of pairs ordered rightly."""
    smaller, larger = pairs(target, group)
    return float(correct(estimates, smaller, larger).mean()) if len(smaller) else np.nan


def readout_jobs(study: Study, other: Study | None = None) -> list[Job]:
    decoded_target(study)
    jobs: list[Job] = [Readout(study=study)]
    if isinstance(study.stimuli, Fractions) and not study.stimuli.denominator_erased:
        jobs.append(Readout(study=study.restyled(denominator_erased=True)))
    return jobs + ([Transfer(study=study, other=other)] if other else [])


def readout(study: Study, other: Study | None = None) -> pd.DataFrame:
    """A row per baseline and layer: held-out R², and the share of pairs ordered rightly.

    ``unseen_magnitudes`` is that share in the larger half of the stimuli after training on the
    smaller, and ``transfer`` in the ``other`` study. For fractions, ``erased`` is the same readout
    without denominators, ``p_erased`` tests whether errors are smaller with them, and
    ``conflicting`` holds only the pairs whose larger value has the smaller numerator.
    """
    from scipy.stats import wilcoxon

    jobs = readout_jobs(study, other)
    for job in jobs:
        job.run()
    intact, *erased = (job for job in jobs if isinstance(job, Readout))
    target, larger, rows = decoded_target(study), larger_half(study), []
    for source in intact.sources:
        result = intact.result(source)
        estimates, fold = result["estimates"], result["fold"]
        row = {
            "source": source,
            "r_squared": 1 - np.mean((estimates - target) ** 2) / target.var(),
            "accuracy": accuracy(estimates, target, fold),
            "unseen_magnitudes": accuracy(
                result["extrapolated"][larger], target[larger], larger[larger]
            ),
        }
        if other:
            moved, truth = (
                Transfer(study=study, other=other).estimates(source),
                decoded_target(other),
            )
            row["transfer"] = accuracy(moved, truth, np.zeros(len(truth)))
        for control in erased:
            blind = control.result(source)["estimates"]
            gain = np.abs(blind - target) - np.abs(estimates - target)
            trials = _trials(study, estimates, fold)
            row["conflicting"] = trials.loc[trials["agreement"] < 0, "correct"].mean()
            row["erased"] = accuracy(blind, target, fold)
            row["p_erased"] = wilcoxon(gain, alternative="greater").pvalue if gain.any() else 1.0
        rows.append(row)
    return pd.DataFrame(rows)


def readout_finding(table: pd.DataFrame) -> str:
    by_source, row = table.set_index("source")["accuracy"], table.iloc[-1]
    sentence = (
        f"A readout of {row.source} picks the larger of two in {row.accuracy:.0%} of pairs, "
        f"against {by_source[PIXELS]:.0%} from pixels and {by_source[STATISTICS]:.0%} from image "
        "statistics"
    )
    if "transfer" in row:
        sentence += f", and {row.transfer:.0%} after transfer"
    if "erased" not in row:
        return f"{sentence}."
    verdict = "beats" if row.p_erased <= 0.05 else "does not reliably beat"
    conflict = (
        f", and gets {row.conflicting:.0%} where the numerator misleads"
        if pd.notna(row.conflicting)
        else ""
    )
    return (
        f"{sentence}; it {verdict} the {row.erased:.0%} reached without denominators "
        f"(p = {p_value(row.p_erased)}){conflict}."
    )


@dataclass(frozen=True, eq=False)
class Comparison:
    """A readout choosing the larger of two held-out stimuli."""

    #: ratio, pairs ("all", "congruent" or "incongruent"), accuracy, and the Weber fit
    curve: pd.DataFrame
    #: DeWind's weight for each feature, per doubling
    weights: pd.Series
    weber: float
    #: The cue that congruent pairs have more of in the larger stimulus.
    cue: str
    congruent: float
    incongruent: float

    @property
    def finding(self) -> str:
        opening = (
            f"The Weber fraction is {self.weber:.2f}"
            if np.isfinite(self.weber)
            else "Choices ignore the target"
        )
        if np.isnan([self.congruent, self.incongruent]).any():
            return f"{opening}."
        return (
            f"{opening}; accuracy is {self.congruent:.0%} when {words(self.cue)} points the same "
            f"way, and {self.incongruent:.0%} when it points the other."
        )


def comparison(study: Study, source: str | None = None) -> Comparison:
    """From the readout of one layer or baseline: by default, the deepest layer."""
    job = Readout(study=study)
    job.run()
    result = job.result(source or job.sources[-1])
    return compare(study, result["estimates"], result["fold"])


def compare(study: Study, estimates: np.ndarray, fold: np.ndarray) -> Comparison:
    from numsense_core.stats.choice import choice_weights, expected_accuracy, weber_fraction

    trials, roles = _trials(study, estimates, fold), study.stimuli.roles
    labels = study.draw().labels[[roles.target, *roles.confounds]].select_dtypes("number")
    logs = np.log2(labels.loc[:, (labels > 0).all()])
    ratios = logs.to_numpy()[trials["larger"]] - logs.to_numpy()[trials["smaller"]]
    side = np.where(np.arange(len(trials)) % 2, 1, -1)  # The larger is on the right in every other.
    right = np.where(trials["correct"] == 0.5, True, (trials["correct"] == 1) == (side > 0))
    weights = pd.Series(choice_weights(ratios * side[:, None], right)[1:], logs.columns)
    weber = weber_fraction(weights[roles.target])

    if trials["ratio"].nunique() > MOST_RATIOS:
        bands = pd.qcut(trials["ratio"], MOST_RATIOS, duplicates="drop")
        trials["ratio"] = trials.groupby(bands)["ratio"].transform("median")
    trials["pairs"] = trials["agreement"].map({1: "congruent", -1: "incongruent"})
    both = pd.concat([trials.assign(pairs="all"), trials])
    curve = both.groupby(["pairs", "ratio"], as_index=False).agg(accuracy=("correct", "mean"))
    curve["fit"] = expected_accuracy(curve["ratio"].to_numpy(), weber)
    kinds = trials.groupby("pairs")["correct"].mean().reindex(["congruent", "incongruent"])
    return Comparison(curve, weights, weber, _cue(study), *kinds)


def _cue(study: Study) -> str:
    return "numerator" if isinstance(study.stimuli, Fractions) else "total_area"


def _trials(study: Study, estimates: np.ndarray, fold: np.ndarray) -> pd.DataFrame:
    target = decoded_target(study)
    cue = study.draw().measured.reindex(columns=[_cue(study)]).to_numpy(float)[:, 0]
    smaller, larger = pairs(target, fold)
    return pd.DataFrame(
        {
            "smaller": smaller,
            "larger": larger,
            "ratio": np.exp2(target[larger] - target[smaller]).round(6),
            "correct": correct(estimates, smaller, larger),
            "agreement": np.sign(cue[larger] - cue[smaller]),
        }
    )
