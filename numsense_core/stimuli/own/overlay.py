"""A picture of what was counted."""

import numpy as np
from PIL import Image, ImageDraw

from numsense_core.stimuli.own.patches import grown
from numsense_core.stimuli.own.segment import Found

PINK = (255, 0, 170)
#: A smaller image is enlarged, to make room for the numbers.
SMALLEST = 400
MOST_NUMBERED = 60


def overlay(image: np.ndarray, found: Found) -> np.ndarray:
    """Each item ringed and numbered in pink, under a banner with the count."""
    zoom = -(-SMALLEST // max(image.shape))
    shown, labels = (each.repeat(zoom, 0).repeat(zoom, 1) for each in (image, found.items.labels))
    size, count = max(shown.shape) // 28, 0 if found.doubt else len(found.items)
    if count:
        shown[grown(labels, 1 + size // 20) != labels] = PINK
    picture = Image.fromarray(np.pad(shown, ((3 * size, 0), (0, 0), (0, 0))))
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 0, picture.width, 3 * size - 1), PINK)
    text = "Not measured" if found.doubt else f"Count: {count}"
    pen.text((size, 1.5 * size), text, "white", anchor="lm", font_size=2 * size)
    places = np.column_stack([found.items.stops[:, 1], found.items.starts[:, 0]]) * zoom
    for number, (x, y) in enumerate(places[: count * (count <= MOST_NUMBERED)], 1):
        pen.text((x, y + 3 * size), str(number), PINK, anchor="lm", font_size=size)
    return np.asarray(picture)
