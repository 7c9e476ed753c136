"""People's dissimilarity matrices, by region, from files of any usual kind and shape."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.people.arrays import KINDS, Contents, read_arrays
from numsense_core.people.attached import Attached
from numsense_core.people.grids import PERSON, REGION, read_grids
from numsense_core.stats.similarity import condensed
from numsense_core.stimuli.own.files import TABLES, File
from numsense_core.text import column_name, first_few

#: With three conditions, a square and three condensed matrices have the same shape.
FEWEST_CONDITIONS = 4
_PERSON_IN_NAME = re.compile(
    r"(?i)(?<![a-z])((participant|subject|subj|sub|person)[-_ :]*|pp?|s(?=\d\d))\d+"
)


@lru_cache(maxsize=4)
def read_matrices(
    attached: Attached, conditions: int, regions: tuple[str, ...] = ()
) -> dict[str, np.ndarray]:
    """For each region, shape (people, pairs of conditions).

    ``regions`` names those of an array that has an axis of them, or else renames those found.
    """
    if conditions < FEWEST_CONDITIONS:
        raise InputError(f"Comparing matrices needs {FEWEST_CONDITIONS} conditions or more.")
    found: dict[tuple[str, str], list[np.ndarray]] = {}
    files = list(_contents(attached))
    for file, contents in files:
        for name, people in _in(file.name, contents, conditions, regions):
            stem = str(PurePosixPath(file.name).with_suffix(""))
            key = _without_person(stem), _without_person(name)
            found.setdefault(key, []).append(_checked(people, f"{file.name} {name}".strip()))
    described = [each.conditions for _, each in files if len(each.conditions)]
    if not all(each.equals(described[0]) for each in described):
        raise InputError("The files list their conditions in different orders. Give one at a time.")
    names = _names(list(found))
    if regions and set(regions) != set(names):
        if len(regions) != len(names):
            raise InputError(f"The regions found are {first_few(names)}. Give a name for each.")
        names = list(regions)
    return dict(zip(names, map(np.vstack, found.values()), strict=True))


@lru_cache(maxsize=4)
def stated_conditions(attached: Attached) -> pd.DataFrame:
    """What an rsatoolbox file says of its conditions."""
    stated = (read_arrays(file).conditions for file in attached.files if file.suffix in KINDS)
    return next((each for each in stated if len(each)), pd.DataFrame())


def _contents(attached: Attached) -> Iterator[tuple[File, Contents]]:
    if not (files := [file for file in attached.files if file.suffix in KINDS + TABLES]):
        is_pickle = any(file.suffix in (".pkl", ".pickle") for file in attached.files)
        raise InputError(
            "A pickle can run any code when it is opened. In rsatoolbox, save it as HDF5."
            if is_pickle
            else "There is no file of matrices here. Give .mat, .npy, .npz, CSV or HDF5 files."
        )
    for file in files:
        for contents in [read_arrays(file)] if file.suffix in KINDS else read_grids(file):
            yield file, contents


def _in(
    file: str, contents: Contents, conditions: int, regions: Sequence[str]
) -> Iterator[tuple[str, np.ndarray]]:
    """Each region's name within the file, with its matrices."""
    numbers = {n: array for n, array in contents.arrays.items() if array.dtype.kind in "fiu"}
    read = {name: _condensed(array, conditions, file) for name, array in numbers.items()}
    if not (named := {name: each for name, each in read.items() if each is not None}):
        raise _misfit(file, numbers, conditions)
    for name, matrices in named.items():
        if matrices.ndim == 2:
            yield from _by_region(name, matrices, contents.matrices)
            continue
        stated = (v for n, v in contents.arrays.items() if re.fullmatch(REGION, column_name(n)))
        names = regions or [str(each).strip() for each in next(stated, np.empty(0)).flat]
        axes = [axis for axis in (0, 1) if matrices.shape[axis] == len(names)]
        if matrices.ndim > 3 or len(axes) != 1:
            raise InputError(
                f"{file} holds {' × '.join(map(str, matrices.shape[:-1]))} matrices, and which "
                "are people and which regions cannot be told. Name the regions, as in --regions "
                "V1,IPS, or save each region in its own file."
            )
        for region, people in zip(names, np.moveaxis(matrices, axes[0], 0), strict=True):
            yield f"{name} {region}" if len(named) > 1 else region, people


def _by_region(
    name: str, matrices: np.ndarray, about: pd.DataFrame | None
) -> Iterator[tuple[str, np.ndarray]]:
    if about is None or about.empty or len(about) % len(matrices):
        yield name, matrices
        return
    about = about[:: len(about) // len(matrices)].rename(columns=column_name)
    column = next((each for each in about if re.fullmatch(REGION, each)), None)
    person = next((each for each in about if re.fullmatch(PERSON, each)), None)
    regions = about[column].astype(str) if column else pd.Series(name, about.index)
    for region in regions.unique():
        rows = (regions == region).to_numpy()
        # Several matrices of one person, as from several runs, are no more people.
        whose = about[person][rows].to_numpy() if person else np.arange(rows.sum())
        means = pd.DataFrame(matrices[rows]).groupby(whose, sort=False).mean()
        yield region, means.to_numpy()


def _condensed(array: np.ndarray, conditions: int, file: str) -> np.ndarray | None:
    """Shape (people, pairs) or (people or regions, the other, pairs); ``None`` if it holds none."""
    array, pairs = array.squeeze().astype(float), math.comb(conditions, 2)
    if array.ndim == 2 and array.shape[1] == conditions and not len(array) % conditions:
        array = array.reshape(-1, conditions, conditions)
    sides = [axis for axis, length in enumerate(array.shape) if length == conditions]
    for axes in combinations(sides, 2):
        squares = np.moveaxis(array, axes, (-2, -1))
        upper, lower = condensed(squares), condensed(squares.swapaxes(-1, -2))
        # Some programs fill one triangle alone.
        filled = [half for half in (upper, lower) if np.nan_to_num(half).any()] or [upper]
        if np.allclose(filled[0], filled[-1], 1e-4, 1e-6 * np.nanmax(filled), equal_nan=True):
            diagonal = np.diagonal(squares, axis1=-2, axis2=-1)
            if (diagonal > 0).all() and diagonal.mean() > np.nanmean(filled[0]):
                raise InputError(
                    f"{file} holds similarities, since its diagonal is larger than the rest. Give "
                    "dissimilarities, such as 1 − r."
                )
            return np.atleast_2d(filled[0])
    is_square = any(a == b > 1 for a, b in combinations(array.shape, 2))
    if pairs in array.shape and not is_square:
        return np.atleast_2d(np.moveaxis(array, array.shape.index(pairs), -1))
    return None


def _checked(people: np.ndarray, where: str) -> np.ndarray:
    for number, matrix in enumerate(people, 1):
        if not np.isfinite(matrix).all() or not np.ptp(matrix):
            raise InputError(
                f"In {where}, matrix {number} has missing values, or is the same throughout. "
                "Leave that person out."
            )
    return people


def _misfit(file: str, arrays: dict[str, np.ndarray], conditions: int) -> InputError:
    shapes = [" × ".join(map(str, each.shape)) for each in arrays.values() if each.size > 1]
    return InputError(
        f"{file} holds {first_few(shapes) or 'no'} numbers, but the stimuli have {conditions} "
        f"conditions. That needs symmetric {conditions} × {conditions} matrices, or "
        f"{math.comb(conditions, 2)} numbers for each. Name the labels that make the file's "
        "conditions with --conditions, or list the conditions with --order."
    )


def _without_person(name: str) -> str:
    return _PERSON_IN_NAME.sub("", name).strip(" _-|/.")


def _names(keys: list[tuple[str, str]]) -> list[str]:
    """From each region's file and variable, only what tells it from the others."""
    files, variables = ([*dict.fromkeys(each)] for each in zip(*keys, strict=True))
    if len(keys) == 1:
        return [files[0] or variables[0] or "region"]
    if len(variables) == len(keys) and (len(files) == 1 or all(variables)):
        names = variables
    else:
        names = [f"{file} {variable * (len(variables) > 1)}".strip() for file, variable in keys]
    shared = re.sub(r"[^\W_]*$", "", os.path.commonprefix(names))  # noqa: RUF071
    return [name.removeprefix(shared) or name for name in names]
