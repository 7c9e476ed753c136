"""What a class will ask for, so that it can be computed beforehand."""

from numsense_core.analyses.ladder import Ladder
from numsense_core.analyses.registry import ANALYSES, on_page
from numsense_core.analyses.replication import Replication
from numsense_core.analyses.selectivity.analysis import Selectivity
from numsense_core.counting.experiments import SERIES, experiment_trial, variety_trial
from numsense_core.counting.recipe import Recipe
from numsense_core.runtime.job import Job
from numsense_core.stimuli.catalogue import DESIGNS, FRACTION_FORMATS
from numsense_core.studies.study import Study

#: Whole numbers in other looks.
RESTYLINGS = ({"shape": "triangle"}, {"shape": "square"}, {"colour": "red"}, {"outline": True})


def warm_jobs(network: str = "vgg16", *, extras: bool = True) -> list[Job]:
    """The tour and the pages as they first open; then, as extras, other looks and formats."""
    whole, blur = Study(network=network), Study(network="blur")
    dots, *other_formats = (whole.on(DESIGNS[name]()) for name in FRACTION_FORMATS)
    erased = dots.restyled(denominator_erased=True).only(whole.chosen_layers[-1].name)
    jobs: list[Job] = [Selectivity(study=study).job for study in (whole, dots, erased, blur)]
    jobs += [Ladder(study=study).job for study in (blur, whole, dots)]
    jobs.append(Replication(study=whole).job)  # The fresh images on which single units are checked.
    for page in dict.fromkeys(analysis.page for analysis in ANALYSES.values()):
        first = on_page(page)[0]
        jobs.append(first.from_settings(dots if first.for_fractions else whole, {}).job)
    jobs += [*(experiment_trial(numbers) for numbers in SERIES.values()), variety_trial(Recipe())]
    if extras:
        restyled = [whole.restyled(**changes) for changes in RESTYLINGS]
        jobs += [Selectivity(study=study).job for study in (*restyled, *other_formats)]
    return list(dict.fromkeys(jobs))
