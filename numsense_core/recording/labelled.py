"""Responses as a value: an array that knows its stimuli and its units."""

import copy
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import Field

from numsense_core.errors import InputError
from numsense_core.networks.layer import Layer
from numsense_core.recording.source import Source
from numsense_core.roles import PARTS, Roles
from numsense_core.runtime.progress import Progress, silent
from numsense_core.spec import Seed, Spec, digest
from numsense_core.stats.labelling import Labelling
from numsense_core.stats.shuffles import MOST_PERMUTATIONS
from numsense_core.text import first_few, words

if TYPE_CHECKING:
    from numsense_core.stats.tiles import Recorded

#: Stimuli × units: 2 GB of float32, which is also as much as a MATLAB file's array holds.
MOST_VALUES = 5 * 10**8


class _Settings(Spec):
    name: Annotated[str, Field(min_length=1)] = "responses"
    permutations: Annotated[int, Field(ge=1, le=MOST_PERMUTATIONS)] = 3000
    seed: Seed = 0


class Responses(Source):
    """Responses with their labels, which go wherever a study does unless new images are needed.

    ``values`` has the shape (stimuli, units), and ``labels`` a row per stimulus. ``units`` may
    describe each unit in a row. All three are copied, and ``np.asarray`` gives the values back.
    ``target`` and ``confounds`` name columns of the labels; the target is by default
    ``numerosity`` or ``value``. Shuffles also respect the columns named in ``within``. A target
    ``value`` beside ``numerator`` and ``denominator`` makes the stimuli fractions. ``name`` stands
    where tables name a layer, and ``permutations`` and ``seed`` are as in a study.
    """

    name: str
    permutations: int
    seed: int

    def __init__(
        self,
        values: Any,
        labels: Any,
        units: Any = None,
        *,
        target: str | None = None,
        confounds: str | Sequence[str] = (),
        within: str | Sequence[str] = (),
        name: str = "responses",
        permutations: int = 3000,
        seed: int = 0,
    ) -> None:
        from numsense_core.stats.tiles import ArrayTiles

        _require_same_order(values, labels)
        self._labels = _table(labels, "labels")
        self.values = _frozen(ArrayTiles(values, len(self._labels)).responses)
        count = self.values.shape[1]
        places: Any = {"channel": np.arange(count), "row": 0, "column": 0}
        if isinstance(values, pd.DataFrame) and not isinstance(values.columns, pd.RangeIndex):
            places = {"name": values.columns.map(str)}
        self._units = _table(places if units is None else units, "units")
        if len(self._units) != count:
            raise InputError(
                f"Give a row for each of the {count:,} units, not {len(self._units):,}."
            )
        self._roles = _roles(list(self._labels), *map(_names, (target, confounds, within)))
        vars(self).update(_Settings(name=name, permutations=permutations, seed=seed))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.values, dtype, copy=copy)

    def __repr__(self) -> str:
        stimuli, units = self.values.shape
        return f"Responses({stimuli:,} stimuli × {units:,} units, with {', '.join(self.labels)})"

    @property
    def labels(self) -> pd.DataFrame:
        """A row per stimulus."""
        return self._labels.copy(deep=False)

    @property
    def units(self) -> pd.DataFrame:
        """A row per unit: unless others were given, its ``name`` or else its place."""
        return self._units.copy(deep=False)

    @cached_property
    def labelling(self) -> Labelling:
        if self._roles is None:
            raise InputError(
                "These responses have no target. Name one when you make them, such as "
                f"Responses(values, labels, target={next(iter(self._labels))!r})."
            )
        return Labelling(self._labels, self._roles)

    @property
    def label(self) -> str:
        return self.name

    @property
    def all_layers(self) -> tuple[Layer, ...]:
        return (Layer(self.name, (1, 1, self.values.shape[1]), layout="vector"),)

    chosen_layers = all_layers

    @property
    def description(self) -> str:
        stimuli, units = self.values.shape
        levels = f"{len(self.labelling.target_levels)} levels of {words(self.roles.target)}"
        return f"We analysed the responses of {units:,} units to {stimuli:,} stimuli ({levels})."

    def fingerprint(self) -> str:
        return self._fingerprint

    @cached_property
    def _fingerprint(self) -> str:
        layout = self.values.shape, self.values.dtype.str
        return digest(
            self.values.data, layout, self._labels.to_csv(lineterminator="\n"), self.roles
        )

    def record(self, layers: Collection[str], progress: Progress = silent) -> dict[str, "Recorded"]:
        from numsense_core.stats.tiles import ArrayTiles

        return {self.name: ArrayTiles(self.values, len(self.values))}

    def layer(self, name: str) -> Layer:
        if name != self.name:
            raise InputError(f"There is no layer '{name}'. These responses are '{self.name}'.")
        return self.all_layers[0]

    def only(self, *layers: str) -> Self:
        for name in layers:
            self.layer(name)
        return self

    def places(self, layer: str, units: np.ndarray) -> pd.DataFrame:
        return self._units.iloc[units]

    def replace(self, **changes: Any) -> Self:
        """A copy with another ``name``, ``seed`` or number of ``permutations``."""
        now = {name: getattr(self, name) for name in _Settings.model_fields}
        vars(changed := copy.copy(self)).update(_Settings(**now | changes))
        return changed

    def split(self) -> tuple[Self, Self]:
        """Two halves, each with every other stimulus of each kind."""
        second = self.roles.in_second_half(self._labels)
        return self._with_rows(~second), self._with_rows(second)

    def apart_from(self, other: Source) -> Self:
        if np.array_equal(self.values, getattr(other, "values", ())):
            raise InputError(
                "Both hold the same responses, so one is no test of the other. Give responses to "
                "other stimuli, or use split()."
            )
        return self

    def require_layers_of(self, other: Source) -> None:
        super().require_layers_of(other)
        if isinstance(other, Responses):
            shared = self._units.columns.intersection(other._units.columns)
            if not self._units[shared].equals(other._units[shared]):
                raise InputError(
                    "The two describe their units differently, so they cannot be matched. Give "
                    "the same units in the same order."
                )

    def _with_rows(self, rows: np.ndarray) -> Self:
        settings: Any = {"name": self.name, "permutations": self.permutations, "seed": self.seed}
        part = type(self)(self.values[rows], self._labels[rows], self._units, **settings)
        part._roles = self._roles
        return part


def responses(study: Source, layer: str, *, progress: Progress = silent) -> Responses:
    """Every unit's response to every stimulus, in float32. Units that never vary are included."""
    name, labels = study.layer(layer).name, study.labelling.labels
    numbers = np.arange(study.layer(layer).units)
    if len(labels) * len(numbers) > MOST_VALUES:
        raise InputError(
            f"{len(labels):,} images × {len(numbers):,} units is more than one array may hold. "
            f"Choose a deeper layer, or at most {MOST_VALUES // len(numbers):,} images."
        )
    study.fetch(progress)
    study.cache(recordings := study.record([name], progress))
    values = recordings.pop(name).of_units(numbers)
    values.flags.writeable = False  # Which spares it the copying.
    units = study.places(name, numbers).astype(np.int32)
    found = Responses(
        values, labels, units, name=name, permutations=study.permutations, seed=study.seed
    )
    found._roles = study.roles
    return found


def _frozen(values: np.ndarray) -> np.ndarray:
    """An array that nobody can change, so that its fingerprint stays true."""
    owner = values if values.base is None else values.base
    if values.flags.c_contiguous and isinstance(owner, np.ndarray) and not owner.flags.writeable:
        return values
    (values := values.copy()).flags.writeable = False
    return values


def _table(columns: Any, name: str) -> pd.DataFrame:
    try:
        table = pd.DataFrame(columns).rename(columns=str).reset_index(drop=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"Give the {name} as a table, or as columns by name: {error}.") from None
    if not table.columns.is_unique:
        raise InputError(f"Two columns of the {name} have one name. Rename one.")
    return table.copy()


def _require_same_order(values: Any, labels: Any) -> None:
    """Rows are matched by position, which is a slip if two tables' own indexes say otherwise."""
    if not all(isinstance(each, pd.DataFrame | pd.Series) for each in (values, labels)):
        return
    if not values.index.equals(labels.index) and values.index.isin(labels.index).all():
        raise InputError(
            "The responses and the labels list the same stimuli in different orders. Put them in "
            "one order, with labels.loc[values.index]."
        )


def _names(names: Any) -> tuple[str, ...]:
    listed = [names] if isinstance(names, str | int) else () if names is None else names
    return tuple(dict.fromkeys(map(str, listed)))


def _roles(
    columns: list[str], named: tuple[str, ...], confounds: tuple[str, ...], within: tuple[str, ...]
) -> Roles | None:
    target = [*named, *(name for name in ("numerosity", "value") if name in columns), None][0]
    for name in filter(None, (target, *confounds, *within)):
        if name not in columns:
            raise InputError(f"The labels have no '{name}'. They have {first_few(columns)}.")
    if target is None:
        return None
    if target in (*confounds, *within):
        raise InputError(f"'{target}' is the target, so it cannot be a confound as well.")
    roles = Roles(target, confounds, _names(confounds + within))
    is_fraction = target == "value" and set(PARTS) <= set(columns)
    return replace(roles, extras=PARTS) if is_fraction else roles
