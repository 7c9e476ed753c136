import numpy as np
import pytest
import torch
import torchvision
from scipy.stats import kruskal
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

from numsense_core import (
    InputError,
    SideBySide,
    confusions,
    experiment_trial,
    generalisation,
    run_study,
)
from numsense_core.counting import files, scenes, tables
from numsense_core.counting.classifier import Classifier
from numsense_core.counting.image_sets import ImageSet
from numsense_core.counting.observers import EDGE, INK, PARTS, Observers, features
from numsense_core.counting.published import published_accuracy
from numsense_core.counting.recipe import Recipe
from numsense_core.counting.styles import STYLES, Style
from numsense_core.counting.training import train


def seen(images):
    return np.array([features(images[index], images.task) for index in range(len(images))])


@pytest.mark.parametrize("numbers", [(1, 2, 3, 4), (5,), (6,)])
def test_the_counter_solves_every_test_set(numbers):
    trial = experiment_trial(numbers, test_images=3 if numbers == (6,) else 40)
    observers = Observers.taught_on(trial.recipe.replace(images=112).training_set())
    for test in trial.tests:
        images = test.images(trial.recipe)
        assert (observers.answers(seen(images))["counter"] == images.classes).all(), test.name


@pytest.mark.parametrize(
    ("task", "column", "chance"),
    [("count", INK, 1 / 6), ("edges", EDGE, 1 / 6), ("compare", INK, 1 / 2)],
)
def test_the_equalised_quantity_is_at_chance_and_a_shortcut_remains(task, column, chance):
    observers = Observers.taught_on(Recipe(task=task).training_set())
    images = ImageSet(task, (Style(),), 1680, 64, 0, "check")
    found = seen(images)
    answers = observers.answers(found)
    assert (answers["equalised"] == images.classes).mean() == pytest.approx(chance, abs=0.03)
    assert kruskal(*(found[images.classes == c, column] for c in set(images.classes))).pvalue > 0.01
    assert (answers["shortcut"] == images.classes).mean() > chance + 0.25
    theirs = QuadraticDiscriminantAnalysis(priors=np.full(round(1 / chance), chance), tol=0).fit(
        observers.lessons[:, :2], observers.classes
    )
    assert (theirs.predict(found[:, :2]) == answers["shortcut"]).mean() > 0.99


def test_varied_sizes_stretch_each_classs_radii_by_half():
    rng = np.random.default_rng(0)
    usual, varied = (
        np.array(
            [scenes.counting_scene(1, STYLES[name], 64, rng).groups[0].radii for _ in range(800)]
        )
        for name in ("circles", "varied-sizes")
    )
    assert (varied.min() / usual.min(), varied.max() / usual.max()) == pytest.approx(
        (0.5, 1.5), abs=0.02
    )


def test_no_test_image_is_a_training_or_validation_image():
    trial = experiment_trial((1,), test_images=20)
    sets = [
        trial.recipe.training_set(),
        trial.recipe.validation_set(),
        trial.tests[0].images(trial.recipe),
    ]
    assert len({images[index].tobytes() for images in sets for index in range(120)}) == 360


def test_alexnet_is_torchvisions():
    with torch.device("meta"):
        theirs = torchvision.models.alexnet(num_classes=6)
    ours = Classifier(Recipe(network="alexnet"))
    assert {k: v.shape for k, v in ours.state_dict().items()} == {
        k: v.shape for k, v in theirs.state_dict().items()
    }
    assert repr(ours.features) == repr(theirs.features)


def test_training_that_was_killed_ends_where_it_would_have(interrupted_training):
    recipe, history, weights = interrupted_training
    assert files.history_so_far(recipe) == history[:2]
    steps = []
    train(recipe, lambda stage, done: steps.append(done) if stage == "Training" else None)
    assert min(steps) > 2 / 3
    assert files.read(files.finished_path(recipe)).checksum == files.checksum(weights)
    assert history[-1]["validation"] > 0.4


def test_tables_agree_with_one_another(classifier):
    trial = experiment_trial((3,), images=600, epochs=3, test_images=30)
    trial.run()
    summary, cells = generalisation(trial).set_index("test_set"), confusions(trial)
    assert list(cells) == ["test_set", "n", "perceived", "probability"]
    np.testing.assert_allclose(cells.groupby(["test_set", "n"])["probability"].sum(), 1)
    own = cells[cells["test_set"] == "baseline"]
    assert own.query("n == perceived")["probability"].mean() == pytest.approx(
        summary.accuracy["baseline"]
    )
    assert ((own["perceived"] - own["n"]) * own["probability"]).sum() / 6 == pytest.approx(
        summary.bias["baseline"]
    )
    assert (summary["low"] <= summary["accuracy"]).all()
    assert summary.published["swapped-colours"] == pytest.approx(0.42)
    assert np.isnan(published_accuracy("count", "varied-sizes"))


def test_a_simulated_observers_weber_fraction_is_recovered():
    images = ImageSet("compare", (Style(),), 20_000, 64, 0, "check")
    felt = np.log2(images.counts) + np.random.default_rng(0).normal(0, 0.3, images.counts.shape)
    assert tables.choice_fit(images, felt.argmax(1)).weber == pytest.approx(0.3, abs=0.015)


@pytest.mark.parametrize("rightward", [1.0, 0.995, 0.5])
def test_no_curve_is_fitted_over_answers_that_ignore_the_counts(rightward):
    images = ImageSet("compare", (Style(),), 2800, 64, 0, "check")
    answers = (np.random.default_rng(0).random(2800) < rightward).astype(int)
    assert tables.by_ratio(images, answers)["fit"].isna().all()


def test_an_observer_at_chance_has_no_weber_fraction_though_its_rare_switches_are_right():
    images = ImageSet("compare", (Style(),), 2800, 64, 0, "check")
    felt = np.log2(images.counts) + np.random.default_rng(0).normal([0, 5], 1, (2800, 2))
    assert 0.5 < (felt.argmax(1) == images.classes).mean() < 0.515
    assert np.isnan(tables.choice_fit(images, felt.argmax(1)).weber)


def test_the_fitted_curve_follows_an_observer_who_favours_one_side():
    images = ImageSet("compare", (Style(),), 20_000, 64, 0, "check")
    felt = np.log2(images.counts) + np.random.default_rng(0).normal([0, 2], 0.3, (20_000, 2))
    curve = tables.by_ratio(images, felt.argmax(1))
    assert (curve["fit"] - curve["accuracy"]).abs().max() < 0.05


@pytest.mark.parametrize("shape", ["triangle", "irregular", "mixed", "square"])
def test_every_shape_fits_at_the_playground_s_largest_size(shape):
    images = ImageSet("count", (Style(shape=shape, scale=1.5),), 300, 64, 0, "test playground")
    assert (seen(images)[:, PARTS] == images.counts[:, 0]).all()


def test_a_classifier_can_be_studied_with_stimuli_at_its_own_size(classifier):
    results = run_study(network=classifier.name, permutations=19)
    assert results.table["units"].tolist() == [32 * 32 * 24, 16 * 16 * 32, 3072, 3072, 2048]
    with pytest.raises(InputError, match="At 64 px"):
        run_study(network=classifier.name, stimuli=SideBySide())
