"""Counts in images as labs draw them. Pillow draws these, so the renderer has no part in it."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter

import numsense_core as ns
from numsense_core.stimuli.own.files import File
from numsense_core.stimuli.own.segment import find_items
from numsense_core.stimuli.own.survey import survey

ZOOM = 3
SEEDS = st.integers(0, 10**6)


class Canvas:
    """Drawn large and then shrunk, so that its edges are smooth."""

    def __init__(self, colour="black", width=300, height=300):
        self.image = Image.new("RGB", (ZOOM * width, ZOOM * height), colour)
        self.pen = ImageDraw.Draw(self.image)

    def disc(self, x, y, radius, fill="white", outline=None, width=2):
        box = ZOOM * np.array([x - radius, y - radius, x + radius, y + radius])
        self.pen.ellipse(box.tolist(), fill, outline, ZOOM * width)
        return self

    def box(self, *corners, fill="white", outline=None, width=2):
        self.pen.rectangle([ZOOM * each for each in corners], fill, outline, ZOOM * width)
        return self

    def dots(self, centres, fill="white", radius=7):
        for x, y in centres:
            self.disc(x, y, radius, fill)
        return self

    def pixels(self, quality=None):
        small = self.image.reduce(ZOOM)
        if quality:
            small.save(buffer := io.BytesIO(), "JPEG", quality=quality)
            small = Image.open(buffer)
        return np.array(small)


def scatter(rng, count, low=75, high=225, gap=22):
    """Clear of the middle column, where a divider or a fixation mark may stand."""
    found = []
    while len(found) < count:
        point = rng.uniform(low, high, 2)
        if abs(point[0] - 150) > 18 and all(np.hypot(*(point - each)) > gap for each in found):
            found.append(point)
    return np.array(found).reshape(-1, 2)


FURNITURE = {
    "ring": lambda: Canvas("grey").disc(150, 150, 140, None, "white"),
    "small thick ring": lambda: Canvas("grey").disc(150, 150, 128, None, "black", 6),
    "frame": lambda: Canvas("grey").box(8, 8, 291, 291, fill=None, outline="black", width=4),
    "frame at the edge": lambda: Canvas("grey").box(0, 0, 300, 300, fill=None, outline="white"),
    "aperture": lambda: Canvas().disc(150, 150, 135, "grey"),
    "faint aperture": lambda: Canvas().disc(150, 150, 135, "#181818"),
    "ringed aperture": lambda: Canvas("white").disc(150, 150, 140, "grey", "black", 5),
    "window": lambda: Canvas("white").box(30, 40, 270, 260, fill="black"),
    "bars": lambda: Canvas().box(40, 0, 260, 300, fill="grey"),
    "two grounds": lambda: Canvas().box(150, 0, 300, 300, fill="grey"),
    "divider": lambda: Canvas("grey").box(149, 0, 151, 300),
    "short divider": lambda: Canvas("grey").box(149, 40, 151, 260, fill="black"),
    "framed halves": lambda: (
        Canvas().box(149, 5, 151, 295).box(5, 5, 295, 295, fill=None, outline="white")
    ),
    "fixation cross": lambda: Canvas("grey").box(142, 149, 158, 151).box(149, 142, 151, 158),
    "fixation dot": lambda: Canvas("grey").disc(150, 150, 6, "red"),
    "small fixation dot": lambda: Canvas("grey").disc(150, 150, 3),
}


@pytest.mark.parametrize("quality", [None, 80])
@pytest.mark.parametrize("name", FURNITURE)
@settings(max_examples=6)
@given(seed=SEEDS, count=st.integers(1, 14))
def test_furniture_is_no_item_and_changes_no_measure(name, quality, seed, count):
    centres = scatter(np.random.default_rng(seed), count)
    found = find_items(FURNITURE[name]().dots(centres).pixels(quality))
    bare = find_items(Canvas().dots(centres).pixels()).features
    assert not found.doubt
    assert found.features["count"] == count
    for feature in ("total_area", "hull"):
        assert found.features[feature] == pytest.approx(bare[feature], rel=0.12)


def test_a_dot_that_touches_a_frame_or_a_divider_is_still_counted():
    framed = FURNITURE["frame"]().dots([(18, 100), (100, 100)])
    divided = FURNITURE["divider"]().dots([(157, 100), (100, 100)])
    assert [len(find_items(each.pixels()).items) for each in (framed, divided)] == [2, 2]


@pytest.mark.parametrize(
    "canvas",
    [
        Canvas().disc(150, 150, 100),
        Canvas().disc(150, 150, 100, None, "white"),
        Canvas().box(60, 20, 70, 280),
        Canvas().box(145, 30, 155, 270),
        Canvas("white")
        .disc(90, 90, 30, "black")
        .disc(90, 90, 14, "white")
        .disc(90, 90, 6, "black"),
    ],
    ids=["disc", "hollow", "bar", "central bar", "target"],
)
@pytest.mark.parametrize("quality", [None, 70])
def test_a_large_hollow_or_long_item_is_one_item(canvas, quality):
    assert len(find_items(canvas.pixels(quality)).items) == 1


@given(seed=SEEDS, radius=st.floats(9, 16), apart=st.floats(0.87, 1), other=st.floats(0.6, 1))
def test_two_round_items_that_touch_are_two(seed, radius, apart, other):
    angle = np.random.default_rng(seed).uniform(0, 7)
    second = 100 + apart * radius * (1 + other) * np.array([np.cos(angle), np.sin(angle)])
    canvas = Canvas().disc(100, 100, radius).disc(*second, radius * other).disc(220, 200, radius)
    assert len(find_items(canvas.pixels()).items) == 3


@pytest.mark.parametrize(
    "centres", [[(0, 0), (1, 0), (2, 0), (2, 1)], [(0, 0), (1, 0), (0.5, 0.87)]]
)
def test_so_are_chains_and_clumps(centres):
    canvas = Canvas().dots(80 + 19 * np.array(centres), radius=10)
    assert len(find_items(canvas.pixels()).items) == len(centres)


@pytest.mark.parametrize("quality", [None, 75])
@pytest.mark.parametrize(
    "design",
    [
        ns.Wide(shape="mixed", levels=2),
        ns.Wide(shape="irregular", levels=2, sizes=(1, 2)),
        ns.Coherence(repeats=2),
        ns.Lines(repeats=2),
        ns.Circles(repeats=2, outline=True),
        ns.Intermixed(factors="1,9,25"),
    ],
    ids=lambda design: design.label,
)
def test_no_other_shape_is_taken_apart(design, quality):
    stimuli = design.draw()
    counts = stimuli.measured.filter(regex="^(total_)?count").iloc[:, 0]
    for image, count in zip(stimuli, counts, strict=True):
        Image.fromarray(image).save(buffer := io.BytesIO(), "JPEG", quality=quality or 100)
        found = find_items(np.array(Image.open(buffer)) if quality else image)
        assert (len(found.items), found.doubt) == (count, "")


@pytest.mark.parametrize("quality", [50, 75])
@pytest.mark.parametrize(
    ("ground", "fill"), [("#303030", "#b97d0f"), ("grey", "blue"), ("white", "red")]
)
def test_jpeg_specks_are_no_items(ground, fill, quality):
    centres = scatter(np.random.default_rng(0), 25, 20, 280, 36)
    assert len(find_items(Canvas(ground).dots(centres, fill, 14).pixels(quality)).items) == 25


@given(seed=SEEDS, count=st.integers(1, 7), frequency=st.floats(0.5, 0.8))
def test_a_gabor_patch_is_one_item(seed, count, frequency):
    rng, (rows, columns), grey = np.random.default_rng(seed), np.indices((300, 300)), 128.0
    for x, y in scatter(rng, count, 30, 270, 55):
        angle = rng.uniform(0, np.pi)
        wave = np.sin(frequency * ((columns - x) * np.cos(angle) + (rows - y) * np.sin(angle)))
        grey = grey + 127 * wave * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 80)
    assert len(find_items(np.dstack([grey.clip(0, 255).astype(np.uint8)] * 3)).items) == count


def texture(rng, top=256, coarse=30, side=300):
    return Image.fromarray(rng.integers(0, top, (coarse, coarse, 3), np.uint8)).resize((side, side))


def inset(picture):
    (framed := Image.new("RGB", (300, 300))).paste(picture, (30, 30))
    return framed


UNMEASURABLE = {
    "clouds": texture,
    "dark clouds in a frame": lambda rng: inset(texture(rng, 100, side=240)),
    "static": lambda rng: texture(rng, coarse=300),
    "blotches": lambda rng: inset(
        texture(rng, side=240, coarse=40).convert("L").point(lambda v: 255 * (v > 135))
    ),
    "gradient": lambda rng: Image.linear_gradient("L").convert("RGB").filter(ImageFilter.SMOOTH),
}


@pytest.mark.parametrize("name", UNMEASURABLE)
@settings(max_examples=8)
@given(seed=SEEDS)
def test_a_texture_is_said_to_be_one(name, seed):
    image = UNMEASURABLE[name](rng := np.random.default_rng(seed))
    for x, y in scatter(rng, 4):
        ImageDraw.Draw(image).ellipse([x - 8, y - 8, x + 8, y + 8], "white")
    assert "no plain background" in find_items(np.array(image)).doubt


def test_a_heap_among_round_items_is_said_to_be_one():
    heap = 100 + np.random.default_rng(0).uniform(-11, 11, (9, 2))
    canvas = Canvas().dots(heap, radius=8).dots([(200, 40 * n) for n in range(1, 7)], radius=8)
    assert "overlap" in find_items(canvas.pixels()).doubt


def surveyed(canvases):
    def saved(canvas):
        Image.fromarray(canvas.pixels()).save(buffer := io.BytesIO(), "PNG")
        return buffer.getvalue()

    return survey([File.holding(f"{n}.png", saved(each)) for n, each in enumerate(canvases)])


def test_a_mark_that_looks_like_the_items_is_known_by_never_moving_unless_it_is_a_die_s():
    rng = np.random.default_rng(0)
    marked = surveyed(Canvas().dots([(150, 150), *scatter(rng, n)]) for n in (1, 2, 3, 4))
    assert marked.table["count"].tolist() == [1, 2, 3, 4]
    assert marked.overlay("0.png").shape[1] == 600
    dice = surveyed(Canvas().dots([(150, 150), *scatter(rng, n)]) for n in (0, 2, 4, 4))
    assert dice.table["count"].tolist() == [1, 3, 5, 5]


def test_two_colours_and_two_sides_get_their_own_features_and_plain_sets_do_not():
    rng, pairs = np.random.default_rng(0), [(3, 6), (4, 4), (6, 2), (0, 5)]

    def coloured(first, second):
        centres = scatter(rng, first + second, 20, 280)
        return Canvas("grey").dots(centres[:first], "yellow", 10).dots(centres[first:], "blue", 5)

    table = surveyed(coloured(*pair) for pair in pairs).table
    assert table[["yellow_count", "blue_count"]].to_numpy().tolist() == list(map(list, pairs))
    assert table["yellow_blue_ratio"].tolist() == [0.5, 1, 3, 0]
    np.testing.assert_allclose(table["yellow_blue_area_ratio"], [2, 4, 12, 0], rtol=0.1)

    def halves(left, right):
        canvas = Canvas(width=600).disc(150, 150, 135, "grey").disc(450, 150, 135, "grey")
        return canvas.dots(scatter(rng, left)).dots(scatter(rng, right) + np.array([300, 0]))

    table = surveyed(halves(*pair) for pair in pairs).table
    assert table[["left_count", "right_count"]].to_numpy().tolist() == list(map(list, pairs))
    assert table["left_right_ratio"].tolist() == [0.5, 1, 3, 0]
    assert surveyed(Canvas().dots(scatter(rng, 4)) for _ in range(4)).table.shape == (4, 9)
