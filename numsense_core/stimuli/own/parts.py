"""Features for each of a set's two colours, or its two sides, so that it can be a fraction."""

import numpy as np
import pandas as pd

from numsense_core.stimuli.colours import rgb
from numsense_core.stimuli.measure import hull_area
from numsense_core.stimuli.own.segment import Found

#: Items whose colours differ by more than this in some channel have different colours.
APART = 60
#: Sides are meant as such if chance would have put so many items across the middle.
CROSSINGS = 6
_NAMES = ("white", "grey", "black", "red", "orange", "yellow", "green", "cyan", "blue", "magenta")
_SWATCHES = np.array([rgb({"green": "#00c000"}.get(name, name)) for name in _NAMES])
_FEATURES = ("count", "total_area", "hull")


class Parts:
    """Takes in a set's images one by one, and stops measuring once the set proves to have none."""

    def __init__(self) -> None:
        self._colours: list[np.ndarray] = []
        #: By file: each feature of each of the two parts.
        self._by_colour: dict[str, np.ndarray] = {}
        self._by_side: dict[str, np.ndarray] | None = {}
        self._evidence = 0.0

    def add(self, name: str, found: Found) -> None:
        self._add_colours(name, found)
        self._add_sides(name, found)

    def table(self) -> pd.DataFrame:
        """Indexed by file. It has no column unless the set has two colours, or two sides."""
        tables = [pd.DataFrame()]
        if len(self._colours) == 2 and _both_occur(self._by_colour, 0.25):
            order = np.argsort([-each @ (3, 6, 1) for each in self._colours])  # The lighter first.
            names = [_NAMES[((_SWATCHES - self._colours[n]) ** 2).sum(1).argmin()] for n in order]
            names = names if names[0] != names[1] else ["light", "dark"]
            tables.append(_table({k: v[order] for k, v in self._by_colour.items()}, names))
        if self._by_side and self._evidence >= CROSSINGS and _both_occur(self._by_side, 0.75):
            tables.append(_table(self._by_side, ["left", "right"]))
        return pd.concat(tables, axis=1)

    def _add_colours(self, name: str, found: Found) -> None:
        part, colours = np.full(len(found.items), -1), found.colours
        for number in range(3):
            if number == len(self._colours) and (part < 0).any():
                # A large item's colour is truer than that of a small one, which is mostly edge.
                self._colours.append(colours[np.where(part < 0, found.items.areas, 0).argmax()])
            if number < len(self._colours):
                part[
                    (part < 0)
                    & (np.abs(colours - self._colours[number]).max(1, initial=0) <= APART)
                ] = number
        if len(self._colours) <= 2:
            self._by_colour[name] = _measured(found, part)

    def _add_sides(self, name: str, found: Found) -> None:
        (height, width), items = found.items.labels.shape, found.items
        if ((items.starts[:, 1] < width / 2 - 1) & (items.stops[:, 1] > width / 2 + 1)).any():
            self._by_side = None
        if self._by_side is not None:
            is_meant = found.is_parted or width >= 1.9 * height
            self._evidence += (
                CROSSINGS if is_meant else (items.sizes[:, 1] - 2).clip(0).sum() / width
            )
            self._by_side[name] = _measured(found, items.middles[:, 1] > width / 2)


def _measured(found: Found, part: np.ndarray) -> np.ndarray:
    """Shape (2, features), given each item's part."""
    rows, ink = [], None
    for own in (part == 0, part == 1):
        if own.all() or not own.any():
            rows.append(tuple(found.features[name] * own.any() for name in _FEATURES))
            continue
        if ink is None:
            ink = np.bincount(
                found.surroundings[inked := found.ink > 0], found.ink[inked], len(part) + 1
            )[1:]
        mask = np.append(False, own).take(found.items.labels)
        rows.append((own.sum(), ink[own].sum(), hull_area(mask)))
    return np.array(rows, float)


def _both_occur(measured: dict[str, np.ndarray], least: float) -> bool:
    return sum(bool(each[:, 0].all()) for each in measured.values()) >= max(
        1, least * len(measured)
    )


def _table(measured: dict[str, np.ndarray], names: list[str]) -> pd.DataFrame:
    columns = [f"{name}_{feature}" for name in names for feature in _FEATURES]
    table = pd.DataFrame([each.ravel() for each in measured.values()], list(measured), columns)
    for feature, ratio in (("count", "ratio"), ("total_area", "area_ratio")):
        top, bottom = (table[f"{name}_{feature}"] for name in names)
        table[f"{'_'.join(names)}_{ratio}"] = top / bottom.where(bottom > 0)
    return table.astype({f"{name}_count": int for name in names})
