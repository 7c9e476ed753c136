"""A stimulus set as PNG files and labels.csv."""

import base64
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from numsense_core.errors import InputError
from numsense_core.stimuli.design import StimulusSet
from numsense_core.text import as_csv


def png(image: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "PNG")
    return buffer.getvalue()


def data_url(picture: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"


def as_zip(stimuli: StimulusSet) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in _files(stimuli):
            archive.writestr(name, content)
    return buffer.getvalue()


def write_folder(stimuli: StimulusSet, folder: Path, *, overwrite: bool = False) -> None:
    """Write the set. Files that differ from those already there are replaced only on request."""
    files = {folder / name: content for name, content in _files(stimuli)}
    try:
        for path, content in files.items():
            if not overwrite and path.exists() and path.read_bytes() != content:
                raise InputError(
                    f"{path} exists with other contents. Choose another folder, or --overwrite."
                )
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            path.write_bytes(content)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Choose another folder."
        ) from error


def _files(stimuli: StimulusSet) -> Iterator[tuple[str, bytes]]:
    # An imported image may have come from a subfolder, or in another format.
    names = stimuli.labels["file"].str.replace(r"[/:]", "_", regex=True)
    names = names.where(names.str.lower().str.endswith(".png"), names + ".png")
    yield "labels.csv", as_csv(stimuli.measured.assign(file=names)).encode()
    for index, name in enumerate(names):
        yield name, png(stimuli[index])
