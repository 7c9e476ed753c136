"""The named arrays in a file of matrices, whichever program wrote it."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.stimuli.own.files import File

KINDS = (".mat", ".npy", ".npz", ".h5", ".hdf5", ".hdf")
MOST_BYTES = 200 * 10**6
_HDF5 = b"\x89HDF"


@dataclass(eq=False)
class Contents:
    #: Numbers and text, by the names of their variables.
    arrays: dict[str, np.ndarray]
    #: If the file is rsatoolbox's: a row of descriptors for each matrix, and for each condition.
    matrices: pd.DataFrame | None = None
    conditions: pd.DataFrame = field(default_factory=pd.DataFrame)


def read_arrays(file: File) -> Contents:
    if file.size > MOST_BYTES:
        raise InputError(f"{file.name} is over 200 MB. Keep only the matrices in it.")
    content = io.BytesIO(file.read())
    try:
        # MATLAB's newer files are HDF5 after a header of 512 bytes.
        if _HDF5 in (content.getvalue()[:4], content.getvalue()[512:516]):
            return _from_hdf5(content)
        if file.suffix == ".mat":
            return Contents(dict(_from_matlab(content)))
        loaded = np.load(content, allow_pickle=False)
        return Contents({"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded))
    except Exception as error:  # Each library fails in its own way.
        raise InputError(
            f"{file.name} is damaged, or holds objects and not plain arrays. Save the matrices "
            "again as numbers."
        ) from error


def _from_hdf5(content: io.BytesIO) -> Contents:
    import h5py

    def arrays(group: Any) -> dict[str, np.ndarray]:
        # A link could lead to any file on the machine.
        names = [n for n in group if isinstance(group.get(n, getlink=True), h5py.HardLink)]
        stored = (group[name] for name in names if isinstance(group[name], h5py.Dataset))
        return {
            each.name.split("/")[-1]: each[()]
            for each in stored
            if each.shape and not (each.external or each.is_virtual) and each.nbytes <= MOST_BYTES
        }

    def table(group: Any) -> pd.DataFrame:
        columns = {name: v for name, v in arrays(group).items() if v.ndim == 1 and name != "index"}
        return pd.DataFrame(
            {n: v.astype(str) if v.dtype.kind in "SO" else v for n, v in columns.items()}
        )

    with h5py.File(content) as file:
        if "rdm_descriptors" not in file:
            return Contents(arrays(file))
        matrices = arrays(file)["dissimilarities"]
        described = table(file["rdm_descriptors"]).reindex(range(len(matrices)))
        return Contents({"": matrices}, described, table(file["pattern_descriptors"]))


def _from_matlab(content: io.BytesIO) -> Iterator[tuple[str, np.ndarray]]:
    from scipy.io import loadmat

    variables = loadmat(content, simplify_cells=True)
    for name in (name for name in variables if not name.startswith("__")):
        yield from _unpacked(name, variables[name])


def _unpacked(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    """A structure's fields are arrays of their own, and a cell array is stacked."""
    if hasattr(value, "_fieldnames"):
        value = {key: getattr(value, key) for key in value._fieldnames}
    if isinstance(value, dict):
        if "RDM" in value and isinstance(value.get("name"), str):  # MATLAB's rsatoolbox has these.
            yield value["name"], np.asarray(value["RDM"])
        else:
            for key, inner in value.items():
                yield from _unpacked(f"{name} {key}", inner)
    elif (cells := np.asarray(value)).dtype != object:
        yield name, cells
    elif all(isinstance(cell, np.ndarray | str) for cell in cells.flat):
        yield name, np.array(cells.tolist())
    else:
        for number, cell in enumerate(cells.flat, 1):
            yield from _unpacked(f"{name} {number}", cell)
