"""Training a classifier if need be, and recording its answers and the observers' on test sets."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np
from pydantic import Field

from numsense_core.counting import files
from numsense_core.counting.image_sets import ImageSet
from numsense_core.counting.recipe import Recipe
from numsense_core.counting.styles import Style
from numsense_core.errors import MissingResult
from numsense_core.networks.device import on_best_device
from numsense_core.networks.weights import WeightsFile
from numsense_core.runtime.cache import Entry
from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import Progress
from numsense_core.runtime.store import Arrays
from numsense_core.spec import Spec, digest

BATCH = 200


class Test(Spec):
    __test__ = False  # Not one of pytest's.

    name: str
    styles: tuple[Style, ...]
    size: Annotated[int, Field(ge=1, le=60_000)]

    def images(self, recipe: Recipe) -> ImageSet:
        side = recipe.learner.architecture.side
        return ImageSet(recipe.task, self.styles, self.size, side, recipe.seed, f"test {self.name}")


class Trial(Job):
    recipe: Recipe
    tests: tuple[Test, ...] = ()

    @property
    def title(self) -> str:
        return self.recipe.label

    @property
    def trained(self) -> bool:
        return files.is_finished(self.recipe)

    def is_done(self) -> bool:
        return self.trained and all(self.answers(test) for test in self.tests)

    def answers(self, test: Test) -> Arrays | None:
        """For each image: the network's class, each observer's, and the image's features."""
        return self._entry(test).read() if self.trained else None

    def required_answers(self, test: Test) -> Arrays:
        if (answers := self.answers(test)) is None:
            raise MissingResult(f"The cache no longer holds the test {test.name}. Run it again.")
        return answers

    def work(self, progress: Progress) -> None:
        on_best_device(lambda: self._train_and_test(progress))

    def _train_and_test(self, progress: Progress) -> None:
        from numsense_core.counting.classifier import load_classifier
        from numsense_core.counting.observers import Observers, features
        from numsense_core.counting.training import train

        train(self.recipe, progress)
        if not (missing := [test for test in self.tests if not self.answers(test)]):
            return
        classifier, observers = (
            load_classifier(self.recipe),
            Observers.taught_on(self.recipe.training_set()),
        )
        done, total = 0, sum(test.size for test in missing)
        for test in missing:
            images, predicted, seen = test.images(self.recipe), [], []
            for start in range(0, test.size, BATCH):
                progress("Testing", done / total)
                batch = images.stack(range(start, min(start + BATCH, test.size)))
                predicted.append(classifier.predict(batch))
                seen += [features(image, images.task) for image in batch]
                done += len(batch)
            answers = {"network": np.concatenate(predicted), **observers.answers(np.array(seen))}
            self._entry(test).put(answers | {"features": np.array(seen)})

    def _entry(self, test: Test) -> "Answers":
        images = test.images(self.recipe)
        weights = WeightsFile(str(files.finished_path(self.recipe)))
        return Answers(weights, images, _sample_digest(images))


@dataclass(frozen=True)
class Answers(Entry):
    weights: WeightsFile
    images: ImageSet
    sample: str


@lru_cache(maxsize=128)
def _sample_digest(images: ImageSet) -> str:
    """Drawing a whole set takes seconds, and any change to the drawing shows in a few images."""
    return digest(images.stack(range(min(12, len(images)))).data)
