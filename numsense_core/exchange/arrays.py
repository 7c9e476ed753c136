"""Responses as a file that NumPy or MATLAB opens: one named array for each column."""

from pathlib import Path

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.recording.labelled import Responses
from numsense_core.runtime.writing import Export

SUFFIXES = (".npz", ".mat")
#: Names the command that made the file, and marks the file as numsense's.
_ORIGIN = "numsense"


def save_responses(responses: Responses, path: Path, command: str) -> None:
    """``responses``, then ``label_NAME`` for each label, and ``unit_NAME`` for each coordinate."""
    arrays = {"responses": responses.values, _ORIGIN: np.array(command)}
    arrays |= _columns(responses.labels, "label") | _columns(responses.units, "unit")
    with responses_file(path).writing(path) as draft, draft.open("wb") as file:
        if path.suffix.lower() == ".npz":
            np.savez(file, allow_pickle=False, **arrays)
        else:
            from scipy.io import savemat

            # MATLAB would pad an array of texts with spaces, and keeps a cell array's as they are.
            cells = {
                k: v.astype(object) for k, v in arrays.items() if v.ndim and v.dtype.kind == "U"
            }
            savemat(file, arrays | cells, oned_as="column")


def responses_file(path: Path) -> Export:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"End {path.name} with .npz for NumPy, or with .mat for MATLAB.")
    return Export("a file of responses", _is_responses)


def _columns(table: pd.DataFrame, kind: str) -> dict[str, np.ndarray]:
    texts = table.select_dtypes(exclude="number").fillna("")
    return {
        f"{kind}_{name}": texts[name].to_numpy(str) if name in texts else table[name].to_numpy()
        for name in table
    }


def _is_responses(path: Path) -> bool:
    if path.suffix.lower() == ".npz":
        with np.load(path) as arrays:
            return _ORIGIN in arrays
    from scipy.io import whosmat

    return any(name == _ORIGIN for name, *_ in whosmat(path))
