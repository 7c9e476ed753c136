"""Matrices of simulated people, in every form that is read."""

import io

import h5py
import numpy as np
import pandas as pd
import pytest
import rsatoolbox
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat
from scipy.spatial.distance import pdist, squareform
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import scale

import numsense_core as ns
from numsense_core.people.attached import attach
from numsense_core.people.matrices import read_matrices
from numsense_core.stats import similarity as stats
from numsense_core.stats import tiles

LABELS = pd.DataFrame(
    [(n, size, copy) for copy in range(3) for n in (17, 6, 10) for size in (1, 2)],
    columns=["numerosity", "size", "copy"],
)
CONDITIONS = LABELS[["numerosity", "size"]].drop_duplicates().sort_values(["numerosity", "size"])
BY_NUMBER, BY_SIZE = (pdist(np.log2(CONDITIONS[[name]])) for name in CONDITIONS)
#: Simulated people: (people, pairs).
PEOPLE = (1 + BY_NUMBER + np.random.default_rng(0).uniform(-0.6, 0.6, (5, 15))).round(4)
SQUARES = np.array([squareform(each) for each in PEOPLE])


def units(feature=None, seed=0, count=400):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(len(LABELS), count))
    if feature:
        values += 3 * np.cos(np.log2(LABELS[[feature]].to_numpy()) + rng.uniform(0, 7, count))
    return ns.Responses(values, LABELS, confounds="size")


def test_every_layer_equals_rsatoolbox(study, plain_responses, monkeypatch):
    monkeypatch.setattr(tiles, "TILE_VALUES", 1024)
    study = study.on(ns.WholeNumbers(numerosities="1,2,4", levels=2, repeats=2))
    found = ns.similarity(study, PEOPLE, "numerosity,size")
    people = rsatoolbox.rdm.RDMs(PEOPLE)
    condition = study.labelling.labels.groupby(["numerosity", "size"]).ngroup().to_numpy()
    for layer, responses in plain_responses(study).items():
        data = rsatoolbox.data.Dataset(
            responses - responses.mean(0, float), obs_descriptors={"c": condition}
        )
        theirs = rsatoolbox.rdm.calc_rdm(data, "correlation", "c")
        np.testing.assert_allclose(found.matrix(layer), theirs.get_matrices()[0], atol=1e-5)
        row = found.table.set_index("layer").loc[layer]
        rho = rsatoolbox.rdm.compare(theirs, people, "spearman")[0]
        assert row.rho == pytest.approx(rho.mean())
        assert row.rho_high - row.rho == pytest.approx(2.7764 * rho.std(ddof=1) / 5**0.5, rel=1e-4)
    ceiling = rsatoolbox.inference.boot_noise_ceiling(people, "spearman")
    assert (row.ceiling_low, row.ceiling_high) == pytest.approx(ceiling)
    assert {"blur", "counter", "numerosity alone"} < set(found.table["layer"])


def test_a_planted_code_agrees_with_people_who_share_it_and_an_impostor_does_not():
    planted, impostor = (ns.similarity(units(name), PEOPLE) for name in ("numerosity", "size"))
    assert planted.table["rho_low"][0] > 0.5 > 0.25 > impostor.table["rho_high"][0]
    weights = planted.weights.set_index(["layer", "feature"])["weight"]
    assert weights["responses", "numerosity"] > 0.9 > 0.1 > abs(weights["responses", "size"])
    features = scale(np.column_stack([BY_NUMBER, BY_SIZE]))
    expected = LinearRegression().fit(features, scale(PEOPLE.T)).coef_.mean(0)
    np.testing.assert_allclose(weights["people"], expected)


@pytest.mark.parametrize("kind", ["plain", "sparse", "uneven"])
def test_people_who_are_noise_agree_with_nothing(kind):
    rng, missed = np.random.default_rng(0), 0
    for _ in range(200):
        noise = rng.normal(size=(12, 15)) * (rng.lognormal(size=(12, 1)) if kind == "uneven" else 1)
        noise = noise.clip(0.3 if kind == "sparse" else None) + 1e-9 * rng.random(noise.shape)
        _, low, high = stats.over_people(stats.agreement(BY_NUMBER, noise))
        missed += not low < 0 < high
    assert missed <= 18


@given(st.sampled_from([1e-13, 1, 1e12]), st.floats(-5, 5), st.integers(0, 9))
def test_a_matrix_ignores_the_units_scale_and_offsets(factor, offset, seed):
    values = np.asarray(units("size", seed, 30)) * np.geomspace(1, 30, 30)
    sums = stats.PatternSums(LABELS.groupby(["numerosity", "size"]).ngroup().to_numpy())(values)
    moved = ns.Responses(factor * (values + offset * np.arange(30)), LABELS, confounds="size")
    expected = stats.dissimilarities(sums, 30, np.arange(6))
    np.testing.assert_allclose(ns.similarity(moved).matrices["responses"], expected, atol=1e-6)


def test_the_map_keeps_the_distances_of_points_in_a_plane():
    distances = pdist(np.random.default_rng(0).normal(size=(7, 2)))
    places, kept = stats.flat_map(distances**2 / 2)
    np.testing.assert_allclose(pdist(places), distances)
    assert kept == pytest.approx(1)


def test_units_that_never_vary_give_no_number():
    found = ns.similarity(ns.Responses(np.ones((18, 4)), LABELS, confounds="size"), PEOPLE)
    assert np.isnan(found.table["rho"][0])
    assert found.finding.startswith("No layer's patterns differ")
    assert ns.report(found)


def newer_matlab(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["data"] = SQUARES


NAMES = [f"c{n}" for n in range(6)]
FORMS = {
    "last.mat": lambda path: savemat(path, {"data": SQUARES.transpose(1, 2, 0), "tr": 2.0}),
    "cells.mat": lambda path: savemat(path, {"data": np.array([*SQUARES, None], object)[:-1]}),
    "structs.mat": lambda path: savemat(
        path,
        {
            "RDMs": np.array(
                [(m, f"IPS | Subject{n}") for n, m in enumerate(SQUARES)],
                [("RDM", "O"), ("name", "O")],
            )
        },
    ),
    "newer.mat": newer_matlab,
    "square.npy": lambda path: np.save(path, SQUARES),
    "lower.npy": lambda path: np.save(path, np.tril(SQUARES)),
    "upper.npy": lambda path: np.save(path, np.where(np.triu(SQUARES), SQUARES, np.nan)),
    "condensed.npy": lambda path: np.save(path, PEOPLE),
    "columns.npy": lambda path: np.save(path, PEOPLE.T),
    "people.npz": lambda path: np.savez(path, **{f"sub-0{n}": m for n, m in enumerate(SQUARES)}),
    "toolbox.hdf5": lambda path: rsatoolbox.rdm.RDMs(PEOPLE).save(str(path)),
    "rows.csv": lambda path: np.savetxt(path, PEOPLE, delimiter=","),
    "spaces.txt": lambda path: np.savetxt(path, PEOPLE),
    "indexed.csv": lambda path: pd.DataFrame(PEOPLE).to_csv(path),
    "stacked.csv": lambda path: np.savetxt(path, SQUARES.reshape(-1, 6), delimiter=","),
    "european.csv": lambda path: path.write_text(
        "Simulated people\n\n"
        + pd.DataFrame(PEOPLE, pd.Index(range(101, 106), name="Subject"))
        .add_prefix("pair ")
        .to_csv(sep=";", decimal=",")
    ),
    "named.xlsx": lambda path: pd.DataFrame(SQUARES.reshape(-1, 6), NAMES * 5, NAMES).to_excel(
        path
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_people(name, tmp_path):
    FORMS[name](tmp_path / name)
    (people,) = read_matrices(attach(tmp_path / name), 6).values()
    np.testing.assert_allclose(people, PEOPLE)


def test_regions_come_from_files_variables_columns_or_an_axis(tmp_path):
    both = {"V1": PEOPLE, "IPS": PEOPLE[::-1]}
    (tmp_path / "each").mkdir()
    for region, people in both.items():
        np.save(tmp_path / f"rdm_task_{region}.npy", people)
        for number, matrix in enumerate(people):
            pd.DataFrame(squareform(matrix)).to_csv(
                tmp_path / "each" / f"sub-0{number}_{region}.csv"
            )
    savemat(tmp_path / "variables.mat", both)
    np.savez(tmp_path / "axis.npz", rdms=np.stack([*both.values()], 1), regions=list(both))
    np.save(tmp_path / "unnamed.npy", np.stack([*both.values()]))
    rows = pd.concat({k: pd.DataFrame(v) for k, v in both.items()}, names=["ROI", "participant"])
    rows.add_prefix("pair").to_csv(tmp_path / "rows.csv")
    described = {"roi": rows.index.get_level_values(0).tolist()}
    rsatoolbox.rdm.RDMs(rows.to_numpy(), rdm_descriptors=described).save(str(tmp_path / "a.h5"))

    sources = [f"{tmp_path}/rdm_task_V1.npy,{tmp_path}/rdm_task_IPS.npy"]
    sources += [
        tmp_path / name for name in ("each", "variables.mat", "axis.npz", "rows.csv", "a.h5")
    ]
    found = [read_matrices(attach(source), 6) for source in sources]
    found.append(read_matrices(unnamed := attach(tmp_path / "unnamed.npy"), 6, ("V1", "IPS")))
    for each in found:
        np.testing.assert_equal(each, both)
    with pytest.raises(ns.InputError, match=r"2 × 5 matrices.*--regions"):
        read_matrices(unnamed, 6)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((7, 7)), r"holds 7 × 7 numbers, but the stimuli have 6 conditions.*--conditions"),
        (squareform(np.arange(105.0)), "holds 15 × 15 numbers"),
        (np.arange(36.0).reshape(6, 6), "symmetric"),
        (1 - SQUARES / 4, "holds similarities"),
        (np.where(PEOPLE[2, 3] == PEOPLE, np.nan, PEOPLE), "matrix 3 has missing values"),
        (np.array([{"code": 1}]), "holds objects"),
    ],
)
def test_what_cannot_be_matrices_is_named(array, cause, tmp_path):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(ns.InputError, match=cause):
        ns.similarity(units(), tmp_path / "a.npy")


def test_an_empty_table_is_said_to_be_empty(tmp_path):
    (tmp_path / "a.csv").touch()
    with pytest.raises(ns.InputError, match="holds no numbers"):
        ns.similarity(units(), tmp_path / "a.csv")


def test_a_pickle_is_never_opened(tmp_path):
    rsatoolbox.rdm.RDMs(PEOPLE).save(str(tmp_path / "a.pkl"), "pkl")
    with pytest.raises(ns.InputError, match="save it as HDF5"):
        ns.similarity(units(), tmp_path / "a.pkl")


def test_the_order_is_shown_and_may_be_the_user_s_or_the_file_s():
    neurons, turn = units("numerosity"), [4, 0, 5, 2, 1, 3]
    usual = ns.similarity(neurons, PEOPLE)
    assert "assumed" in usual.remarks[0]
    assert "numerosity/size: 6/1, 6/2, 10/1, 10/2, 17/1, 17/2" in repr(usual)

    turned, order = SQUARES[:, turn][:, :, turn], CONDITIONS.iloc[turn]
    described = rsatoolbox.rdm.RDMs(turned, pattern_descriptors=order.to_dict("list"))
    by_size = SQUARES[:, *np.ix_(*2 * [[0, 2, 4, 1, 3, 5]])]
    for found in (
        ns.similarity(neurons, turned, order=order),
        ns.similarity(neurons, described),
        ns.similarity(neurons, by_size, "Size, numerosity"),
    ):
        assert found.table["rho"][0] == pytest.approx(usual.table["rho"][0])
    assert ns.similarity(neurons, turned).table["rho"][0] < 0.3
    with pytest.raises(ns.InputError, match="numerosity 7 and size 1, which no stimulus has"):
        ns.similarity(neurons, turned, order=order.replace({6: 7}))


def test_an_order_that_leaves_conditions_out_is_a_study_without_them():
    neurons, kept = units("numerosity"), (LABELS["numerosity"] > 6).to_numpy()
    fewer = ns.Responses(np.asarray(neurons)[kept], LABELS[kept], confounds="size")
    found = ns.similarity(neurons, order=CONDITIONS[2:])
    pd.testing.assert_frame_equal(found.matrix(), ns.similarity(fewer).matrix())


def test_the_command_gives_the_columns_and_one_person_gets_no_interval(numsense):
    np.save("IPS.npy", PEOPLE[0])
    line = "control whole similarity --network tiny --numerosities 1-3 --levels 2"
    table = numsense.csv(f"{line} --with IPS.npy --conditions numerosity,size --save a.numsense")
    assert table.columns[1:4].tolist() == ["layer", "region", "rho"]
    assert set(table["region"]) == {"IPS"}
    assert table[["rho_low", "ceiling_low", "ceiling_high"]].isna().all().all()
    again = numsense(f"{ns.open_file('a.numsense').command} --csv")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(again)), table)
    assert "have no label 'field'" in numsense.exit_of(f"{line} --conditions field")
