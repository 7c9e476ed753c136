import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from numsense_core import (
    InputError,
    Lines,
    SideBySide,
    Study,
    Thresholds,
    permutation_test,
    ratio_test,
    responses,
    run_study,
    unit_responses,
)
from numsense_core.analyses.selectivity.analysis import Selectivity
from numsense_core.analyses.selectivity.dissociability import dissociability
from numsense_core.analyses.selectivity.figures import overlay
from numsense_core.analyses.selectivity.published import comparable, published
from numsense_core.analyses.steps import Counts, Null
from numsense_core.networks.passes import Maps, Pass
from numsense_core.networks.unit import Unit
from numsense_core.neurons.responses import OneUnit, responses_job
from numsense_core.recording.compact import Recording
from numsense_core.recording.scratch import Scratch
from numsense_core.runtime import cache as entries
from numsense_core.runtime.store import store
from numsense_core.stats import tiles
from numsense_core.studies import showing
from tests.planted import InkRatio
from tests.reference import count_range, r_squared


@pytest.mark.parametrize("relu", [True, False])
@pytest.mark.parametrize("limits", [(0.1, 0.05), (0.05, 1), (0.083, 0.037)])
def test_counts_match_float64_on_a_plain_forward_pass(study, plain_responses, relu, limits):
    study = study.replace(relu=relu)
    table = run_study(study, Thresholds(target=limits[0], confound=limits[1])).table.set_index(
        "layer"
    )
    labels = study.draw().labels
    for name, plain in plain_responses(study).items():
        fewest, most = count_range(
            plain, labels["numerosity"], [labels["size"], labels["spacing"]], *limits
        )
        assert 0 < fewest <= table.selective[name] <= most
        assert table.constant[name] == (np.ptp(plain, axis=0) == 0).sum()
        assert table.proportion[name] == table.selective[name] / plain.shape[1]


def test_the_study_runs_the_public_permutation_test(study, plain_responses):
    found, labels = run_study(study).tests["conv3"], study.draw().labels
    expected = permutation_test(
        plain_responses(study)["conv3"],
        labels["numerosity"],
        labels[["size", "spacing"]],
        permutations=99,
    )
    assert (found.observed, found.null.tolist()) == (expected.observed, expected.null.tolist())


def test_labelled_responses_go_straight_into_the_public_test(study):
    found, expected = responses(study, "CONV3"), run_study(study).tests["conv3"]
    confounds = found.labels[["size", "spacing"]]
    test = permutation_test(found, found.labels["numerosity"], confounds, permutations=99)
    assert (test.observed, test.null.tolist()) == (expected.observed, expected.null.tolist())
    assert np.asarray(found).shape == (len(found.labels), len(found.units)) == (125, 1568)
    listed = run_study(study).units("conv3")[["channel", "row", "column"]]
    assert (found.units.loc[listed.index] == listed).all(axis=None)


def test_limits_for_large_layers_change_no_number(study, monkeypatch, tmp_path):
    """The small network reaches the branches that VGG16's shallow layers take."""
    unit = "conv1:1:28:28"
    expected = run_study(study).table, unit_responses(study, unit)
    monkeypatch.setenv("NUMSENSE_CACHE", str(tmp_path / "another"))
    monkeypatch.setattr(showing, "MOST_CACHED_UNITS", 5000)
    monkeypatch.setattr(showing, "Scratch", lambda memory: Scratch(memory=10_000))
    monkeypatch.setattr(tiles, "TILE_VALUES", 125 * 1024)
    pd.testing.assert_frame_equal(run_study(study).table, expected[0])
    assert [showing.CachedResponses(study, f"conv{n}").is_listed() for n in (1, 2, 3)] == [
        False,
        True,
        True,
    ]
    job = responses_job(study, Unit.at(unit, study.model.architecture))
    job.run()
    assert isinstance(job, OneUnit)
    np.testing.assert_allclose(unit_responses(study, unit), expected[1], atol=1e-5)


@given(st.integers(0, 99), st.sampled_from([0, 500, 10**9]), st.sampled_from([7, 1000, 2**16]))
def test_a_recording_is_exact_whatever_its_tiles_and_memory(cache, seed, memory, width):
    cache.mkdir(exist_ok=True)
    rng, units = np.random.default_rng(seed), 70_000 if width > 7 else 50
    responses = (
        rng.normal(size=units) + rng.normal(size=(6, units)) * (rng.random((6, units)) < 0.2)
    ).astype("f4")
    baseline = responses[0] + (np.arange(units) % 9 == 0)  # Some differ from it in every image.
    grids = torch.from_numpy(np.vstack([responses, baseline])).view(7, 5, -1, 2)
    recording = Recording(baseline, 6, width, Scratch(memory))
    for images in (range(3, 6), range(1), range(1, 3)):
        recording.add(images, Maps.of(grids[images]), Maps.of(grids[6:]))
    order = rng.permutation(units)[: units // 2]
    for held in (recording, Recording.from_arrays(recording.to_arrays())):
        assert (held.of_units(order) == responses[:, order]).all()
        varying, values = map(np.hstack, zip(*map(held.tile, range(len(held))), strict=True))
        assert varying.tolist() == np.flatnonzero(np.ptp(responses, axis=0)).tolist()
        assert (values == responses[:, varying]).all()


def test_every_feature_s_r_squared_and_the_preferred_level_match_float64(study, plain_responses):
    study = study.on(SideBySide(crossed=True))
    units, labels = run_study(study).units("conv2"), study.draw().labels
    responses = plain_responses(study)["conv2"][:, units.index]
    for name in ("value", "size_ratio", "spacing_ratio", "numerator", "denominator"):
        expected = r_squared(responses, labels[name])
        assert np.quantile(np.abs(units[f"r2_{name}"] - expected), 0.99) < 1e-5
    means = pd.DataFrame(responses).groupby(labels["value"]).mean()
    assert (units["preferred"].to_numpy() == means.idxmax().to_numpy()).mean() > 0.99


def test_published_figures_stand_only_beside_the_paper_s_design_and_network():
    assert len(published(Study(stimuli=SideBySide(seed=4)))) == 1
    assert published(Study(stimuli=SideBySide(crossed=True))).empty
    assert published(Study(stimuli=SideBySide(denominator_erased=True))).empty
    assert published(Study(network="vgg16-untrained")).empty


def test_published_figures_share_a_chart_only_with_the_paper_s_stimuli_and_thresholds():
    assert len(comparable(Study().restyled(seed=4), Thresholds())) == 2
    assert comparable(Study().restyled(shape="triangle", colour="red"), Thresholds()).empty
    assert comparable(Study(), Thresholds(target=0.2)).empty


def test_a_few_layers_keep_their_depths_and_do_not_hide_a_pin_of_them_all(study):
    tables = overlay(run_study(study, layers="conv1,conv2"), [run_study(study)])
    assert [
        table["depth"].round(2).tolist() for _, table in tables.groupby("study", sort=False)
    ] == [
        [0.33, 0.67],
        [0.33, 0.67, 1],
    ]


def test_thresholds_layers_and_the_printed_preset_need_no_new_pass(study, monkeypatch):
    run_study(study)
    monkeypatch.setattr(Pass, "over", None)
    assert Selectivity(study=study).job.is_done()
    assert len(run_study(study, Thresholds(target=0.2, confound=0.1), layers="CONV3").table) == 1
    assert run_study(study, Thresholds(target=0.123)).complete
    printed = run_study(study, Thresholds.as_printed())
    assert not printed.table["selective"].any()
    assert "pure noise" in printed.remarks[0]


def test_anything_that_matters_misses_the_cache(study):
    variants = [
        study,
        study.replace(relu=False),
        study.replace(network="alexnet-untrained"),
        study.replace(network="alexnet-untrained-1"),
    ]
    variants += [
        study.restyled(**change)
        for change in ({"seed": 1}, {"colour": "#fffffe"}, {"sizes": "0.2,1.0001"})
    ]
    assert len({variant.fingerprint() for variant in variants}) == len(variants)
    run_study(study)
    assert not Selectivity(study=study.replace(permutations=100)).is_done()


def test_results_arrive_in_the_order_that_a_reader_wants_them(study, monkeypatch):
    order, put = [], entries.Entry.put
    monkeypatch.setattr(entries.Entry, "put", lambda *call: (order.append(call[0]), put(*call)))
    run_study(study)
    shown = [(type(each).__name__, each.layer) for each in order if isinstance(each, Counts | Null)]
    assert shown[:4] == [*(("Counts", f"conv{n}") for n in (3, 2, 1)), ("Null", "conv3")]


def test_truncated_entries_are_recomputed(study, cache):
    expected = run_study(study, Thresholds(target=0.123)).table
    for path in cache.rglob("*.val"):
        path.write_bytes(path.read_bytes()[:999])
    entries._small.cache_clear()
    entries._large.cache_clear()
    assert run_study(study, Thresholds(target=0.123)).table.equals(expected)


def test_a_study_survives_the_cache_being_cleared_under_it(study):
    cleared = []

    def clear_once(stage, done):
        if stage.startswith("Shuffling") and not cleared:
            cleared.append(store().clear())

    assert run_study(study, progress=clear_once).complete
    assert cleared


def test_an_interrupted_study_carries_on(study):
    def interrupt(stage, done):
        if stage.startswith("Shuffling") and done > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_study(study, progress=interrupt)
    stages = set()
    assert run_study(study, progress=lambda stage, done: stages.add(stage.split()[0])).complete
    assert stages - {"Showing"} == {"Shuffling"}


def test_a_network_that_sees_nothing_has_no_selective_unit():
    blind = nn.Sequential(nn.Conv2d(3, 2, 16, 16), nn.ReLU())
    nn.init.zeros_(blind[0].weight)
    row = run_study(network=blind, permutations=9).table.iloc[0]
    assert (row.constant, row.selective, row.p) == (row.units, 0, 1)


def test_a_request_that_cannot_fit_is_refused_naming_what_to_reduce():
    with pytest.raises(InputError, match="fewer or deeper layers, or at most 442 images"):
        Study().restyled(repeats=10).check()
    Study(layers="conv11,conv12,conv13").restyled(repeats=10).check()


def test_constant_confounds_are_named_as_untested(study):
    results = run_study(study.on(SideBySide()))
    assert "Held constant by design, and so not tested: size ratio and spacing ratio" in repr(
        results
    )
    assert dissociability(results, "conv3").ideal == pytest.approx(
        {"numerator": 0.56, "denominator": 0}, abs=0.005
    )


def test_a_ratio_code_passes_the_ratio_test_and_fails_it_without_denominators():
    study = Study(stimuli=Lines(), network=nn.Sequential(InkRatio()), permutations=99)
    erased = study.restyled(denominator_erased=True)
    assert ratio_test(study).table.p[0] == 0.01
    assert ratio_test(erased).table.p[0] > 0.05


def test_the_ratio_test_needs_recurring_numerators(study):
    with pytest.raises(InputError, match="numerators that recur"):
        ratio_test(study.on(SideBySide(factors="7,11,13")))


def test_histograms_mark_the_thresholds_in_force(study):
    def marks(thresholds):
        return str(run_study(study, thresholds).charts["histograms-conv3"].to_dict())

    assert "numerosity must be over 0.1'" in marks(Thresholds())
    moved = marks(Thresholds(target=0.2, confound=0.03))
    assert "must be over 0.2'" in moved
    assert "confounds under 0.03'" in moved
