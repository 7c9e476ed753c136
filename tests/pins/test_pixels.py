"""Every documented figure rests on these images. `pytest --force-regen` pins them anew."""

import hashlib

from numsense_core import Intermixed, SideBySide, experiment_trial
from numsense_core.counting.experiments import SERIES
from numsense_core.stimuli.catalogue import DESIGNS, FRACTION_FORMATS
from numsense_core.stimuli.conflict import ConflictPairs


def pixels(images, count):
    return hashlib.sha256(b"".join(images[i].tobytes() for i in range(count))).hexdigest()[:16]


def test_designs(data_regression):
    designs = [design() for design in DESIGNS.values()]
    designs += [SideBySide(crossed=True), Intermixed(crossed=True)]
    drawn = {design.label: design.draw() for design in designs}
    data_regression.check({label: pixels(each, len(each)) for label, each in drawn.items()})


def test_conflict_and_scaling_images(data_regression):
    """Their signals are cached under their settings, so raise METHOD if these move."""
    designs = {"conflict": ConflictPairs()}
    for name in FRACTION_FORMATS:
        designs |= {f"{name} {k}": each for k, each in DESIGNS[name]().across_scales().items()}
    drawn = {name: design.draw() for name, design in designs.items()}
    data_regression.check({name: pixels(each, len(each)) for name, each in drawn.items()})


def test_counting_images(data_regression):
    found = {}
    for task, numbers in SERIES.items():
        trial = experiment_trial(numbers)
        sets = {test.name: test.images(trial.recipe) for test in trial.tests}
        sets["training"] = trial.recipe.training_set()
        found[task] = {name: pixels(images, 60) for name, images in sets.items()}
    data_regression.check(found)
