"""Reference observers: what the shortcuts achieve, and that every test can be solved."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.stats import multivariate_normal

from numsense_core.counting.image_sets import COUNTS, ImageSet, Task
from numsense_core.stimuli.measure import NEIGHBOURS, edge_length

INK, EDGE, PARTS = range(3)
#: Training images that the observers learn from.
LESSONS = 1200


def features(image: np.ndarray, task: Task) -> np.ndarray:
    """Log ink, log edge length and connected components: in a comparison, right less left.

    In an edge map, the ink is the area that the contours enclose.
    """
    if task != "compare":
        return _features(image, task)
    left, right = np.split(image, 2, axis=1)
    return _features(right, task) - _features(left, task)


def _features(image: np.ndarray, task: Task) -> np.ndarray:
    red, green, blue = np.abs(image.astype(np.int16) - image[0, 0]).transpose(2, 0, 1)
    contrast = (red + green + blue).astype(np.float32)
    ink = contrast / max(1, contrast.max())
    parts = ndimage.label(ink > 0, NEIGHBOURS)[1]
    if task == "edges":
        enclosed = ndimage.label(np.pad(ink == 0, 1, constant_values=True))[0] != 1
        return np.array([np.log1p(enclosed.sum()), np.log1p(ink.sum()), parts])
    return np.array([np.log1p(ink.sum()), np.log1p(edge_length(ink)), parts])


@dataclass(frozen=True, eq=False)
class Observers:
    """Two Gaussian classifiers, fitted to the network's own training images, and a counter."""

    task: Task
    lessons: np.ndarray
    classes: np.ndarray

    @classmethod
    def taught_on(cls, training: ImageSet) -> "Observers":
        shown = range(min(LESSONS, len(training)))
        lessons = np.array([features(training[index], training.task) for index in shown])
        return cls(training.task, lessons, training.classes[: len(lessons)])

    def answers(self, seen: np.ndarray) -> dict[str, np.ndarray]:
        """Each observer's class for each row of ``features``."""
        parts = seen[:, PARTS].astype(int)
        return {
            "equalised": self._likeliest(seen, [EDGE if self.task == "edges" else INK]),
            "shortcut": self._likeliest(seen, [INK, EDGE]),
            "counter": parts > 0 if self.task == "compare" else parts.clip(1, max(COUNTS)) - 1,
        }

    def _likeliest(self, seen: np.ndarray, columns: list[int]) -> np.ndarray:
        likelihoods = []
        for answer in np.unique(self.classes):
            examples = self.lessons[self.classes == answer][:, columns]
            spread = np.cov(examples.T) + 1e-8 * np.eye(len(columns))
            likelihoods.append(
                multivariate_normal(examples.mean(0), spread).logpdf(seen[:, columns])
            )
        return np.argmax(likelihoods, axis=0)
