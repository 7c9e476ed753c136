"""Sets as people really make them: what reaches the network, and what the library keeps."""

import datetime
import io
import os
import struct
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image, ImageDraw

from numsense_core import InputError, Study, import_stimuli, readout, replication
from numsense_core.stimuli.own.files import File
from numsense_core.stimuli.own.library import kept_sets
from numsense_core.stimuli.own.table import read_table

COUNTS = [2, 3, 5] * 8
TINY = "--network tiny --permutations 19"


def squares(colours, shift, size=(224, 224), background="black", mode="RGB"):
    image = Image.new(mode, size, background)
    for n, colour in enumerate(colours):
        x, y = 8 + 20 * n, 8 + (shift * (n + 1)) % 29 + shift
        ImageDraw.Draw(image).rectangle([x, y, x + 11, y + 11], colour)
    return image


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "set").mkdir()
    for n, count in enumerate(COUNTS):
        squares(["white"] * count, n).save(tmp_path / "set" / f"{n:02}.png")
    label(tmp_path / "set", numerosity=COUNTS)
    return tmp_path / "set"


def label(folder, **columns):
    files = sorted(path.name for path in folder.glob("*.png"))
    pd.DataFrame({"file": files, **columns}).to_csv(folder / "labels.csv", index=False)


def test_equal_items_in_unequal_images_reach_the_network_equally_large(folder):
    for n, count in enumerate(COUNTS):
        squares(["white"] * count, n, (20 * count + 12, 80)).save(folder / f"{n:02}.png")
    ink = [image.sum() / 765 for image in import_stimuli(folder).draw()]
    assert np.divide(ink, COUNTS) == pytest.approx(144 * 2**2, rel=0.01)


def test_transparent_images_share_one_backing(folder):
    for n, white in enumerate([0, 2, 4] * 8):
        colours = ["white"] * white + ["black"] * (4 - white)
        squares(colours, n, background=(0, 0, 0, 0), mode="RGBA").save(folder / f"{n:02}.png")
    label(folder, value=[0, 0.5, 1] * 8)
    stimuli = import_stimuli(folder).draw()
    assert {tuple(image[-1, -1]) for image in stimuli} == {(128, 128, 128)}
    assert (stimuli.measured["count"] == 4).all()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.active = len(sheets) - 1
    book.save(buffer := io.BytesIO())
    return File.holding("labels.xlsx", buffer.getvalue())


OLD, NEW = [["file", "n", "note"], ["a.png", 9, "old"]], [["file", "n"], ["a.png", 1]]


def test_labels_come_from_the_visible_sheet_or_the_one_so_named():
    for file in (workbook(hidden=OLD, shown=NEW), workbook(draft=OLD, Labels=NEW)):
        assert read_table(file).labels["n"].tolist() == [1]
    with pytest.raises(InputError, match="the sheets first and second each hold labels"):
        read_table(workbook(first=OLD, second=NEW))
    with pytest.raises(InputError, match="on a visible sheet"):
        read_table(workbook(hidden=OLD, shown=[["Notes"]]))


@pytest.mark.parametrize(
    "date",
    [
        datetime.datetime(2026, 1, 2),
        "2-Jan",
        "01. Feb",
        "1/2/2026",
        "2026/1/2",
        "01-févr",
        "1月2日",
    ],
)
def test_fractions_that_became_dates_are_refused_only_where_they_are_used(folder, date):
    rows = [[f"{n:02}.png", count, date if n % 2 else 1] for n, count in enumerate(COUNTS)]
    (folder / "labels.csv").unlink()
    (folder / "labels.xlsx").write_bytes(workbook(one=[["file", "n", "value"], *rows]).read())
    with pytest.raises(InputError, match=r"value holds the date.*Type fractions as decimals"):
        import_stimuli(folder, "value")
    assert len(import_stimuli(folder, "n").draw()) == 24


def test_levels_that_only_resemble_dates_are_levels(folder):
    label(folder, kind=["10-20-30", "set 1", "2-dots"] * 8)
    assert import_stimuli(folder, "kind").draw().labels["kind"].nunique() == 3


def test_each_half_holds_every_level_of_a_confound(folder):
    label(folder, step=np.repeat(range(12), 2), size=[4, 7] * 12)
    halves = [half.draw().labels for half in import_stimuli(folder, "step", "size").split()]
    assert all(half["size"].value_counts().tolist() == [6, 6] for half in halves)
    assert all(half["step"].tolist() == list(range(12)) for half in halves)


def test_the_backing_hides_no_grey_item(folder):
    for n, colour in enumerate(["white", "black", "#808080"] * 8):
        image = squares([colour] * COUNTS[n], n, background=(0, 0, 0, 0), mode="RGBA")
        image.save(folder / f"{n:02}.png")
    assert import_stimuli(folder).draw().measured["count"].tolist() == COUNTS


@pytest.mark.parametrize("name", ["numerosity", "set_size"])
def test_labels_one_row_off_are_refused_by_name(folder, name):
    label(folder, **{name: np.roll(COUNTS, 1)})
    with pytest.raises(InputError, match=r"00\.png is labelled 5 but shows 2 items"):
        import_stimuli(folder)


def test_counts_that_a_fixation_mark_raises_are_named_and_stop_nothing(folder, numsense):
    label(folder, numerosity=np.subtract(COUNTS, 1))
    with pytest.warns(UserWarning, match=r"In 24 of 24 images.* 00\.png \(1 against 2\)"):
        import_stimuli(folder)
    numsense(f"study {folder} {TINY}")
    assert "the label differs from the number of items" in numsense.stderr


def test_duplicates_and_empty_labels_are_named_at_once_and_can_be_left_out(folder):
    (folder / "03.png").write_bytes((folder / "00.png").read_bytes())
    label(folder, numerosity=[*COUNTS[:-1], None])
    with pytest.raises(InputError, match=r"23\.png has an empty label.*\n03\.png is a duplicate"):
        import_stimuli(folder)
    assert len(import_stimuli(folder, leave_out=print).draw()) == 22


@pytest.mark.parametrize(
    "options",
    ["--target colour", "--confounds count", "--network vgg61", "--layers conv99", "--sede 1"],
)
def test_a_set_whose_study_is_refused_is_not_kept(folder, numsense, options):
    assert numsense.exit_of(f"study {folder} {TINY} {options}")
    assert not kept_sets()


def test_a_set_keeps_its_name_and_the_roles_last_chosen_for_it(folder, numsense):
    import_stimuli(folder, "numerosity", "hull")
    again = folder.rename(folder.with_name("renamed"))
    import_stimuli(again)
    assert numsense.exit_of(f"study {again} {TINY} --confounds count")
    (kept,) = kept_sets()
    assert (kept.title, kept.target, kept.confounds) == ("set", "numerosity", ("hull",))
    import_stimuli(again, "hull")
    assert (kept_sets()[0].target, kept_sets()[0].confounds) == ("hull", ())


def test_a_set_is_no_test_of_itself(folder):
    study = Study(stimuli=import_stimuli(folder), network="tiny")
    for analysis in (readout, replication):
        with pytest.raises(InputError, match="Both sets hold 24 identical images"):
            analysis(study, study)
    assert len(replication(*study.split()).table) == 3


def test_an_exported_set_is_no_test_of_the_design_that_drew_it(numsense):
    numsense("stimuli whole --levels 2 --out dots")
    for pair in (
        "whole readout --levels 2 --against dots",
        "dots readout --against 'whole --levels 2'",
    ):
        assert "20 identical images" in numsense.exit_of(f"control {pair} --network tiny")


def test_file_names_in_latin_1_match_their_labels(folder, numsense):
    (folder / "00.png").rename(folder / "grün.png")
    label(folder, numerosity=[*COUNTS[1:], COUNTS[0]])
    try:
        (folder / "grün.png").rename(folder / os.fsdecode(b"gr\xfcn.png"))
    except OSError:
        pytest.skip("This file system takes only Unicode names.")
    folder = folder.rename(folder.with_name(os.fsdecode(b"caf\xe9")))
    assert "grün.png" in numsense(f"measure {folder}")
    assert numsense(f"study {folder} {TINY}").startswith("café")
    numsense(f"stimuli {folder} --out out")
    assert Path("out/grün.png").exists()


def test_no_damage_to_exif_tags_gives_a_traceback(folder, numsense):
    """The orientation is sound, so the tags are written anew, and a text has become a ratio."""
    tags = struct.pack("<HHHIIHHII", 2, 0x010F, 5, 1, 8, 0x0112, 3, 1, 6)
    exif = b"Exif\0\0II*\0" + struct.pack("<I", 8) + tags + bytes(4)
    squares(["white"], 0).save(folder / "photo.jpg", exif=exif)
    numsense.exit_of(f"measure {folder}")
    assert "photo.jpg cannot be read" in numsense.stderr


@pytest.mark.parametrize("name", ["response", "level", "total_area", "numerator", "rank"])
def test_a_column_may_have_any_name(folder, numsense, name):
    label(folder, numerosity=COUNTS, **{name: ["left"] * 12 + ["right"] * 12})
    study = f"{folder} --confounds {name} --network tiny"
    table = numsense.csv(f"unit {folder} conv3:2:1:1 --confounds {name} --network tiny")
    assert table["response"].dtype == float
    assert table.iloc[0, -1] == "left"
    assert "Weber" in numsense(f"control {folder} comparison {study.partition(' ')[2]}")
