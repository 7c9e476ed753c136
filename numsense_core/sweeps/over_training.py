"""When does it appear? A counting classifier's units and answers, epoch by epoch."""

from dataclasses import dataclass
from io import StringIO

import numpy as np
import pandas as pd

from numsense_core.analyses.conflict import Conflict
from numsense_core.analyses.selectivity.analysis import Selectivity
from numsense_core.counting import files
from numsense_core.counting.experiments import BASELINE, SERIES, experiment_trial
from numsense_core.counting.recipe import Recipe
from numsense_core.counting.trial import BATCH
from numsense_core.errors import MissingResult
from numsense_core.networks.device import on_best_device
from numsense_core.recording.steps import METHOD
from numsense_core.results.figure import Figure
from numsense_core.results.result import Result
from numsense_core.runtime.cache import Entry
from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import Progress, part_of, silent
from numsense_core.spec import command_line
from numsense_core.stats.verdicts import PASSES
from numsense_core.studies.study import Study
from numsense_core.text import percent

#: The convolutions, and the two hidden dense layers.
LAYERS = ("all", "fc6", "fc7")
#: Of each class, in each test set.
TEST_IMAGES = 100


@dataclass(eq=False, repr=False, kw_only=True)
class TrainingResult(Result):
    """``table`` has a row per ``epoch`` and ``layer``: its ``units``, the ``selective`` ones with
    their ``proportion`` and ``p``, and their ``conflict`` accuracy in the worst condition, with the
    ``verdict``. ``network`` is that epoch's name, for any study.

    ``generalisation`` has the classifier's own ``accuracy`` by ``epoch`` and ``test_set``.
    """

    generalisation: pd.DataFrame
    further: list[str]

    @property
    def remarks(self) -> list[str]:
        return self.further

    def figures(self) -> list[Figure]:
        from numsense_core.charts import training as charts

        table, answers = self.table, self.generalisation
        shares = "The share of units that are selective for number. Solid points have p ≤ .05."
        pairs = "Those units in the hardest condition of cue conflict. Solid points pass all four."
        own = "The classifier's own answers. It learns from images like the baseline's."
        return [
            Figure("selective", shares, charts.selective(table), table),
            Figure("conflict", pairs, charts.conflict(table), table),
            Figure("accuracy", own, charts.accuracy(answers), answers),
        ]


@dataclass(frozen=True)
class _Tables(Entry):
    """``units`` and ``answers`` as CSV, so that a page need not gather them from every epoch."""

    version = METHOD

    epochs: tuple[files.ClassifierWeights, ...]


class OverTraining(Job):
    recipe: Recipe

    @property
    def title(self) -> str:
        return f"Over training: {self.recipe.label}"

    def is_done(self) -> bool:
        return files.is_finished(self.recipe) and self._tables.remembered() is not None

    def work(self, progress: Progress) -> None:
        from numsense_core.counting.training import train

        on_best_device(lambda: train(self.recipe, progress, with_epochs=True))
        epochs = self.recipe.kept_epochs
        units = [
            self._units(each, part_of(progress, n, len(epochs))) for n, each in enumerate(epochs)
        ]
        tables = {
            "units": pd.concat(units),
            "answers": on_best_device(lambda: self._answers(progress)),
        }
        self._tables.put({name: table.to_csv(index=False) for name, table in tables.items()})

    def result(self) -> TrainingResult:
        if (found := self._tables.remembered()) is None:
            raise MissingResult("A result has left the cache. Run it again.")
        units, answers = (pd.read_csv(StringIO(str(found[name]))) for name in ("units", "answers"))
        recipe = self.recipe
        last = files.epoch_path(recipe, recipe.epoch_count)
        is_same = files.read(last).checksum == files.read(files.finished_path(recipe)).checksum
        again = "These epochs come from training it again, which ended in slightly other weights."
        options = {"experiment": SERIES[recipe.task][0], **recipe.command_options()}
        return TrainingResult(
            title=self.title,
            table=units,
            generalisation=answers,
            finding=_finding(units, answers),
            further=["This is one run of training, and another seed may differ."]
            + [again] * (not is_same),
            methods=(
                "The classifier was kept before training and after each epoch shown. At each, its "
                "convolutions and hidden dense layers had the default study of whole numbers and "
                f"its test of cue conflict. It was also tested on {TEST_IMAGES} images a class "
                "in each set. No p is corrected for the number of epochs."
            ),
            command=command_line(["counting"], options | {"over_training": True}),
        )

    @property
    def _tables(self) -> _Tables:
        paths = (files.epoch_path(self.recipe, epoch) for epoch in self.recipe.kept_epochs)
        return _Tables(tuple(files.ClassifierWeights(str(path)) for path in paths))

    def _units(self, epoch: int, progress: Progress) -> pd.DataFrame:
        study = Study(network=files.epoch_path(self.recipe, epoch).stem, layers=LAYERS)
        table = Selectivity(study=study).compute(part_of(progress, 0, 2)).table
        pairs = Conflict(study=study).compute(part_of(progress, 1, 2)).table.groupby("layer")
        worst = pairs.agg(conflict=("accuracy", "min"), verdict=("verdict", "first"))
        table = table[["layer", "units", "selective", "proportion", "p"]].join(worst, on="layer")
        table.insert(0, "epoch", epoch)
        return table.assign(network=study.network)

    def _answers(self, progress: Progress) -> pd.DataFrame:
        from numsense_core.counting.classifier import read_classifier

        recipe, rows = self.recipe, []
        tests = experiment_trial(SERIES[recipe.task], test_images=TEST_IMAGES).tests
        tests = (tests[0].replace(styles=recipe.training_set().styles), *tests[1:])
        for number, test in enumerate(tests):
            images = test.images(recipe)
            spans = (range(len(images))[at : at + BATCH] for at in range(0, len(images), BATCH))
            batches = list(map(images.stack, spans))
            for epoch in recipe.kept_epochs:
                progress("Testing each epoch", number / len(tests))
                predict = read_classifier(files.epoch_path(recipe, epoch)).predict
                right = np.concatenate(list(map(predict, batches))) == images.classes
                rows.append((epoch, test.name, right.mean()))
        return pd.DataFrame(rows, columns=["epoch", "test_set", "accuracy"])


def over_training(recipe: Recipe, *, progress: Progress = silent) -> TrainingResult:
    """A classifier's selective units, cue conflict and generalisation at each epoch that it keeps.

    It is trained if need be, and trained again if its epochs are not on this machine.
    """
    (job := OverTraining(recipe=recipe)).run(progress)
    return job.result()


def _finding(units: pd.DataFrame, answers: pd.DataFrame) -> str:
    deepest = units[units["layer"] == LAYERS[-1]].set_index("epoch")
    own = answers[answers["test_set"] == BASELINE]["accuracy"]
    first, last = map(percent, deepest["proportion"].iloc[[0, -1]])
    final = answers[answers["epoch"] == deepest.index[-1]].set_index("test_set")["accuracy"]
    failing = deepest.index[deepest["verdict"] != PASSES]
    lasting = deepest.index[deepest.index > max(failing, default=-1)]
    ending = "in the end do not pass cue conflict"
    if len(lasting):
        ending = f"pass cue conflict from epoch {lasting[0]} on"
    return (
        f"As accuracy goes from {own.iloc[0]:.1%} to {own.iloc[-1]:.1%}, the selective units of "
        f"{LAYERS[-1]} go from {first} to {last}, and {ending}. At the end its worst test set "
        f"is {final.idxmin().replace('-', ' ')}, at {final.min():.1%}."
    )
