"""What a class will ask for, so that it can be computed beforehand."""

from numsense_core.controls.readout import Readout
from numsense_core.counting.experiments import SERIES, experiment_trial, variety_trial
from numsense_core.counting.recipe import Recipe
from numsense_core.networks.catalogue import twin_of
from numsense_core.neurons.population import LevelMeans
from numsense_core.runtime.job import Job
from numsense_core.stimuli.catalogue import DESIGNS, FRACTION_FORMATS
from numsense_core.studies.study import Study
from numsense_core.studies.study_job import StudyJob

#: Whole numbers in other looks.
RESTYLINGS = ({"shape": "triangle"}, {"shape": "square"}, {"colour": "red"}, {"outline": True})


def warm_jobs(network: str = "vgg16", *, extras: bool = True) -> list[Job]:
    """The tour and the pages as they first open; then, as extras, other looks and formats."""
    whole = Study(network=network)
    deepest, fresh = whole.chosen_layers[-1].name, whole.split()[1]
    dots, *other_formats = (whole.on(DESIGNS[name]()) for name in FRACTION_FORMATS)
    jobs: list[Job] = [
        StudyJob(study=whole),
        StudyJob(study=dots),
        StudyJob(study=dots.restyled(denominator_erased=True).replace(layers=(deepest,))),
        StudyJob(study=fresh, grids=()),
        Readout(study=whole),
        StudyJob(study=whole.with_network(twin_of(network))),
        LevelMeans(study=fresh, layer=deepest),
        *(experiment_trial(numbers) for numbers in SERIES.values()),
        variety_trial(Recipe()),
    ]
    if extras:
        restyled = [whole.restyled(**changes) for changes in RESTYLINGS]
        jobs += [StudyJob(study=study) for study in (*restyled, *other_formats)]
    return jobs
