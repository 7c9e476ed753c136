"""Labels where labs keep them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import numsense_core as ns
from numsense_core.stimuli.own.files import File
from numsense_core.stimuli.own.labels import read_labels

COUNTS = [3, 5, 8] * 8
TINY = "--network tiny --permutations 19"


def dots(count, seed, colour="white"):
    spots = np.random.default_rng(seed).permutation(np.mgrid[20:210:30, 20:210:30].reshape(2, -1).T)
    return ns.draw_dots(spots[:count] + seed % 7, 7, colour=colour)


def write(folder, names, counts=COUNTS, table=None):
    for seed, (name, count) in enumerate(zip(names, counts, strict=True)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(dots(count, seed)).save(folder / name)
    if table:
        (folder / "trials.csv").write_text(table)
    return folder


@pytest.mark.parametrize(
    ("names", "given", "expected"),
    [
        (["n12_r4_v3", "n6_r4.5_v1"], "", {"n": [12, 6], "r": [4, 4.5], "v": [3, 1]}),
        (["7_1_30_31", "8_1_31_20"], "", {"part1": [7, 8], "part3": [30, 31], "part4": [31, 20]}),
        (
            ["7_1_30_31", "8_2_31_20"],
            "Numerosity,_,Dot size",
            {"numerosity": [7, 8], "dot_size": [30, 31], "part4": [31, 20]},
        ),
        (["N3_S1_TFA2", "N1_S2_TFA1"], "tfa=field", {"n": [3, 1], "s": [1, 2], "field": [2, 1]}),
        (["dots-12 area", "dots-9 none"], "", {"dots": [12, 9], "part2": ["area", "none"]}),
        (["n5_equal_area", "n7_plain"], "", {"n": [5, 7]}),
        (["set/3/a", "set/12/a"], "", {"folder": [3, 12]}),
        (
            ["3 dots/big/a", "5 dots/small/a"],
            "folder2=size",
            {"folder": [3, 5], "size": ["big", "small"]},
        ),
        (["N3_S1/a", "N4_S2/a"], "", {"folder": ["N3_S1", "N4_S2"], "n": [3, 4], "s": [1, 2]}),
        (["img1", "img2", "img3", "img4"], "", {}),
        (["1", "2", "3", "4"], "numerosity", {"numerosity": [1, 2, 3, 4]}),
    ],
)
def test_names_of_files_and_folders(names, given, expected):
    assert (
        read_labels([f"{name}.png" for name in names], None, given).table.to_dict("list")
        == expected
    )


IMAGES = ["trial_10.bmp", "trial_8.bmp", "trial_9.bmp"]


@pytest.mark.parametrize(
    ("table", "given"),
    [
        (
            "Picture,Dots,wait\ntrial_8.bmp,3,1\ntrial_9.bmp,5,2\ntrial_8.bmp,3,7\ntrial_10.bmp,8,x",
            "",
        ),
        ("dots;trial\n8;10\n3;8\n5;9\n3;8", ""),
        ("file,dots\n8,3\n9,5\n10,8", ""),
        ("trial,dots,size\n-,-,(px²)\n8,3,1\n9,5,1\n10,8,1", ""),
        ("trial,image,dots\n8,10,8\n9,9,5\n10,8,3", ""),
        ("Stimuli\n\ntrial_8.bmp\t3\ntrial_9.bmp\t5\ntrial_10.bmp\t8", "dots"),
        ("8,3\n9,5\n10,8", "column2=dots"),
        ("3\n5\n8", "dots"),
        (
            "left_image,right_image,left_dots,right_dots\ntrial_8.bmp,trial_9.bmp,3,5\ntrial_10.bmp,trial_8.bmp,8,3",
            "",
        ),
    ],
)
def test_tables_of_any_kind(table, given):
    labels = read_labels(IMAGES, File.holding("a.csv", table.encode()), given)
    assert labels.table["dots"].tolist() == [8, 3, 5]
    assert not labels.problems
    assert "dots (3, 5, 8)" in labels.reading[0]


@pytest.mark.parametrize(
    ("table", "given", "cause"),
    [
        (
            "trial,dots\n" + "\n".join(f"{n},3" for n in range(1, 21)),
            "",
            "starts at 1, and the images' names at 0",
        ),
        (
            "a,b\n" + "\n".join(f"{n},{19 - n}" for n in range(20)),
            "",
            "could each number the images",
        ),
        ("dots\n3\n5", "", "no column of image names"),
        (None, "a,b", "2 names were given"),
        (None, "size=a", "no label 'size' to rename"),
    ],
)
def test_what_cannot_be_matched_is_refused(table, given, cause):
    with pytest.raises(ns.InputError, match=cause):
        read_labels(
            [f"{n}.png" for n in range(20)], table and File.holding("a.csv", table.encode()), given
        )


def test_a_column_stops_only_the_study_that_uses_it(tmp_path):
    names = [f"{n}.png" for n in range(24)]
    table = pd.DataFrame(
        {"file": names, "dots": COUNTS, "control": ["none", "None", "area", "area"] * 6}
    )
    table = pd.concat([table.assign(wait=1), table.assign(wait=2)]).assign(
        typo=["1O", *range(47)], money="1,234"
    )
    folder = write(tmp_path / "set", names, table=table.drop_duplicates("file").to_csv(index=False))
    assert set(ns.import_stimuli(folder, "dots", "control").labels()["control"]) == {"none", "area"}
    for column, cause in {"typo": "also '1O'", "money": "decimal mark or a thousands mark"}.items():
        with pytest.raises(ns.InputError, match=cause):
            ns.import_stimuli(folder, "dots", column)
    table.to_csv(folder / "trials.csv", index=False)
    assert len(ns.import_stimuli(folder, "dots").labels()) == 24
    with pytest.raises(ns.InputError, match=r"0\.png has rows that disagree on wait"):
        ns.import_stimuli(folder, "dots", "wait")


def test_the_command_shows_what_it_read_and_takes_names(tmp_path, numsense):
    folder = write(tmp_path / "set", [f"{n}_{i % 2}_{i}.png" for i, n in enumerate(COUNTS)])
    named = numsense.csv(f"study {folder} --names numerosity,side --confounds side {TINY}")
    assert "Labels from the files' names: numerosity (3, 5, 8) and side (0, 1)." in numsense.stderr
    plain = numsense.csv(f"study {folder} --target part1 --confounds part2 {TINY}")
    pd.testing.assert_frame_equal(named, plain)


def test_a_level_s_code_is_not_the_default_target_and_is_said_to_be_one(tmp_path):
    folder = write(tmp_path / "set", [f"N{i % 3 + 1}_v{i}.png" for i in range(24)])
    with pytest.warns(UserWarning, match="level's code, since 1 has 3, 2 has 5 and 3 has 8"):
        assert ns.import_stimuli(folder).target == "count"


def test_measuring_names_every_disagreement_and_every_repeat(tmp_path, numsense):
    folder = write(tmp_path / "set", [f"n{n + (i < 12)}_v{i}.png" for i, n in enumerate(COUNTS)])
    for copy in range(40):
        (folder / f"n8_v{100 + copy}.png").write_bytes((folder / "n8_v23.png").read_bytes())
    table = numsense.csv(f"measure {folder}")
    assert (table["n"] != table["count"]).sum() == numsense.stderr.count(" against ") == 12
    assert numsense.stderr.count("is a duplicate of") == 40
    assert numsense.exit_of(f"study {folder} --target n {TINY}").count("is a duplicate of") == 40


def test_a_photograph_is_studied_on_its_labels_and_never_on_its_measurements():
    rng = np.random.default_rng(0)
    images = [
        np.maximum(dots(n, i), rng.integers(0, 150, (224, 224, 3), np.uint8))
        for i, n in enumerate(COUNTS)
    ]
    with pytest.warns(UserWarning, match="24 of 24 images could not be measured"):
        design = ns.make_stimuli(images, {"n": COUNTS})
    assert design.labels()["count"].isna().all()
    assert len(ns.run_study(stimuli=design, network="tiny", permutations=19).table) == 3
    with pytest.raises(ns.InputError, match=r"no plain background.*its hull cannot be measured"):
        ns.make_stimuli(images, {"n": COUNTS}, "n", "hull")
    with pytest.raises(ns.InputError, match="hull"):
        design.replace(confounds="hull").draw()


def test_two_colours_are_studied_as_the_fractions_that_they_were_drawn_as(numsense):
    drawn = "intermixed --factors 1-4,6,8"
    numsense(f"stimuli {drawn} --out set")
    for table in ("labels", "items"):
        Path("set", f"{table}.csv").unlink(missing_ok=True)
    own = numsense.csv(f"control set ratio --fraction grey/white {TINY}")
    pd.testing.assert_frame_equal(own, numsense.csv(f"control {drawn} ratio {TINY}"))
    assert "give white/grey, white/all" in numsense.exit_of(f"study set --fraction red/all {TINY}")


def test_an_array_and_a_function_give_the_same_set():
    labels = {"numerosity": COUNTS, "seed": range(24)}
    array = np.stack([dots(n, seed) for seed, n in enumerate(COUNTS)])
    design = ns.make_stimuli(array, labels)
    assert np.array_equal(np.stack(list(design.draw())), array)
    assert design == ns.make_stimuli(array[..., 0] / 255, labels)
    assert design == ns.make_stimuli(lambda row, rng: dots(row["numerosity"], row["seed"]), labels)


@pytest.mark.parametrize(
    ("images", "cause"),
    [
        (np.zeros((23, 9, 9)), "23 images and 24 rows"),
        (np.zeros((24, 3, 9, 9)), "channels last"),
        (np.full((24, 9, 9), 255.0), "decimals from 0 to 1"),
    ],
)
def test_bad_arrays_are_named(images, cause):
    with pytest.raises(ns.InputError, match=cause):
        ns.make_stimuli(images, {"n": COUNTS})
