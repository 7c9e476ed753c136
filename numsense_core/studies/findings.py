"""A study's results in a sentence."""

import numpy as np

from numsense_core.stats.inference import PermutationResult
from numsense_core.studies.features import chance_levels
from numsense_core.studies.results import Results
from numsense_core.text import listing, p_value, percent, words

ALPHA = 0.05


def selectivity_finding(results: Results) -> str:
    """About the deepest layer that has been measured."""
    row, target = results.table.iloc[-1], words(results.study.stimuli.roles.target)
    if not row.selective:
        return f"No unit in {row.layer} is selective for {target} at these thresholds."
    opening = (
        f"In {row.layer}, {percent(row.proportion)} of units ({row.selective:,}) are selective "
        f"for {target}"
    )
    if row.layer not in results.tests:
        return f"{opening}; the comparison with chance is on its way."
    verdict = "more than" if row.p <= ALPHA else "not reliably more than"
    return (
        f"{opening}, {verdict} the {percent(row.null_median)} that shuffled labels give "
        f"(p = {p_value(row.p)})."
    )


def why_empty(results: Results) -> str:
    """Why no unit is selective."""
    roles, thresholds = results.study.stimuli.roles, results.thresholds
    chance = chance_levels(results.study)
    if strict := [name for name in roles.confounds if thresholds.confound < chance[name]]:
        return (
            f"Even a unit that responds with pure noise has an R² of about {chance[strict[0]]:.3f} "
            f"for {listing([words(name) for name in strict])}, so hardly any unit stays under "
            f"{thresholds.confound:g}. Raise the confound threshold above chance."
        )
    return (
        f"No unit has a {words(roles.target)} R² above {thresholds.target:g} and passes the "
        "confound test too. Lower that threshold, or raise the one for confounds."
    )


def ratio_finding(layer: str, test: PermutationResult, *, erased: bool = False) -> str:
    figures = (
        f"{test.observed:,} units in {layer} pass the ratio test, against "
        f"{np.median(test.null):,.0f} with shuffled labels (p = {p_value(test.p)})"
    )
    if erased:
        verdict = "as it should" if test.p > ALPHA else "which should happen in 1 run of 20"
        outcome = "finds nothing" if test.p > ALPHA else "is passed by chance"
        return f"Without denominators, {figures}: the test {outcome}, {verdict}."
    if test.p <= ALPHA:
        return (
            f"{figures}: some respond to the value beyond its numerator, which does not show that "
            "the network uses them or that they ignore cues such as the ratio of ink."
        )
    return (
        f"{figures}: no evidence of a code for the value beyond its numerator, nor proof of none."
    )
