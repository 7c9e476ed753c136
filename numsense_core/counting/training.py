"""Seeded training that resumes from its last finished epoch and ends where it would have."""

import math
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load
from torch.nn.functional import cross_entropy

from numsense_core.counting import files
from numsense_core.counting.classifier import Classifier
from numsense_core.counting.image_sets import ImageSet
from numsense_core.counting.recipe import Recipe
from numsense_core.errors import InputError
from numsense_core.runtime.progress import Progress, silent

WARM_UP = 0.15
OPTIMISER_PREFIX = "optimiser."


def train(recipe: Recipe, progress: Progress = silent, *, with_epochs: bool = False) -> None:
    """Train the classifier and keep it in the library with its epochs, unless it is there.

    ``with_epochs`` trains it again if only its epochs are missing, and leaves its own file alone.
    """
    if not files.is_finished(recipe):
        _train(recipe, progress)
    while with_epochs and not files.has_epochs(recipe):  # A resumed run may lack the early ones.
        _train(recipe, progress)


def _train(recipe: Recipe, progress: Progress) -> None:
    training, validation = recipe.training_set(), recipe.validation_set()
    images = torch.from_numpy(_draw(training, progress))
    classes = torch.from_numpy(training.classes)
    held_out = _draw(validation, silent)

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(recipe.seed)
        trainer = Trainer(recipe)
        if not (history := trainer.resume()):
            trainer.save_epoch(history)
        for epoch in range(len(history), recipe.epoch_count):
            loss, accuracy = trainer.run_epoch(epoch, images, classes, progress)
            right = float(np.mean(trainer.classifier.predict(held_out) == validation.classes))
            history.append(
                {"epoch": epoch + 1, "loss": loss, "training": accuracy, "validation": right}
            )
            trainer.save(history)


class Trainer:
    """AdamW with one cycle of the learning rate."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.classifier = Classifier(recipe)
        self.optimiser = torch.optim.AdamW(self.classifier.parameters(), fused=True)

    def run_epoch(
        self, epoch: int, images: torch.Tensor, classes: torch.Tensor, progress: Progress = silent
    ) -> tuple[float, float]:
        """The epoch's mean loss and accuracy."""
        recipe = self.recipe
        rng = np.random.default_rng([recipe.seed, epoch])
        torch.manual_seed(int(rng.integers(2**32)))
        batches = torch.from_numpy(rng.permutation(len(images))).split(recipe.learner.batch)
        totals = torch.zeros(2, device=self.classifier.device)
        self.classifier.train()
        for number, batch in enumerate(batches):
            done = (epoch + (number + 0.5) / len(batches)) / recipe.epoch_count
            self.optimiser.param_groups[0]["lr"] = recipe.learner.learning_rate * _one_cycle(done)
            shown = images[batch] if recipe.task == "compare" else _mirror(images[batch], rng)
            scores, answers = self.classifier(shown), classes[batch].to(totals.device)
            loss = cross_entropy(scores, answers)
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            totals += torch.stack([loss.detach() * len(batch), (scores.argmax(1) == answers).sum()])
            progress("Training", done)
        mean_loss, accuracy = (totals / len(images)).tolist()
        return mean_loss, accuracy

    def save(self, history: files.History) -> None:
        self.save_epoch(history)
        recipe, moments = self.recipe, dict[str, torch.Tensor]()
        if len(history) < recipe.epoch_count:
            for index, state in self.optimiser.state_dict()["state"].items():
                moments |= {f"{OPTIMISER_PREFIX}{index}.{name}": v for name, v in state.items()}
            self._write(files.checkpoint_path(recipe), history, moments)
            return
        if not files.is_finished(recipe):
            self._write(files.finished_path(recipe), history, {})
        files.checkpoint_path(recipe).unlink(missing_ok=True)

    def save_epoch(self, history: files.History) -> None:
        if len(history) in self.recipe.kept_epochs:
            self._write(files.epoch_path(self.recipe, len(history)), history, {})

    def _write(self, path: Path, history: files.History, more: dict[str, torch.Tensor]) -> None:
        tensors = dict(self.classifier.state_dict()) | more
        arrays = {name: tensor.cpu().contiguous().numpy() for name, tensor in tensors.items()}
        files.write(path, self.recipe, history, arrays)

    def resume(self) -> files.History:
        """Restore the checkpoint, if there is a usable one, and return its history."""
        try:
            saved = files.read_whole(files.checkpoint_path(self.recipe))
        except InputError:  # Training is seeded, so starting over ends in the same place.
            return []
        tensors = load(saved.path.read_bytes())  # Windows cannot replace a file that is mapped.
        self.classifier.load_state_dict(tensors, strict=False)
        for index, parameter in enumerate(self.classifier.parameters()):
            prefix = f"{OPTIMISER_PREFIX}{index}."
            # The fused step reads moments in the parameter's own memory layout.
            self.optimiser.state[parameter] = {
                "step": tensors[prefix + "step"].to(parameter.device),
                **{
                    name: torch.empty_like(parameter).copy_(tensors[prefix + name])
                    for name in ("exp_avg", "exp_avg_sq")
                },
            }
        return saved.history


def _one_cycle(done: float) -> float:
    if done < WARM_UP:
        return done / WARM_UP
    return (1 + math.cos(math.pi * (done - WARM_UP) / (1 - WARM_UP))) / 2


def _mirror(images: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """The batch under one of the square's eight symmetries, none of which changes a count."""
    images = images.flip([axis for axis in (1, 2) if rng.random() < 0.5])
    return images.transpose(1, 2).contiguous() if rng.random() < 0.5 else images


def _draw(images: ImageSet, progress: Progress) -> np.ndarray:
    drawn = np.empty((len(images), images.side, images.side, 3), np.uint8)
    for index in range(len(images)):
        drawn[index] = images[index]
        if index % 100 == 0:
            progress("Drawing the training images", index / len(images))
    return drawn
