"""Our version of every results figure and table of the two papers."""

from dataclasses import replace
from pathlib import Path

from numsense_core.analyses.selectivity import figures, published
from numsense_core.analyses.selectivity.analysis import run_study
from numsense_core.analyses.selectivity.dissociability import dissociability_figures
from numsense_core.analyses.selectivity.result import StudyResult
from numsense_core.counting import figures as counting
from numsense_core.counting.experiments import BASELINE, SERIES, experiment_trial
from numsense_core.counting.published import SOURCE, TABLES
from numsense_core.errors import InputError
from numsense_core.exchange.figures import of_stimuli
from numsense_core.results.figure import Figure, Plate, write_figures
from numsense_core.results.pictures import Layout
from numsense_core.runtime.progress import Progress, part_of, silent
from numsense_core.runtime.stamped import require_folder
from numsense_core.stimuli.catalogue import DESIGNS
from numsense_core.studies.study import Study

PAPERS = ("chuang", "wu")


def paper_figures(
    folder: str | Path,
    format: str = "svg",
    width: str = "170mm",
    *,
    linear: bool = False,
    paper: str | None = None,
    network: str = "vgg16",
    classifier: str = "compact",
    seed: int = 0,
    progress: Progress = silent,
) -> list[Figure]:
    """Write our version of every results figure and table of both papers, with an ``index.html``.

    ``paper`` is ``"chuang"`` or ``"wu"`` for one alone. The first is run on the ``network``, and
    the second trains the ``classifier``, which may be ``"alexnet"``. The rest is as in
    ``save_figures``.
    """
    layout, study = Layout(format=format, width=width, linear=linear), Study(network=network)
    if (paper := paper and paper.lower()) and paper not in PAPERS:
        raise InputError(f"There is no paper '{paper}'. Choose {' or '.join(PAPERS)}.")
    trials = {
        task: experiment_trial(n, network=classifier, seed=seed) for task, n in SERIES.items()
    }
    require_folder(Path(folder))
    found, notes = [], ["Everything is measured by numsense, unless it is marked as published."]
    if paper != "wu":
        names = ("whole", "side-by-side", "intermixed")
        whole, *fractions = (
            run_study(study.on(DESIGNS[name](seed=seed)), progress=part_of(progress, n, len(names)))
            for n, name in enumerate(names)
        )
        found += _chuang(whole, fractions)
        notes += [whole.methods, published.NO_REPLICATION]
    if paper != "chuang":
        for n, trial in enumerate(trials.values()):
            trial.run(part_of(progress, n, len(trials)))
        for (task, name), number in TABLES.items():
            test = next(test for test in trials[task].tests if test.name == name)
            if (task, name) == ("edges", BASELINE):
                found.append(_as(SOURCE, "Figure 10", counting.edge_pixels(trials[task], test, "")))
            found.append(_as(SOURCE, f"Table {number}", counting.matrices(trials[task], test, "")))
    write_figures(found, Path(folder), layout, "The papers' figures and tables, by numsense", notes)
    return found


def _chuang(whole: StudyResult, fractions: list[StudyResult]) -> list[Figure]:
    ends = list(dict.fromkeys([whole.layers[0].name, whole.layers[-1].name]))
    titled = {each.study.stimuli.title: each for each in (whole, *fractions)}
    of_fractions = dict(list(titled.items())[1:])

    def by_layer(result: StudyResult) -> Figure:
        paper = published.comparable(result.study, result.criterion)
        return figures.by_layer(figures.overlay(result, []), paper)

    spaces = [
        (title, of_stimuli(each.study.measured, each.study.roles.target)[-1])
        for title, each in list(titled.items())[:2]
    ]
    histograms = [
        [
            (f"{title}, {layer}", figure)
            for layer, figure in zip(ends, figures.histograms(each, ends), strict=True)
        ]
        for title, each in titled.items()
    ]
    densities = [
        [
            (f"{title}, {layer}, {part}", figure)
            for part, figure in dissociability_figures(each, layer).items()
        ]
        for title, each in of_fractions.items()
        for layer in ends
    ]
    plates = [
        Plate.of("", "The stimulus spaces.", [spaces]),
        Plate.of("", "Sensitivities in the first and the last layer.", histograms),
        replace(by_layer(whole), caption="Units selective for whole numbers, by layer."),
        Plate.of(
            "",
            "Units selective for fractions, by layer.",
            [[(t, by_layer(r))] for t, r in of_fractions.items()],
        ),
        Plate.of(
            "",
            "Sensitivity to the value against that to each part. The box is the printed criterion.",
            densities,
        ),
    ]
    return [
        _as(published.SOURCE, f"Figure {number}", plate) for number, plate in enumerate(plates, 1)
    ]


def _as(source: str, title: str, figure: Figure) -> Figure:
    name = f"{source.split(',')[0]} {title}".lower().replace(" ", "-")
    return replace(figure, name=name, caption=f"After {source}, {title}. {figure.caption}")
