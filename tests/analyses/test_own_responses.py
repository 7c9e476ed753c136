"""Users' own arrays, such as recorded neurons, in every analysis that needs no new images."""

import numpy as np
import pandas as pd
import pytest

import numsense_core as ns

NUMBER, SIZE, _ = np.indices((5, 3, 8)).reshape(3, -1) + 1
LABELS = pd.DataFrame({"numerosity": NUMBER, "dot size": SIZE}, index=range(120, 0, -1))
FRAME = pd.DataFrame({"a": NUMBER, "b": SIZE}, LABELS.index)


def neurons(seed=0, **settings):
    """Spike counts of 20 neurons tuned to 3, 20 that follow the size, and 160 that do neither."""
    rates = np.full((120, 200), 5.0)
    rates[:, :20] += 20 * np.exp(-(np.log2(NUMBER / 3)[:, None] ** 2) / 0.3)
    rates[:, 20:40] += 6 * SIZE[:, None]
    counts = np.random.default_rng(seed).poisson(rates)
    units = {"area": ["IPS"] * 100 + ["PFC"] * 100}
    return ns.Responses(counts, LABELS, units, confounds="dot size", permutations=99, **settings)


def test_a_study_finds_the_planted_neurons_as_the_public_test_does():
    found = ns.run_study(recorded := neurons(name="monkey A"))
    expected = ns.permutation_test(recorded, NUMBER, {"size": SIZE}, permutations=99)
    assert found.tests["monkey A"].null.tolist() == expected.null.tolist()
    assert found.table["selective"][0] == expected.observed
    units = found.units("monkey A", selective_only=True).loc[:39]
    assert (units.index.tolist(), set(units["area"]), set(units["preferred"])) == (
        list(range(20)),
        {"IPS"},
        {3},
    )
    assert "200 units to 120 stimuli" in found.methods
    assert not found.command


def test_the_follow_ups_find_them_too():
    assert ns.replication(neurons(), neurons(1)).table["again"][0] in range(20, 23)
    assert (
        ns.replication(neurons()).table["share"][0] > ns.replication(neurons()).table["chance"][0]
    )
    curve = ns.population(neurons()).curves.query("preferred == 3")
    assert curve.set_index("level")["response"].idxmax() == 3
    assert ns.run_study(neurons(), ns.Anova()).table["p"][0] == 0.01


@pytest.mark.parametrize(
    ("stimuli", "analysis"),
    [
        ("whole", ns.run_study),
        ("lines", ns.comparison),
        ("whole", ns.readout),
        ("lines", ns.ratio_test),
        ("nasr", lambda source: ns.run_study(source, ns.Anova(), permutations=5)),
    ],
)
def test_a_layer_s_responses_give_the_study_s_numbers(study, stimuli, analysis, tmp_path):
    study = study.replace(stimuli=stimuli, layers="conv3")
    found, expected = analysis(ns.responses(study, "conv3")), analysis(study)
    tail = expected.table.tail(len(found.table)).reset_index(drop=True)
    pd.testing.assert_frame_equal(found.table, tail, atol=1e-4)
    found.save(tmp_path / "a.numsense")
    assert found.finding.replace("'", "&#39;") in ns.report(ns.open_file(tmp_path / "a.numsense"))


def test_a_table_s_columns_name_its_units_and_labels_may_have_numbers_for_names():
    labels = pd.DataFrame(np.column_stack([NUMBER, SIZE]))
    found = ns.run_study(ns.Responses(FRAME, labels, target=0, confounds=[1], permutations=9))
    assert found.units("responses", selective_only=True)["name"].tolist() == ["a"]


def test_later_edits_to_the_array_or_the_labels_change_nothing():
    values, labels = np.asarray(neurons()).copy(), LABELS.copy()
    first = ns.Responses(values, labels, permutations=19)
    before = ns.run_study(first).table
    values[:], labels["numerosity"] = values[:, :1], NUMBER[::-1]
    assert ns.run_study(first).table.equals(before)
    assert ns.run_study(ns.Responses(values, labels, permutations=19)).table["selective"][0] == 200
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(first)[0] = 0


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: ns.stability(neurons()), "needs a Study"),
        (lambda: ns.ablation(neurons(), "responses"), "needs a Study"),
        (lambda: ns.compare_networks(neurons()), "needs a Study"),
        (lambda: ns.comparison(neurons(), "pixels"), "without images"),
        (lambda: ns.ratio_test(neurons()), "for fractions"),
        (lambda: ns.replication(neurons(), neurons()), "same responses"),
        (lambda: ns.replication(neurons(), neurons(1, name="B")), "cannot be matched"),
        (lambda: ns.run_study(neurons(), network="vgg16"), "no setting called 'network'"),
        (lambda: ns.run_study(np.ones((120, 2))), "a Study or Responses"),
        (lambda: ns.readout(np.ones((120, 2))), "a Study or Responses"),
        (lambda: neurons(target="number"), "no 'number'. They have numerosity and dot size"),
        (lambda: neurons(name=3), "valid string"),
        (lambda: ns.population(ns.run_study(neurons())), "not a StudyResult"),
        (lambda: ns.report(ns.Study()), "what run_study returns"),
        (lambda: ns.unit_responses(neurons(), "responses:3:0:0"), "a column of the array"),
        (lambda: ns.Responses(FRAME[::-1], LABELS), "in different orders"),
        (
            lambda: ns.replication(*(ns.Responses(f, LABELS) for f in (FRAME, FRAME[["b", "a"]]))),
            "same units in the same order",
        ),
        (lambda: neurons(target="dot size"), "cannot be a confound"),
        (lambda: ns.Responses(np.ones((2, 120)), LABELS), "a row for each of the 120"),
        (lambda: ns.Responses(np.ones((120, 2)), LABELS, {"area": [1]}), "each of the 2 units"),
        (lambda: ns.run_study(ns.Responses(np.ones((120, 2)), {"n": NUMBER})), "target='n'"),
        (lambda: ns.run_study(ns.Responses(np.full((120, 2), np.nan), LABELS)), "is nan"),
    ],
)
def test_a_mistake_is_named(attempt, cause):
    with pytest.raises(ns.InputError, match=cause):
        attempt()
