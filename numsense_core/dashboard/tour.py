"""The steps of the tour. Each has one control, one picture and one sentence."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import streamlit as st
from PIL import Image, ImageFilter

from numsense_core.analyses.selectivity.analysis import Selectivity
from numsense_core.analyses.selectivity.result import StudyResult
from numsense_core.charts import controls, neurons
from numsense_core.counting import tables
from numsense_core.counting.experiments import SERIES, experiment_trial
from numsense_core.dashboard import (
    counting_views,
    display,
    flash_game,
    jobs,
    ladder_view,
    state,
    study_views,
    unit_views,
)
from numsense_core.neurons.browsing import best_unit
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.stats.grid import STOPS
from numsense_core.stimuli.render import render
from numsense_core.stimuli.whole import WholeNumbers
from numsense_core.studies.study import Study


def try_it() -> None:
    st.markdown("Dots will flash too briefly to count. **Which half holds more?**")
    left, right = st.columns([2, 3], gap="large")
    with left:
        yours = flash_game.play()
    with right:
        trial, curves = experiment_trial(SERIES["compare"]), {}
        if jobs.follow("tour", trial):
            baseline = trial.tests[0]
            theirs = tables.by_ratio(
                baseline.images(trial.recipe), trial.required_answers(baseline)["network"]
            )
            curves["A network"] = flash_game.banded(theirs[["ratio", "accuracy"]])
        if len(yours):
            curves["You"] = flash_game.banded(yours)
        if curves:
            table = pd.concat(curves, names=["who"]).reset_index("who")
            display.chart(controls.ratio_curves(table, "who"), "your-ratio-curve", table)
    if "A network" in curves:
        close, far = curves["A network"]["accuracy"].iloc[[0, -1]]
        you = f"You got {yours['accuracy'].sum()} of {len(yours)}; a" if len(yours) else "A"
        display.finding(
            f"{you} network trained on this task gets {far:.0%} when one side has far more, and "
            f"{close:.0%} when the two are close."
        )


def confounds() -> None:
    st.markdown(
        "More dots usually means more ink, so a unit that only measures ink would **seem** to "
        "count. Such a stand-in is a *confound*."
    )
    same_ink = st.toggle("Give every image the same amount of ink")
    design = WholeNumbers()
    # Size is ink times the area of one dot.
    sizes = {n: design.unit_size * (4 / n if same_ink else n / 2) for n in design.numerosities}
    rows = [
        {"numerosity": n, "size": size, "spacing": design.unit_spacing} for n, size in sizes.items()
    ]
    images = [render(design.scene_at(index, row)) for index, row in enumerate(rows)]
    ink = [image[..., 0].sum() / 255 for image in images]
    display.gallery(
        images,
        [
            f"{n} dots, {area:.0f} px of ink".replace("1 dots", "1 dot")
            for n, area in zip(sizes, ink, strict=True)
        ],
    )
    lesson = (
        "but now the size of a dot gives the number away, so a fair test varies both"
        if same_ink
        else "so ink alone gives the number away"
    )
    display.finding(f"Five dots have {ink[-1] / ink[0]:.1f} times the ink of one, {lesson}.")


def shuffling() -> None:
    st.markdown(
        "Each point is one unit's response to one image. **R²** is the share of that scatter "
        "which the number of dots explains. To learn what luck alone gives, shuffle the labels: "
        "a *permutation test*."
    )
    if not (results := _whole_numbers(Thresholds())):
        return
    unit = best_unit(results, results.layers[-1].name)
    if not (profile := unit_views.profile_of(results.study, unit, results.criterion, "tour")):
        return
    presses = st.session_state.setdefault("shuffles", [])
    st.button(
        "Shuffle the labels",
        icon=":material/shuffle:",
        type="primary",
        on_click=presses.append,
        args=(None,),
    )
    shuffled = profile.shuffled(len(presses))
    curves = {"True labels": profile.tuning("numerosity")}
    if shuffled:
        curves["Shuffled labels"] = shuffled[-1].tuning("numerosity")
    table = pd.concat(curves, names=["labels"]).reset_index("labels")
    display.chart(neurons.tuning(curves, "numerosity"), "shuffled-tuning", table)
    sentence = (
        f"With the true labels, number explains {profile.explained:.0%} of this unit's scatter"
    )
    if shuffled:
        beaten = sum(other.explained >= profile.explained for other in shuffled)
        sentence += (
            f"; after this shuffle, {shuffled[-1].explained:.0%}, and {beaten} of your "
            f"{len(shuffled)} shuffles did as well"
        )
    display.finding(f"{sentence}.")


def number_neurons() -> None:
    st.markdown(
        "This network was never taught to count. A unit is **selective** if number explains "
        "enough of its responses, and the dots' size and spacing almost none. Grey shows what "
        "shuffled labels give, and **p** is how often they do as well as the true ones. The "
        "network's **layers** are numbered from the first, such as conv1, to the deepest."
    )
    target = st.select_slider("R² that number must exceed", STOPS.targets, 0.1, width=420)
    if results := _whole_numbers(Thresholds(target=target)):
        study_views.by_layer(results)
        display.finding(results.finding)


def a_blur() -> None:
    st.markdown(
        "Here is a model that **cannot count**: it only blurs the image, and each pixel of the "
        "blur is a unit. Give it the same test. Then add two harder ones: fresh images, and "
        "pairs in which *more* dots have *less* ink, outline or room."
    )
    blur = Study(network="blur")
    models = {"The blur": blur, "The network": state.usual_study("whole")}
    study = models[st.pills("Climb the ladder with", models, default="The blur", required=True)]
    images = [blur.draw()[index] for index in range(12, len(blur.draw()), 25)]
    display.gallery([_blurred(image) if study == blur else image for image in images], across=8)
    (results,) = study_views.follow_studies([(study, Thresholds())])
    ladder_view.follow([results])
    if results.measured:
        ladder_view.show(results)


def _blurred(image: np.ndarray) -> np.ndarray:
    """Brightened, since it would be too faint to see."""
    spread = Image.fromarray(image).filter(ImageFilter.BoxBlur(32))
    return np.asarray(spread.point(lambda level: min(255, 6 * level)))


def fractions() -> None:
    st.markdown(
        "Now the dots at the top left are a share of those at the bottom right. A real "
        "**fraction** unit needs both parts. The **ratio test** looks for units that follow the "
        "share even when the top part stays the same, so it must fail without the bottom one."
    )
    study = state.usual_study("side-by-side")
    if st.toggle("Erase the denominators"):
        study = study.restyled(denominator_erased=True).only(study.chosen_layers[-1].name)
    study_views.samples(study)
    analysis = Selectivity(study=study)
    ratios = analysis.so_far().ratios

    def is_ready() -> bool:
        return bool(analysis.ratio_test and analysis.ratio_test.is_done())

    if jobs.follow("study", analysis.job, enough=bool(ratios), news=is_ready) and ratios:
        display.finding(ratios.finding)


def counting_fails() -> None:
    st.markdown(
        "This other network **was** taught to count, on white circles. Has it learnt what a "
        "number is?"
    )
    trial = experiment_trial(SERIES["count"])
    if not counting_views.follow_training("counting", trial):
        return
    table = tables.generalisation(trial).set_index("test_set")
    name = st.pills("Test it on", table.index, default=table["accuracy"].idxmin(), required=True)
    test = next(test for test in trial.tests if test.name == name)
    counting_views.confusion(
        test.images(trial.recipe), trial.required_answers(test)["network"], test.name
    )
    accuracy = table["accuracy"]
    display.finding(
        f"It counts {accuracy.iloc[0]:.0%} of new white circles rightly, and {accuracy[name]:.0%} "
        "of these; guessing would get 17%."
    )


def _whole_numbers(thresholds: Thresholds) -> StudyResult | None:
    (results,) = study_views.follow_studies([(state.usual_study("whole"), thresholds)])
    return results if results.measured else None


STEPS: dict[str, Callable[[], None]] = {
    "Try it yourself": try_it,
    "Confounds": confounds,
    "R² and shuffling": shuffling,
    "Number neurons": number_neurons,
    "A blur passes too": a_blur,
    "Fractions": fractions,
    "Where counting fails": counting_fails,
}
