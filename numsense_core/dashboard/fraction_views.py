"""The ratio test and the test of dissociability."""

import pandas as pd
import streamlit as st

from numsense_core.charts import selectivity as charts
from numsense_core.dashboard import display, jobs, state, study_views
from numsense_core.stats.thresholds import RatioThresholds
from numsense_core.stimuli.fractions import PARTS
from numsense_core.studies import findings
from numsense_core.studies.ratio_test import RatioTest, dissociability
from numsense_core.studies.results import Results
from numsense_core.studies.study import Study
from numsense_core.studies.study_job import StudyJob
from numsense_core.studies.tables import readable_ratios

_STOPS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5)
_LIMITS = {
    "value": "A ratio unit's R² for the value above",
    "trend": "R² for overall magnitude under",
    "partial": "R² for the value beyond the numerator above",
}


def headline(results: Results) -> None:
    """From the ratio test, since the paper's own test cannot tell a value from its numerator."""
    test = RatioTest(study=results.study)
    if test.obstacle:
        st.info(test.obstacle, icon=":material/help:")
    elif not results.complete or jobs.follow(f"ratio {results.study.stimuli.name}", [test]):
        for layer, found in test.results().items():
            passed = found.p <= findings.ALPHA
            word = "Passes the ratio test" if passed else "Does not pass the ratio test"
            sentence = findings.ratio_finding(layer, found, erased=test.erased)
            display.verdict(word, sentence, passed=passed)


def ratio_settings(study: Study) -> tuple[list[str], RatioThresholds, bool]:
    """The layers, the thresholds, and whether the control is wanted."""
    st.markdown(
        "A **ratio unit** follows the value, ignores overall magnitude, and still follows the "
        "value among images with the same numerator. Chance is found by shuffling those images."
    )
    names, usual, limits = [layer.name for layer in study.chosen_layers], RatioThresholds(), {}
    with st.expander("Layers and thresholds"):
        layers = state.choices("Layers", "ratio_layers", names, names[-1:])
        for column, (name, label) in zip(st.columns(3), _LIMITS.items(), strict=True):
            limits[name] = state.choice(
                label, f"ratio_{name}", _STOPS, getattr(usual, name), column.select_slider
            )
    control = state.switch(
        "Control: erase the denominators",
        "control",
        help="Without them there is no fraction, so a sound test must fail.",
    )
    return layers, RatioThresholds(**limits), control


def ratio_test(results: Results, layers: list[str], limits: RatioThresholds, control: bool) -> None:
    study, name = results.study, results.study.stimuli.name
    test = RatioTest(study=study, layers=layers, thresholds=limits)
    if (
        test.obstacle
        or not (test.is_done() or results.complete)
        or not jobs.follow(f"ratio view {name}", [test])
    ):
        return
    _null(test, name)
    shown = [study.replace(layers=test.layer_names)]
    erased = study.restyled(denominator_erased=True).replace(layers=test.layer_names)
    if control and jobs.follow(
        f"erased {name}", [StudyJob(study=erased), test.replace(study=erased)]
    ):
        shown.append(erased)
        st.markdown("**With the denominators erased**")
        study_views.samples(erased, across=8)
        _null(test.replace(study=erased), f"{name}-erased")
        paper = findings.selectivity_finding(Results(erased, results.thresholds))
        display.caption(f"The paper's test, on these images that hold no fraction: {paper}")
    thresholds = ",".join(str(value) for _, value in limits)
    commands = (each.command("control", "ratio", ratio_thresholds=thresholds) for each in shown)
    display.command("\n".join(commands))


def _null(test: RatioTest, name: str) -> None:
    layer, found = list(test.results().items())[-1]
    usual = RatioTest(study=test.study)
    if test.erased or (layer, test.thresholds) != (*usual.layer_names, usual.thresholds):
        st.markdown(findings.ratio_finding(layer, found, erased=test.erased))  # Else the headline.
    display.chart(
        charts.null_histogram(found.null, found.observed, f"Ratio units in {layer}"),
        f"ratio-null-{name}",
        pd.DataFrame({"ratio_units": found.null}),
    )
    display.table(readable_ratios(test.table()), f"ratio-test-{name}", test.table())


def dissociable(results: Results, layer: str, *, narrow: bool) -> None:
    """The paper's Figure 5."""
    found, name = dissociability(results.study, layer), results.study.stimuli.name
    st.markdown(
        f"**{found.units:,} units** of {layer} meet the printed criterion (the box). That shows "
        "little about the network: a unit coding nothing but the value would fail it too, with an "
        f"R² of {found.ideal['numerator']:.2f} for the numerator."
    )
    for part, place in zip(PARTS, [st.container()] * 2 if narrow else st.columns(2), strict=True):
        with place:
            table = results.density(layer, part)
            display.chart(
                charts.density(table, "value", part, (0.001, 0.1), found.ideal[part]),
                f"dissociability-{name}-{part}",
                table,
            )
