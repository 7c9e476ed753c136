"""Every documented figure rests on these images. `pytest --force-regen` pins them anew."""

import hashlib

from numsense_core import Intermixed, SideBySide, experiment_trial
from numsense_core.counting.experiments import SERIES
from numsense_core.stimuli.catalogue import DESIGNS


def pixels(images, count):
    return hashlib.sha256(b"".join(images[i].tobytes() for i in range(count))).hexdigest()[:16]


def test_designs(data_regression):
    designs = [design() for design in DESIGNS.values()]
    designs += [SideBySide(crossed=True), Intermixed(crossed=True)]
    drawn = {design.label: design.draw() for design in designs}
    data_regression.check({label: pixels(each, len(each)) for label, each in drawn.items()})


def test_counting_images(data_regression):
    found = {}
    for task, numbers in SERIES.items():
        trial = experiment_trial(numbers)
        sets = {test.name: test.images(trial.recipe) for test in trial.tests}
        sets["training"] = trial.recipe.training_set()
        found[task] = {name: pixels(images, 60) for name, images in sets.items()}
    data_regression.check(found)
