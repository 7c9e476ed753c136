"""Stimuli as files for an experiment with people."""

import io
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import vl_convert
from PIL import Image, ImageDraw
from scipy import ndimage, stats

import numsense_core as ns
from numsense_core.stimuli.catalogue import DESIGNS
from numsense_core.stimuli.drawn import Drawn
from numsense_core.stimuli.vector import as_svg

FEW = {"numerosities": (2, 5), "levels": 2}


def opened(path):
    return np.asarray(Image.open(path).convert("RGB"), float)


def rasterised(svg):
    return opened(io.BytesIO(vl_convert.svg_to_png(svg)))


def patches(mask):
    """Each one's centre (x, y) and area, by SciPy, from left to right."""
    labels, count = ndimage.label(mask)
    every = range(1, count + 1)
    centres = np.array(ndimage.center_of_mass(mask, labels, every))[:, ::-1] + 0.5
    order = centres[:, 0].argsort()
    return centres[order], ndimage.sum_labels(mask, labels, every)[order]


@pytest.mark.parametrize("pixels", [150, 224, 900])
def test_each_item_lies_where_its_row_says_at_any_size(pixels, tmp_path):
    ns.write_stimuli(ns.WholeNumbers(**FEW, size_spread=0.6), tmp_path / "set", pixels=pixels)
    for file, items in pd.read_csv(tmp_path / "set/items.csv").sort_values("x").groupby("file"):
        image = opened(tmp_path / "set" / file)
        assert image.shape == (pixels, pixels, 3)
        centres, areas = patches(image[..., 0] > 127)
        assert centres == pytest.approx(items[["x", "y"]].to_numpy(), abs=0.4)
        assert np.sqrt(areas / np.pi) == pytest.approx(items["radius"], abs=0.3)


def test_people_see_the_layouts_that_the_network_saw(tmp_path):
    for pixels in (224, 896):
        ns.write_stimuli(ns.WholeNumbers(**FEW), tmp_path / str(pixels), pixels=pixels)
    small, large = (pd.read_csv(tmp_path / name / "items.csv") for name in ("224", "896"))
    assert large[["x", "y"]].to_numpy() == pytest.approx(4 * small[["x", "y"]], abs=1e-3)


def test_degrees_follow_from_the_screen(numsense):
    numsense("stimuli whole --levels 2 --degrees 8 --screen 1920,48,60 --out set")
    items = pd.read_csv("set/items.csv")
    side = len(opened(Path("set", items["file"][0])))
    assert math.degrees(2 * math.atan(side / 40 / 2 / 60)) == pytest.approx(8, abs=0.03)
    assert items["x_deg"].to_numpy() == pytest.approx((items["x"] / side - 0.5) * 8, abs=0.01)
    assert items["y_deg"].to_numpy() == pytest.approx((0.5 - items["y"] / side) * 8, abs=0.01)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"degrees": 8}, "Degrees need the screen"),
        ({"degrees": 8, "pixels": 300, "screen": "40"}, "not both"),
        ({"pixels": 100_000}, "32 to 4096 px"),
        ({"format": "gif"}, "png"),
    ],
)
def test_a_size_that_cannot_be_drawn_is_refused(given, message, tmp_path):
    with pytest.raises(ns.InputError, match=message):
        ns.write_stimuli(ns.WholeNumbers(), tmp_path / "set", **given)
    assert not (tmp_path / "set").exists()


@pytest.mark.parametrize(
    "design",
    [
        *(kind() for kind in DESIGNS.values() if issubclass(kind, Drawn)),
        ns.WholeNumbers(outline=True, shape="pentagon", black_and_white=True),
    ],
    ids=lambda design: design.name,
)
def test_an_svg_shows_what_the_png_shows(design):
    stimuli = design.draw()
    for index in (len(stimuli) // 2, len(stimuli) - 1):
        difference = abs(rasterised(as_svg(stimuli.scenes[index])) - stimuli[index])
        assert (difference > 100).mean() < 0.001


def test_unequal_sizes_keep_the_total_area():
    equal, unequal = (ns.WholeNumbers(size_spread=each).draw() for each in (0, 0.8))
    assert unequal.measured["total_area"].to_numpy() == pytest.approx(
        equal.measured["total_area"], rel=0.02
    )
    assert np.ptp(np.log(unequal.scenes[-1].groups[0].radii)) > 0.2


def test_black_and_white_items_hide_their_number_from_brightness():
    stimuli = ns.WholeNumbers(numerosities=(4, 8, 16), black_and_white=True).draw()
    for image, number in zip(stimuli, stimuli.labels["numerosity"], strict=True):
        assert len(patches(image[..., 0] > 220)[1]) == len(patches(image[..., 0] < 35)[1])
        assert len(patches(image[..., 0] > 220)[1]) == number / 2
        assert image.mean() == pytest.approx(128, abs=0.3)
    assert stimuli.measured["count"].tolist() == stimuli.labels["numerosity"].tolist()


@pytest.mark.parametrize("seed", range(3))
def test_pairs_have_their_ratios_and_each_cue_is_right_half_of_the_time(seed, tmp_path):
    ns.write_stimuli(ns.Pairs(ratios="1:2, 3/4, 0.8", repeats=2, seed=seed), tmp_path)
    pairs = pd.read_csv(tmp_path / "conditions.csv")
    seen = {
        side: [patches(opened(tmp_path / file)[..., 0] > 127)[1] for file in pairs[f"{side}_image"]]
        for side in ("left", "right")
    }
    left, right = (np.array([(len(each), each.sum()) for each in seen[side]]) for side in seen)
    assert left[:, 0].tolist() == pairs["left_count"].tolist()
    more, ink = (left > right).T
    assert more.tolist() == (pairs["corrAns"] == "left").tolist()
    ratio = np.maximum(left[:, 0] / right[:, 0], right[:, 0] / left[:, 0]).round(3)
    hull = pairs["left_hull"] > pairs["right_hull"]
    cells = pd.crosstab(ratio, [more, ink == more, hull == more])
    assert cells.index.tolist() == [1.25, 1.333, 2]
    assert cells.to_numpy().tolist() == [[2] * 8] * 3
    assert (hull == more).tolist() == (pairs["hull_cue"] == "congruent").tolist()


@pytest.mark.parametrize(
    ("ratios", "message"),
    [("1:1", "must be unequal"), ("half", "is not a ratio"), ("40:41", "Widen that range")],
)
def test_a_ratio_that_cannot_be_drawn_is_refused(ratios, message):
    with pytest.raises(ns.InputError, match=message):
        ns.Pairs(ratios=ratios)


def test_the_results_of_a_conditions_file_are_read_back(numsense):
    """The columns are those that PsychoPy adds for a loop and a keyboard."""
    numsense("stimuli pairs --repeats 2 --out task")
    shown = pd.concat([pd.read_csv("task/conditions.csv")] * 30, ignore_index=True)
    right = np.log2(shown["right_count"] / shown["left_count"]) / (0.2 * np.sqrt(2))
    chance = np.random.default_rng(0).uniform(size=len(shown))
    keys = np.where(chance < stats.norm.cdf(right), "right", "left")
    added = {"key_resp.keys": keys, "key_resp.corr": 1 * (keys == shown["corrAns"])}
    log = shown.assign(**added, **{"trials.thisN": shown.index, "key_resp.rt": 0.5})
    log = pd.concat([pd.DataFrame({"start.keys": ["space"]}), log]).assign(participant="p1")
    Path("task/data").mkdir()
    log.to_csv("task/data/p1.csv", index=False, encoding="utf-8-sig")
    found = ns.trials("task/data", ns.Study(network="tiny"), images="task").table
    person = found.set_index("participant").loc["p1"]
    assert person["trials"] == len(shown)
    assert person["weber_low"] < 0.2 < person["weber_high"] < 0.23
    assert len(found) == 2


@pytest.fixture
def pictures(tmp_path):
    """A red bar with transparency, a red disc on white, and a green background."""
    (tmp_path / "items").mkdir()
    ImageDraw.Draw(bar := Image.new("RGBA", (90, 60))).rectangle((10, 15, 80, 45), "red")
    ImageDraw.Draw(disc := Image.new("RGB", (200, 200), "white")).ellipse((30, 30, 150, 150), "red")
    bar.save(tmp_path / "items/bar.png")
    disc.save(tmp_path / "items/disc.jpg", quality=95)
    Image.new("RGB", (300, 100), (0, 90, 0)).save(tmp_path / "grass.png")
    return {"pictures": tmp_path / "items", "backgrounds": tmp_path / "grass.png"}


def test_own_pictures_stand_for_the_items_on_own_backgrounds(pictures, tmp_path):
    for format in ("png", "svg"):
        design = ns.WholeNumbers(**FEW)
        ns.write_stimuli(design, tmp_path / format, pixels=600, format=format, **pictures)
    items = pd.read_csv(tmp_path / "png/items.csv").sort_values("x")
    assert set(items["shape"]) == {"bar.png", "disc.jpg"}
    for row in pd.read_csv(tmp_path / "png/labels.csv").itertuples():
        image = opened(tmp_path / "png" / row.file)
        centres, areas = patches(image[..., 0] > 127)
        own = items[items["file"] == row.file]
        assert centres == pytest.approx(own[["x", "y"]].to_numpy(), abs=1)
        assert areas == pytest.approx(row.total_area / row.numerosity, rel=0.08)
        assert image[0, 0].tolist() == [0, 90, 0]
        vector = rasterised((tmp_path / "svg" / row.file).with_suffix(".svg").read_text())
        assert (abs(vector - image) > 100).mean() < 0.001


def test_what_is_no_picture_is_named(pictures, tmp_path):
    (tmp_path / "items/broken.png").write_bytes(b"nothing")
    with pytest.raises(ns.InputError, match=r"broken\.png"):
        ns.write_stimuli(ns.WholeNumbers(), tmp_path / "set", **pictures)
