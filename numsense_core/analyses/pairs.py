"""What a readout's estimates amount to: how often it puts a pair in the right order."""

import numpy as np
import pandas as pd

from numsense_core.analyses.decoders import decoded_target, measurements
from numsense_core.recording.source import Source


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


def misfit(r_squared: float) -> str:
    """A further sentence, for a readout that may order pairs well and still estimate badly."""
    if r_squared > 0:
        return ""
    return f" Its estimates do no better than guessing the mean (held-out R² = {r_squared:z.2f})."


def trials_of(study: Source, estimates: np.ndarray, fold: np.ndarray) -> pd.DataFrame:
    """A row per pair, with whether the cue agrees with the target (1), opposes it (−1) or ties."""
    target, cue = decoded_target(study), measurements(study, [study.roles.congruent_cue])[:, 0]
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
