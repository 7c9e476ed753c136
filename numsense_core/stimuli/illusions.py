"""Arrays that people miscount, each beside a control that has the same number of items."""

from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from numsense_core.roles import Roles
from numsense_core.spec import Ranged, Slider
from numsense_core.stimuli import hulls
from numsense_core.stimuli.colours import Colour, require_distinct
from numsense_core.stimuli.design import SIDE
from numsense_core.stimuli.drawn import Drawn, Levels, Repeats, Row, require_visible
from numsense_core.stimuli.placement import GAP, Disc, PackingError, place
from numsense_core.stimuli.scene import Group, Scene
from numsense_core.stimuli.shapes import bar
from numsense_core.stimuli.whole import Wide

VERSIONS = ("control", "illusion")
#: Lengths at 224 px. The radii lie within those of the ordinary arrays that a readout learns from.
DOT_RADIUS, FIELD_RADIUS = 4.5, 80
LINE_LENGTH, LINE_WIDTH = 13, 1.5
BAR_LENGTH, BAR_WIDTH = 14, 4.5
CLUSTER = 4
MOST_TRIES = 200

Pair = tuple[Group, Group]


class Illusion(Drawn):
    """Each number's controls come first, and then their illusory twins in the same order."""

    packing_advice = "Use fewer items, or a network with a larger input."
    #: Its title in a word.
    brief: ClassVar[str]
    #: What the illusory array and its control show, as phrases.
    shows: ClassVar[str]
    against: ClassVar[str]
    #: 1 if people see more in the illusory array and −1 if fewer, with who reported it.
    in_people: ClassVar[int]
    source: ClassVar[str]

    strength: Annotated[
        float,
        Slider(0.0, 1.0, 0.1),
        Field(ge=0, le=1, description="At 0 the illusory array is its control"),
    ] = 1.0
    numbers: Annotated[
        tuple[Annotated[int, Field(ge=8, le=32)], ...],
        Ranged,
        Levels,
        Field(description="Numbers of items in an illusion, from 8 to 32"),
    ] = (12, 16, 20, 24)
    repeats: Annotated[Repeats, Field(ge=2)] = 8
    colour: Annotated[Colour, Field(title="Items", description="Item colour")] = "#ffffff"

    def pair(self, count: int, side: int, rng: np.random.Generator) -> Pair | None:
        """The control and its illusory twin, in any colour; ``None`` to ask for another try."""
        raise NotImplementedError

    @property
    def roles(self) -> Roles:
        return Roles("numerosity", confounds=("version",), cells=("version",))

    def as_dots(self) -> Wide:
        return Wide(colour=self.colour, background=self.background, seed=self.seed)

    def axes(self) -> dict[str, tuple[Any, ...]]:
        return {"numerosity": self.numbers, "version": VERSIONS}

    def labels(self) -> pd.DataFrame:
        labels = super().labels()
        return labels.assign(pair=labels.groupby("version").cumcount())

    def stream(self, index: int, row: Row) -> list[int]:
        return [self.seed, row["numerosity"], index % self.repeats, 2]

    def scene(self, row: Row, side: int, rng: np.random.Generator) -> Scene:
        require_visible(np.array(DOT_RADIUS * side / SIDE), side)
        for _ in range(MOST_TRIES):
            if pair := self.pair(row["numerosity"], side, rng):
                group = pair[VERSIONS.index(row["version"])]
                items = Group(group.centres, group.radii, group.shapes, self.colour)
                return Scene(side, (items,), self.background)
        raise PackingError(f"{row['numerosity']} items cannot be arranged for this illusion")

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if len(self.numbers) < 2:
            raise ValueError("A bias is measured against a change of number. Give two or more")
        require_distinct(items=self.colour, background=self.background)
        return self


class Connectedness(Illusion):
    """Lines join the dots in pairs. ``strength`` is the share of the dots that are joined."""

    name = "connectedness"
    title, brief = "Connectedness", "Joined"
    shows, against = "pairs joined by lines", "the same dots and lines, unattached"
    in_people, source = -1, "Anobile, Cicchini, Pomè & Burr (2017)"

    def pair(self, count: int, side: int, rng: np.random.Generator) -> Pair | None:
        scale, joined = side / SIDE, int(self.strength * (count // 2) + 0.5)
        radius, length = DOT_RADIUS * scale, LINE_LENGTH * scale
        reaches = [2 * radius + length / 2] * joined + [radius] * (count - 2 * joined)
        middles = place(np.array(reaches), _field(side, max(1, count / 24) ** 0.5), rng)
        angles = np.pi * rng.random(joined)
        arms = (radius + length / 2) * _directions(angles)
        dots = np.vstack([middles[:joined] - arms, middles[:joined] + arms, middles[joined:]])
        if (loose := _unattached(dots, angles, scale, rng)) is None:
            return None

        def with_lines(centres: np.ndarray, overlap: float) -> Group:
            bars = [bar(length + 2 * overlap, LINE_WIDTH * scale, angle) for angle in angles]
            radii = [radius] * count + [size for size, _ in bars]
            shapes = [None] * count + [corners for _, corners in bars]
            return Group(np.vstack([dots, centres]), np.array(radii), shapes)

        # A line that joins two dots runs a pixel into each, so that no seam shows.
        return with_lines(loose, 0), with_lines(middles[:joined], 1)


class _Rearranged(Illusion):
    """Random dots move towards an arrangement, and are then spread to their former hull."""

    against = "random dots with the same hull"

    def arrangement(self, count: int, side: int, rng: np.random.Generator) -> np.ndarray:
        raise NotImplementedError

    def pair(self, count: int, side: int, rng: np.random.Generator) -> Pair | None:
        from scipy.optimize import linear_sum_assignment
        from scipy.spatial.distance import cdist

        radius = DOT_RADIUS * side / SIDE
        control = hulls.centred(place(np.full(count, radius), _field(side), rng), side)
        hull = hulls.hull_of(control, radius)

        def matched(centres: np.ndarray) -> np.ndarray:
            return hulls.centred(centres * hulls.stretch_for(centres, radius, hull), side)

        goal = matched(self.arrangement(count, side, rng))
        goal = goal[linear_sum_assignment(cdist(control, goal, "sqeuclidean"))[1]]
        moved = matched(control + self.strength * (goal - control)) if self.strength else control
        pair = _dots(control, side), _dots(moved, side)
        return pair if hulls.fits(moved, radius, side) else None


class Regularity(_Rearranged):
    """Dots on a hexagonal lattice. ``strength`` is how far random dots have moved towards it."""

    name = "regularity"
    title, brief = "Regularity", "Regular"
    shows = "evenly spaced dots"
    in_people, source = 1, "Allik & Tuulmets (1991)"

    def arrangement(self, count: int, side: int, rng: np.random.Generator) -> np.ndarray:
        steps = np.mgrid[-5:6, -5:6].reshape(2, -1).T + rng.random(2)
        lattice = steps @ _directions(np.pi * (rng.random() + np.array([0, 1 / 3])))
        return lattice[np.argsort(np.hypot(*lattice.T))[:count]]


class Clustering(_Rearranged):
    """Dots in tight groups of about four. ``strength`` is how far random dots have gathered."""

    name = "clustering"
    title, brief = "Clustering", "Clusters"
    shows = "dots in clusters"
    in_people, source = -1, "Bertamini, Zito, Scott-Samuel & Hulleman (2016)"

    def arrangement(self, count: int, side: int, rng: np.random.Generator) -> np.ndarray:
        sizes = np.bincount(np.arange(count) % max(3, round(count / CLUSTER)))
        apart = 2 * DOT_RADIUS * side / SIDE + 1.5 * GAP
        middles = place(np.full(len(sizes), 2.1 * apart), _field(side, 1.3), rng)
        rings = (
            apart
            / (2 * np.sin(np.pi / size))
            * _directions(2 * np.pi * (rng.random() + np.arange(size) / size))
            for size in sizes
        )
        return np.vstack([middle + ring for middle, ring in zip(middles, rings, strict=True)])


class Coherence(Illusion):
    """Bars at one orientation. At a ``strength`` of ½, their orientations span 90°."""

    name = "coherence"
    title, brief = "Orientation coherence", "Aligned"
    shows, against = "bars at one orientation", "the same bars at many"
    in_people, source = 1, "DeWind, Bonner & Brannon (2020)"

    def pair(self, count: int, side: int, rng: np.random.Generator) -> Pair:
        length, width = BAR_LENGTH * side / SIDE, BAR_WIDTH * side / SIDE
        centres = place(np.full(count, np.hypot(length, width) / 2), _field(side), rng)
        common, turns = np.pi * rng.random(), np.pi * rng.random(count)

        def turned(share: float) -> Group:
            radii, shapes = zip(
                *(bar(length, width, common + share * t) for t in turns), strict=True
            )
            return Group(centres, np.array(radii), list(shapes))

        return turned(1), turned(1 - self.strength)


class FieldSize(Illusion):
    """The same dots spread over a larger field: at full ``strength``, of twice the area."""

    name = "field-size"
    title, brief = "Field size", "Field"
    shows, against = "dots in a larger field", "the same dots in a smaller one"
    in_people, source = 1, "Dakin, Tibber, Greenwood, Kingdom & Morgan (2011)"

    def pair(self, count: int, side: int, rng: np.random.Generator) -> Pair:
        stretch, radii = 2 ** (self.strength / 2), np.full(count, DOT_RADIUS * side / SIDE)
        centres = place(radii, _field(side, stretch**-0.5), rng)
        return _dots(centres, side), _dots(centres + (stretch - 1) * (centres - side / 2), side)


def _field(side: int, stretch: float = 1) -> Disc:
    return Disc(side / 2, side / 2, stretch * FIELD_RADIUS * side / SIDE)


def _dots(centres: np.ndarray, side: int) -> Group:
    return Group(centres, np.full(len(centres), DOT_RADIUS * side / SIDE), [None] * len(centres))


def _directions(angles: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _unattached(
    dots: np.ndarray, angles: np.ndarray, scale: float, rng: np.random.Generator
) -> np.ndarray | None:
    """Middles for lines at these angles that touch nothing, and stay within the dots' hull."""
    from scipy.spatial import ConvexHull
    from scipy.spatial.distance import cdist

    # A line is tested as a row of discs, which are wide enough to cover it.
    along, thick = np.linspace(-0.5, 0.5, 9)[:, None] * LINE_LENGTH * scale, 1.15 * scale
    taken, reaches = dots, np.full(len(dots), DOT_RADIUS * scale)
    edges, middles = ConvexHull(dots).equations, np.empty((len(angles), 2))
    for line, direction in enumerate(_directions(angles)):
        spots = rng.uniform(dots.min(0), dots.max(0), (100, 2))
        points = (spots[:, None] + along * direction).reshape(-1, 2)
        is_clear = (cdist(points, taken) - reaches).min(1) >= thick + GAP
        is_inside = (points @ edges[:, :2].T + edges[:, 2]).max(1) < 0
        if not (free := (is_clear & is_inside).reshape(len(spots), -1).all(1)).any():
            return None
        middles[line] = spots[free.argmax()]
        taken = np.vstack([taken, middles[line] + along * direction])
        reaches = np.append(reaches, np.full(len(along), thick))
    return middles
