"""Slow, obvious float64 statistics that share no code with the product."""

import numpy as np


def r_squared(responses, labels):
    responses, labels = np.asarray(responses, float), np.asarray(labels)
    fitted = np.empty_like(responses)
    for level in np.unique(labels):
        fitted[labels == level] = responses[labels == level].mean(0)
    total = ((responses - responses.mean(0)) ** 2).sum(0)
    explained = ((fitted - responses.mean(0)) ** 2).sum(0)
    varies = np.ptp(responses, axis=0) > 0
    return np.where(varies, explained / np.where(varies, total, 1), 0)


def count_range(responses, target, confounds, above, under, slack=1e-5):
    """The fewest and the most selective units, given rounding near a threshold."""
    own = r_squared(responses, target)
    worst = np.max([0 * own, *(r_squared(responses, labels) for labels in confounds)], axis=0)
    return tuple(((own > above + s) & (worst < under - s)).sum() for s in (slack, -slack))


def residual(responses, *blocks):
    design = np.column_stack([np.ones(len(responses)), *blocks])
    return responses - design @ np.linalg.lstsq(design, responses, rcond=None)[0]


def partial_r_squared(responses, own, *others):
    without = (residual(responses, *others) ** 2).sum(0)
    return 1 - (residual(responses, own, *others) ** 2).sum(0) / without


def one_hot(labels):
    return (np.asarray(labels)[:, None] == np.unique(labels)).astype(float)


#: The paper's design: numerosity, size and spacing of 125 stimuli.
NUMBER, SIZE, SPACING = np.indices((5, 5, 5)).reshape(3, -1) + 1
