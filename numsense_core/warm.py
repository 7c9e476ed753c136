"""What visitors will ask for, so that it can be got ready beforehand."""

from numsense_core.analyses.ladder import Ladder
from numsense_core.analyses.registry import ANALYSES, on_page
from numsense_core.analyses.replication import Replication
from numsense_core.analyses.selectivity.analysis import Selectivity
from numsense_core.analyses.steps import over_tiles
from numsense_core.counting.experiments import SERIES, experiment_trial, variety_trial
from numsense_core.counting.recipe import Recipe
from numsense_core.networks.device import best_device
from numsense_core.runtime.job import Job
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.stimuli.catalogue import DESIGNS, FRACTION_FORMATS
from numsense_core.stimuli.whole import WholeNumbers
from numsense_core.studies.study import Study
from numsense_core.sweeps.over_training import OverTraining

#: Whole numbers in other looks.
RESTYLINGS = ({"shape": "triangle"}, {"shape": "square"}, {"colour": "red"}, {"outline": True})


def rehearse() -> None:
    """Load the libraries, the compiled loops and the usual network, by a tiny study that is not
    stored. A worker does this while it waits for its first job."""
    study = Study(stimuli=WholeNumbers(numerosities=(1, 2), levels=2))
    if not study.model.weights.is_here():
        study = study.replace(network="alexnet-untrained")
    labelling, criterion = study.labelling, Thresholds()
    orders = criterion.shuffles(labelling, 2, seed=0)
    count = criterion.null(labelling, criterion.stops.axes, orders, best_device())
    list(over_tiles(count, study.record(["conv5"])["conv5"], lambda done: None))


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
        usual = DESIGNS[next(iter(first.designs()), WholeNumbers.name)]
        jobs.append(first.from_settings(whole.on(usual()), {}).job)
    jobs += [*(experiment_trial(numbers) for numbers in SERIES.values()), variety_trial(Recipe())]
    jobs.append(OverTraining(recipe=Recipe()))
    if extras:
        restyled = [whole.restyled(**changes) for changes in RESTYLINGS]
        jobs += [Selectivity(study=study).job for study in (*restyled, *other_formats)]
    return list(dict.fromkeys(jobs))
