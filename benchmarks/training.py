"""The compact classifier from an empty cache, and its throughput against a DataLoader loop."""

import sys
import time

import torch
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, StackDataset

from benchmarks.common import empty_cache, report, run
from numsense_core import experiment_trial, generalisation
from numsense_core.counting.classifier import Classifier
from numsense_core.counting.recipe import Recipe
from numsense_core.counting.training import train

BASELINE_ONLY = """
from numsense_core import experiment_trial
trial = experiment_trial((1,))
trial.replace(tests=trial.tests[:1]).run()
"""


def plain_loop(recipe: Recipe) -> None:
    """The same network and batches, with images drawn as the loader asks for them."""
    images = recipe.training_set()
    loader = DataLoader(StackDataset(images, images.classes), recipe.learner.batch, shuffle=True)
    network = Classifier(recipe).to(memory_format=torch.contiguous_format)
    optimiser = torch.optim.AdamW(network.parameters())
    for _ in range(recipe.epoch_count):
        for batch, classes in loader:
            optimiser.zero_grad()
            cross_entropy(network(batch), classes.to(network.device)).backward()
            optimiser.step()


def main() -> None:
    with empty_cache():
        cold = run(sys.executable, "-c", BASELINE_ONLY)
        accuracy = generalisation(experiment_trial((1,)))["accuracy"][0]
        report("Compact network: trained and tested from nothing", cold.seconds, "s", most=90)
        report("Compact network: held-out circles", 100 * accuracy, "%", least=98)

        recipe, rates = Recipe(seed=1), []
        for name, loop in (("DataLoader loop", plain_loop), ("numsense", train)):
            start = time.perf_counter()
            loop(recipe)
            rates.append(recipe.images * recipe.epoch_count / (time.perf_counter() - start))
            report(f"{name}, drawing included", rates[-1], "images/s")
        report("Faster than the DataLoader loop by", rates[1] / rates[0], "×")


if __name__ == "__main__":
    main()
