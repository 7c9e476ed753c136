"""A study's results in a sentence."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from numsense_core.stats.inference import PermutationResult
from numsense_core.stats.labels import KNOTS, is_continuous, read_labels
from numsense_core.studies.features import chance_levels
from numsense_core.studies.ratio_test import RatioTest
from numsense_core.studies.results import Results
from numsense_core.text import counted, listing, p_value, percent, words

ALPHA = 0.05
FRACTION_CAVEAT = (
    "This is the paper's test. Units that merely count the numerator pass it too, so it does not "
    "show a code for fractions."
)


def criterion(results: Results) -> str:
    """What selective means here."""
    roles, thresholds = results.study.stimuli.roles, results.thresholds
    measure = "R²" if results.study.regression.balanced else "partial R²"
    text = f"Selective: {measure} above {thresholds.target:g} for {words(roles.target)}"
    if roles.confounds:
        text += f", and under {thresholds.confound:g} for {_names(roles.confounds)}"
    if roles.constants:
        return f"{text}. Held constant by design, and so not tested: {_names(roles.constants)}."
    return f"{text}."


def methods(results: Results) -> str:
    """A methods paragraph, from the settings in force."""
    study, stimuli, roles = results.study, results.study.draw(), results.study.stimuli.roles
    side, levels = study.model.architecture.side, stimuli.labels[roles.target].nunique()
    units = sum(layer.units for layer in study.chosen_layers)
    where = f" {'after' if study.relu else 'before'} the activation function"
    design = (
        f"We showed {len(stimuli):,} images of {side} × {side} px ({study.stimuli.label}; "
        f"{levels} levels of {words(roles.target)}; seed {study.stimuli.seed}) to "
        f"{study.model.title}, and read {units:,} units in {len(study.chosen_layers)} of its "
        f"layers{where * study.reads_activations}, in float32. "
        f"{analysis(results)} {criterion(results)} Proportions are of all of a layer's units, and "
        "units that never varied counted as not selective."
    )
    if results.refusal:
        return design
    return (
        f"{design} p is (1 + draws at least as large) / (1 + {study.permutations:,} draws), with a "
        "99% Clopper–Pearson interval, and was adjusted across layers by Westfall and Young's "
        "min-p."
    )


def analysis(results: Results) -> str:
    """How sensitivity was measured, and what was shuffled."""
    study, roles = results.study, results.study.stimuli.roles
    if study.outdated:
        return f"This study was saved with another analysis than today's. {results.caveat}"
    measure = "Sensitivity was the R² of a one-way, dummy-coded regression"
    if not study.regression.balanced:
        labels, tested = study.draw().labels, (roles.target, *roles.confounds)
        measure = "The set is unbalanced or continuous, so sensitivity was a partial R²"
        if smooth := [name for name in tested if is_continuous(read_labels(labels[name]))]:
            measure += f", with a natural cubic spline of {KNOTS} knots for {_names(smooth)}"
    if results.refusal:
        return f"{measure}. {results.caveat}"
    how = f"among images with the same {_names(roles.cells)}"
    if results.thresholds.free_shuffle or not roles.cells:
        how = "freely"
    elif study.regression.chain:
        how = (
            "by a conditional permutation test (Berrett et al. 2020) that kept their covariances "
            f"with {_names(roles.cells)}"
        )
    return f"{measure}, and the labels for {words(roles.target)} were shuffled {how}."


def _names(features: Sequence[str]) -> str:
    return listing([words(name) for name in features])


def selectivity_finding(results: Results) -> str:
    """About the deepest layer that has been measured."""
    return f"{_selectivity(results)} {results.caveat}".rstrip()


def _selectivity(results: Results) -> str:
    row, target = results.table.iloc[-1], words(results.study.stimuli.roles.target)
    if not row.selective:
        return f"No unit in {row.layer} is selective for {target} at these thresholds."
    opening = (
        f"In {row.layer}, {percent(row.proportion)} of units ({row.selective:,}) are selective "
        f"for {target}"
    )
    if results.refusal:
        return f"{opening}."
    if row.layer not in results.tests:
        return f"{opening}; the comparison with chance is on its way."
    verdict = "more than" if row.p <= ALPHA else "not reliably more than"
    return (
        f"{opening}, {verdict} the {percent(row.null_median)} that shuffled labels give "
        f"(p = {p_value(row.p)})."
    )


def overlay_tables(results: Results, others: Sequence[Results]) -> dict[str, pd.DataFrame]:
    """Each result's table for a chart, under a name that says how it differs from the first."""
    networks = {each.study.network for each in (results, *others)}
    tables: dict[str, pd.DataFrame] = {}
    for each in (results, *(other for other in others if other.measured)):
        study, limits, name = each.study, each.thresholds, each.study.label
        if len(networks) > 1 and study.model.title not in name:
            name += f", {study.model.title}"
        if limits != results.thresholds:
            name += f" at {limits.target:g}, {limits.confound:g}"
        if name in tables and each.layers != results.layers:
            name += f", {counted(len(each.layers), 'layer')}"
        tables.setdefault(name, each.by_depth)
    return tables


def networks_finding(studies: Sequence[Results]) -> str:
    rows = [(results.study.model.title, results.table.iloc[-1]) for results in studies]
    shares = [
        f"{percent(row.proportion)} in {row.layer} of {title}"
        + ("" if np.isnan(row.p) else f" (p = {p_value(row.p)})")
        for title, row in rows
    ]
    sentence = f"The share of selective units is {listing(shares)}."
    return f"{sentence} {studies[0].caveat}".rstrip()


def ratio_findings(test: RatioTest) -> list[str]:
    """For each layer whose test is ready: none, unless the stimuli are fractions."""
    return [ratio_finding(*found, erased=test.erased) for found in test.results().items()]


def ratio_methods(test: RatioTest) -> str:
    limits = test.thresholds
    return (
        f"A ratio unit had an R² above {limits.value:g} for the value, an R² under "
        f"{limits.trend:g} for the trend on the log denominator, and a partial R² above "
        f"{limits.partial:g} for the value given the numerator. All three were recomputed for "
        f"{test.study.permutations:,} shuffles among images with the same numerator."
    )


def why_empty(results: Results) -> str:
    """Why no unit is selective."""
    roles, thresholds = results.study.stimuli.roles, results.thresholds
    chance = chance_levels(results.study)
    if strict := [name for name in roles.confounds if thresholds.confound < chance[name]]:
        return (
            f"Even a unit that responds with pure noise has an R² of about {chance[strict[0]]:.3f} "
            f"for {_names(strict)}, so hardly any unit stays under "
            f"{thresholds.confound:g}. Raise the confound threshold above chance."
        )
    return (
        f"No unit has a {words(roles.target)} R² above {thresholds.target:g} and passes the "
        "confound test too. Lower that threshold, or raise the one for confounds."
    )


def ratio_finding(layer: str, test: PermutationResult, *, erased: bool = False) -> str:
    figures = (
        f"the ratio test finds {counted(test.observed, 'unit')} in {layer}, against "
        f"{np.median(test.null):,.0f} with shuffled labels (p = {p_value(test.p)})"
    )
    if erased:
        if test.p > ALPHA:
            return f"Without denominators, {figures}: no more than chance, as it should."
        return (
            f"Without denominators, {figures}: the control has failed, as chance makes it in at "
            f"most 1 run in {round(1 / test.p):,}. Repeat it with another seed, and unless it then "
            "passes, do not rely on the ratio test for these stimuli."
        )
    figures = figures[0].upper() + figures[1:]
    if test.p <= ALPHA:
        return (
            f"{figures}: some respond to the value beyond its numerator, which does not show that "
            "the network uses them or that they ignore cues such as the ratio of ink."
        )
    return (
        f"{figures}: no evidence of a code for the value beyond its numerator, nor proof of none."
    )
