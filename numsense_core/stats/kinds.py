"""A unit's shape of tuning and its direction among the cues, and a layer's dimensions."""

import numpy as np
import pandas as pd

from numsense_core.stats.labels import basis, dummies
from numsense_core.text import ALPHA

KINDS = ("rising", "falling", "tuned", "unclear")
#: Each cue's log as a sum of the logs of numerosity, size and spacing (DeWind et al. 2015).
AXES = {
    "number": (1, 0, 0),
    "area": (1 / 2, 1 / 2, 0),
    "perimeter": (3 / 4, 1 / 4, 0),
    "hull": (1 / 2, 0, 1 / 2),
    "density": (1 / 2, 0, -1 / 2),
    "item size": (-1 / 2, 1 / 2, 0),
}


def tuning_kinds(
    responses: np.ndarray, log_target: np.ndarray, preferred: np.ndarray
) -> np.ndarray:
    """Each unit's kind, from responses of shape (stimuli, units) that did not set ``preferred``.

    A unit is tuned if its preferred level, given by number, reliably beats both the lowest and the
    highest. Otherwise it rises or falls if its trend on the log of the target is reliable.
    """
    from scipy.special import stdtrit

    members, centred = dummies(log_target), responses - responses.mean(0)
    sizes, total = members.sum(0), np.square(centred).sum(0)
    means, freedom = members.T @ centred / sizes[:, None], len(members) - len(sizes)
    variance = np.maximum(total - sizes @ means**2, 1e-9 * total) / freedom
    peak, is_tuned = np.take_along_axis(means, preferred[None], 0)[0], total > 0
    for end in (0, -1):
        error = np.sqrt(variance * (1 / sizes[preferred] + 1 / sizes[end]))
        is_tuned &= peak - means[end] > stdtrit(freedom, 1 - ALPHA) * error

    x = log_target - log_target.mean()
    along, freedom = x @ centred / np.linalg.norm(x), len(x) - 2
    least = stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(np.maximum(total - along**2, 0) / freedom)
    return np.select([is_tuned, along > least, along < -least], ["tuned", *KINDS[:2]], "unclear")


def directions(responses: np.ndarray, logs: np.ndarray) -> pd.DataFrame:
    """Where each unit points, from the logs of numerosity, size and spacing, shape (stimuli, 3).

    The slopes on size and spacing are those within each number. Otherwise the bend in a unit's
    curve for number would be put down to whichever of them bends alike.
    """
    numbers, centred = basis(dummies(logs[:, 0])), logs - logs.mean(0)
    within = centred[:, 1:] - numbers @ (numbers.T @ centred[:, 1:])
    responses = responses - responses.mean(0)
    others = np.linalg.lstsq(within, responses)[0]
    number = np.linalg.lstsq(centred[:, :1], responses - centred[:, 1:] @ others)[0]
    slopes = np.vstack([number, others]).T
    axes = np.array(list(AXES.values()))
    closeness = np.abs(slopes @ (axes / np.linalg.norm(axes, axis=1, keepdims=True)).T)
    nearest = pd.Series(np.array(list(AXES))[closeness.argmax(1)])
    return angles(slopes).assign(nearest=nearest.where(closeness.any(1), ""))


def angles(slopes: np.ndarray) -> pd.DataFrame:
    """Degrees from the axis of number towards ``size`` and ``spacing``, whichever way it runs."""
    signed = slopes * np.where(slopes[:, :1] < 0, -1, 1)
    degrees = np.degrees(np.arctan2(signed[:, 1:], signed[:, :1]))
    return pd.DataFrame(degrees, columns=["size", "spacing"])


def dimensions(responses: np.ndarray) -> float:
    """The participation ratio of the units' correlations: 1 if all are copies of one, and their
    number if all are independent and the stimuli are many."""
    centred = responses - responses.mean(0)
    lengths = np.linalg.norm(centred, axis=0)
    z = centred[:, lengths > 0] / lengths[lengths > 0]
    return z.shape[1] ** 2 / np.square(z @ z.T).sum() if z.size else 0.0
