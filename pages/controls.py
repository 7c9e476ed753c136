import streamlit as st

from numsense_core.charts import controls as charts
from numsense_core.controls import replication, stability
from numsense_core.dashboard import display, jobs, sidebar, state, study_views
from numsense_core.dashboard.navigation import require_navigation
from numsense_core.dashboard.other_stimuli import against, other_stimuli
from numsense_core.networks.catalogue import model_titles, twin_of
from numsense_core.studies import findings
from numsense_core.studies.ratio_test import RatioTest
from numsense_core.studies.results import Results
from numsense_core.studies.study_job import StudyJob
from numsense_core.text import plain

require_navigation()
study = sidebar.study_controls()
thresholds = sidebar.threshold_controls(study, presets=False)
view = state.view("check", ["Other networks", "Replication", "Stability"])

if view == "Other networks":
    titles = {name: title for name, title in model_titles().items() if name != study.network}
    names = state.choices("Compare with", "networks", titles, [twin_of(study.network)])
    studies = [study, *(study.with_network(name).within_limit() for name in names)]
    for each in studies:
        each.check()
    if jobs.follow_when_asked(
        "controls", [StudyJob(study=each, grids=(thresholds.grid,)) for each in studies]
    ):
        results = [Results(each, thresholds) for each in studies]
        display.finding(findings.networks_finding(results))
        study_views.explain_if_empty(results[0])
        study_views.by_layer(results[0], results[1:])
        for each in studies:
            for sentence in findings.ratio_findings(RatioTest(study=each)):
                st.markdown(plain(f"{each.model.title}: {sentence}"))
    display.command("\n".join(each.command(thresholds=thresholds) for each in studies))

elif view == "Replication":
    other = other_stimuli(study, "Test the same units on")
    pair = (study, other) if other else study.split()
    if jobs.follow_when_asked("controls", replication.replication_jobs(*pair)):
        table = replication.replication(*pair, thresholds)
        display.finding(replication.replication_finding(table))
        lines = {"share": "Selective again", "chance": "Chance"}
        display.chart(
            charts.by_layer(table, "layer", lines, "Share of the selective units"),
            "replication",
            table,
        )
        st.caption("Chance is the same share among all the units that varied the first time.")
    display.command(
        study.command("control", "replication", thresholds=thresholds, **against(other))
    )

else:
    seeds = state.choice("Stimulus seeds", "seeds", range(2, 11), 3, st.select_slider, width=380)
    if jobs.follow_when_asked("controls", stability.stability_jobs(study, seeds)):
        by_seed, by_images = stability.stability(study, seeds, thresholds)
        display.finding(stability.stability_finding(by_seed, by_images))
        left, right = st.columns([3, 2])
        with left:
            display.chart(charts.over_seeds(by_seed.assign(series=study.label)), "seeds", by_seed)
        with right:
            display.chart(charts.over_images(by_images), "images", by_images)
        st.caption(
            "More images lower the R² that chance gives, so fewer units pass the target's "
            "threshold by luck, and more pass the confounds'."
        )
    display.command(study.command("control", "stability", thresholds=thresholds, seeds=seeds))
