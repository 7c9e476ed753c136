"""The ratio test and the test of dissociability."""

from dataclasses import replace

import streamlit as st

from numsense_core.analyses.ratio import RatioResult, RatioTest
from numsense_core.analyses.selectivity.analysis import Selectivity
from numsense_core.analyses.selectivity.dissociability import dissociability, dissociability_figures
from numsense_core.analyses.selectivity.result import StudyResult
from numsense_core.dashboard import analysis_panel, display, jobs, state, study_views
from numsense_core.dashboard.widgets import spec_settings
from numsense_core.stats.criteria.ratio import RatioThresholds


def ratio_settings(results: StudyResult) -> tuple[list[str], RatioThresholds, bool]:
    """The layers, the thresholds, and whether the control is wanted."""
    st.markdown(RatioTest().introduction)
    names = [layer.name for layer in results.layers]
    with st.expander("Layers and thresholds"):
        layers = state.choices("Layers", "ratio_layers", names, names[-1:])
        limits = RatioThresholds(**spec_settings(RatioThresholds))
    control = state.switch(
        "Control: erase the denominators",
        "control",
        help="Without them there is no fraction, so a sound test must fail.",
    )
    return layers, limits, control


def ratio_test(
    results: StudyResult, name: str, layers: list[str], limits: RatioThresholds, control: bool
) -> None:
    test = RatioTest(study=results.study.only(*layers), criterion=limits)
    if reason := limits.unsuitable(results.study.labelling):
        st.info(reason, icon=":material/help:")
        return
    if not (results.complete or test.is_done()) or not jobs.follow(f"ratio view {name}", test):
        return
    shown = [_null(test, name)]
    if control and (twin := test.study.control_twin()):
        paper, erased = (
            Selectivity(study=twin, criterion=results.criterion),
            test.replace(study=twin),
        )
        if (
            jobs.follow(f"erased {name}", erased if paper.is_done() else paper.job)
            and erased.is_done()
        ):
            st.markdown("**With the denominators erased**")
            study_views.samples(twin, across=8)  # type: ignore[arg-type]
            shown.append(_null(erased, f"{name}-erased"))
            finding = paper.so_far().finding
            display.caption(f"The paper's test, on these images that hold no fraction: {finding}")
    display.command("\n".join(each.command for each in shown))
    with st.container(horizontal=True):
        analysis_panel.files(shown[0], f"ratio-{name}")


def _null(test: RatioTest, name: str) -> RatioResult:
    result = test.result()
    st.markdown(result.finding)
    analysis_panel.figures(result.figures(), f"-{name}")
    (worded,) = result.tables().values()
    shown = worded[["Layer", "p", "Ratio units", "Null median", "99% interval of p"]]
    display.table(shown, f"ratio-test-{name}", result.table)
    return result


def dissociable(results: StudyResult, layer: str, name: str, *, narrow: bool) -> None:
    """The paper's Figure 5."""
    found = dissociability(results, layer)
    st.markdown(
        f"**{found.units:,} units** of {layer} meet the printed criterion (the box). That shows "
        "little about the network: a unit coding nothing but the value would fail it too, with an "
        f"R² of {found.ideal['numerator']:.2f} for the numerator."
    )
    shown = [replace(each, caption="") for each in dissociability_figures(results, layer).values()]
    analysis_panel.figures(shown, f"-{name}", across=1 if narrow else 2)
