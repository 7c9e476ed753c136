"""What a readout's estimates amount to: how often it puts a pair in the right order."""

import numpy as np
import pandas as pd

from numsense_core.controls.readout import (
    PIXELS,
    STATISTICS,
    Readout,
    Transfer,
    decoded_target,
    larger_half,
    measurements,
)
from numsense_core.runtime.job import Job
from numsense_core.stimuli.fractions import Fractions
from numsense_core.studies.study import Study
from numsense_core.text import p_value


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


def held_out_r_squared(estimates: np.ndarray, target: np.ndarray) -> float:
    return float(1 - np.mean((estimates - target) ** 2) / target.var())


def readout_jobs(study: Study, other: Study | None = None) -> list[Job]:
    decoded_target(study)
    jobs: list[Job] = [Readout(study=study)]
    if isinstance(study.stimuli, Fractions) and not study.stimuli.denominator_erased:
        jobs.append(Readout(study=study.restyled(denominator_erased=True)))
    return jobs + ([Transfer(study=study, other=other.apart_from(study))] if other else [])


def readout(study: Study, other: Study | None = None) -> pd.DataFrame:
    """A row per baseline and layer: held-out R², and the share of pairs ordered rightly.

    ``unseen_magnitudes`` is that share in the larger half of the stimuli after training on the
    smaller, and ``transfer`` in the ``other`` study, which takes the next seed if it has
    this one's, so that no layout is shared. For fractions, ``erased`` is the same readout
    without denominators, ``p_erased`` tests whether errors are smaller with them, and
    ``conflicting`` holds only the pairs whose larger value has the smaller numerator.
    """
    from scipy.stats import wilcoxon

    jobs = readout_jobs(study, other)
    for job in jobs:
        job.run()
    intact, *erased = (job for job in jobs if isinstance(job, Readout))
    transfers = [job for job in jobs if isinstance(job, Transfer)]
    target, larger, rows = decoded_target(study), larger_half(study), []
    for source in intact.sources:
        result = intact.result(source)
        estimates, fold = result["estimates"], result["fold"]
        row = {
            "source": source,
            "r_squared": held_out_r_squared(estimates, target),
            "accuracy": accuracy(estimates, target, fold),
            "unseen_magnitudes": accuracy(
                result["extrapolated"][larger], target[larger], larger[larger]
            ),
        }
        for transfer in transfers:
            moved, truth = transfer.estimates(source), decoded_target(transfer.other)
            row["transfer"] = accuracy(moved, truth, np.zeros(len(truth)))
        for control in erased:
            blind = control.result(source)["estimates"]
            gain = np.abs(blind - target) - np.abs(estimates - target)
            trials = trials_of(study, estimates, fold)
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
        return f"{sentence}.{misfit(row.r_squared)}"
    verdict = "beats" if row.p_erased <= 0.05 else "does not reliably beat"
    conflict = (
        f", and gets {row.conflicting:.0%} where the numerator misleads"
        if pd.notna(row.conflicting)
        else ""
    )
    return (
        f"{sentence}; it {verdict} the {row.erased:.0%} reached without denominators "
        f"(p = {p_value(row.p_erased)}){conflict}.{misfit(row.r_squared)}"
    )


def misfit(r_squared: float) -> str:
    """A further sentence, for a readout that may order pairs well and still estimate badly."""
    if r_squared > 0:
        return ""
    return f" Its estimates do no better than guessing the mean (held-out R² = {r_squared:z.2f})."


def congruent_cue(study: Study) -> str:
    return "numerator" if isinstance(study.stimuli, Fractions) else "total_area"


def trials_of(study: Study, estimates: np.ndarray, fold: np.ndarray) -> pd.DataFrame:
    """A row per pair, with whether the cue agrees with the target (1), opposes it (−1) or ties."""
    target, cue = decoded_target(study), measurements(study, [congruent_cue(study)])[:, 0]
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
