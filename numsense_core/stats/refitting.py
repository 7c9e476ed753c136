"""Every feature's partial R² under each shuffle of the target.

Write SS(A | B) for what the regressors A explain once B is given, T for the shuffled target, C for
all the confounds, and O for all but one of them, c. Then c's own sum of squares is

    SS(c | T, O) = SS(c | O) + SS(T | C) − SS(T | O).

The first term does not change with the shuffle, and only the second needs a product with the whole
responses. The third follows from the coordinates of the other two.
"""

from collections.abc import Iterator

import numpy as np
import torch

from numsense_core.stats.labels import basis
from numsense_core.stats.regression import Regression
from numsense_core.stats.sensitivity import on_device, partial_r_squared

#: Units that are refitted together, and the coordinates that they may have over all their draws.
#: On a CPU these stay in a core's cache.
CPU_BLOCK, GPU_BLOCK = (256, 2**18), (2**13, 2**25)


class Refit:
    def __init__(self, regression: Regression, orders: np.ndarray, device: torch.device) -> None:
        """``orders`` says whose target each stimulus takes, shape (draws, stimuli)."""
        own, *columns = regression.regressors
        target = basis(own)
        together = basis(np.column_stack([np.ones(len(own)), *columns]))
        alone = [basis(c, columns[:i] + columns[i + 1 :]) for i, c in enumerate(columns)]
        self.together = on_device(together.T, device)
        self.alone = [on_device(confound.T, device) for confound in alone]

        self.width, values = CPU_BLOCK if device.type == "cpu" else GPU_BLOCK
        self.draws, self.step = len(orders), max(1, values // self.width // target.shape[1])
        self.blocks = [
            [on_device(part, device) for part in _fit(target[some], together, alone)]
            for some in np.split(orders, range(self.step, self.draws, self.step))
        ]

    def __call__(self, z: torch.Tensor) -> Iterator[tuple[int, torch.Tensor, torch.Tensor]]:
        """Block by block: the first draw's number, the target's partial R², and the largest of the
        confounds', each of shape (draws, units). ``z`` holds centred responses of unit length."""
        for units in (block.contiguous() for block in z.split(self.width, 1)):
            left = 1 - (self.together @ units).square_().sum(0)
            fixed = [confound @ units for confound in self.alone]
            given_others = [coordinates.square().sum(0) for coordinates in fixed]
            for number, (target, *maps) in enumerate(self.blocks):
                moved = target @ units
                explained = moved.square().sum(1)
                worst = torch.zeros_like(explained)
                for own, total, of_moved, of_own in zip(
                    fixed, given_others, maps[::2], maps[1::2], strict=True
                ):
                    without = (of_own @ own).baddbmm_(of_moved, moved).square_().sum(1)
                    torch.maximum(worst, without.neg_().add_(explained).add_(total), out=worst)
                residual = left - explained
                shares = (partial_r_squared(part, residual) for part in (explained, worst))
                yield number * self.step, next(shares), next(shares)


def _fit(target: np.ndarray, together: np.ndarray, alone: list[np.ndarray]) -> Iterator[np.ndarray]:
    """For shuffled orthonormal regressors, shape (draws, stimuli, d): the rows that give a
    response's coordinates in T | C, and for each confound the two matrices that turn those, and its
    coordinates in c | O, into the ones in T | O."""
    cleared = (target - together @ (together.T @ target)).mT
    gram = cleared @ cleared.mT
    whiten = _inverse_root(gram)
    yield whiten @ cleared
    for confound in alone:
        shared = target.mT @ confound
        rewhiten = _inverse_root(gram + shared @ shared.mT)
        yield rewhiten @ gram @ whiten.mT
        yield rewhiten @ shared


def _inverse_root(gram: np.ndarray) -> np.ndarray:
    """Rows that make regressors with this Gram matrix orthonormal. A redundant one is zero."""
    squares, directions = np.linalg.eigh(gram)
    return directions.mT / np.sqrt(np.where(squares > 1e-12, squares, np.inf))[..., None]
