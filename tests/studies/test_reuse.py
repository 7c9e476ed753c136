"""Work that is in the cache is not done again, and a result in parts equals one in a single run."""

import numpy as np
import pytest

from numsense_core import Nasr, Thresholds, run_study
from numsense_core.analyses import steps
from numsense_core.analyses.ladder import Ladder
from numsense_core.analyses.selectivity.analysis import Selectivity
from numsense_core.runtime.store import temporary_cache
from numsense_core.stats.criteria.anova import Anova
from tests.reading import so_far


@pytest.fixture
def drawn(monkeypatch):
    """The shuffles that have been counted, other than freely."""
    ranges, counter = [], steps._counter

    def noting(labelling, stops, draws, seed):
        ranges.extend([draws] * (stops.criterion != Thresholds.as_printed()))
        return counter(labelling, stops, draws, seed)

    monkeypatch.setattr(steps, "_counter", noting)
    return ranges


def stages_of(study, criterion=None):
    stages = set()
    return run_study(
        study, criterion, progress=lambda stage, _: stages.add(stage.split()[0])
    ), stages


@pytest.mark.parametrize(
    ("settings", "criterion"),
    [({}, Thresholds()), ({"cues": "hull"}, Thresholds()), ({"stimuli": Nasr(repeats=2)}, Anova())],
    ids=["balanced", "chain", "generic"],
)
def test_a_longer_null_counts_only_its_new_shuffles(study, drawn, settings, criterion):
    study = study.replace(layers="conv3", **settings)
    for permutations in (70, 130, 100):
        found = run_study(study, criterion, permutations=permutations)
    assert drawn == [range(70), range(70, 130)]
    with temporary_cache():
        alone = run_study(study, criterion, permutations=100)
    assert len(set(alone.tests["conv3"].null)) > 1
    np.testing.assert_array_equal(found.tests["conv3"].null, alone.tests["conv3"].null)


def test_a_threshold_between_stops_only_shuffles(study):
    assert stages_of(study)[1] == {"Showing", "Measuring", "Shuffling"}
    assert stages_of(study, Thresholds(target=0.11))[1] == {"Shuffling"}


@pytest.mark.parametrize(("cues", "layers"), [("", "conv3"), ("hull", "conv2 to conv3")])
def test_an_early_p_says_what_it_rests_on_and_gives_way_to_the_final_one(study, cues, layers):
    study, seen = study.replace(permutations=500, layers="conv2,conv3", cues=cues), []

    def look(stage, done):
        if stage == "Shuffling the labels" and not seen:
            seen.append(so_far(study))

    Selectivity(study=study).job.run(look)
    (early,), final = seen, so_far(study)
    assert early.finding.endswith(f"p in {layers} rests on the first 199 of 500 shuffles.")
    assert (early.complete, final.complete, final.caveat) == (False, True, "")
    assert early.table["p_adjusted"].isna().all()
    np.testing.assert_array_equal(early.tests["conv3"].null, final.tests["conv3"].null[:199])
    low, high = early.tests["conv3"].interval
    verdict = Ladder(study=study).rungs(early)["verdict"][0]
    assert (verdict == "not tested yet") == (low <= 0.05 <= high)
    with temporary_cache():
        assert run_study(study).table.equals(final.table)


def test_layers_arrive_one_by_one_and_keep_their_places_on_the_chart(study):
    seen = {}

    def look(stage, done):
        if (now := so_far(study)).layers:
            seen[len(now.layers)] = now.by_depth["proportion"].notna().tolist()

    run_study(study, progress=look)
    assert seen == {1: [False, False, True], 2: [False, True, True], 3: [True, True, True]}
