"""A stimulus set as PNG files and labels.csv."""

import base64
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from numsense_core.errors import InputError
from numsense_core.runtime.writing import Export, explaining_export_errors
from numsense_core.spec import digest
from numsense_core.stimuli.design import StimulusSet
from numsense_core.text import as_csv

LABELS = "labels.csv"
#: A written picture has a text under this key: a digest of the labels that were written with it.
_STAMP = "numsense"


def png(image: np.ndarray, stamp: str = "") -> bytes:
    buffer, about = io.BytesIO(), PngImagePlugin.PngInfo()
    if stamp:
        about.add_text(_STAMP, stamp)
    Image.fromarray(image).save(buffer, "PNG", pnginfo=about)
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
    """Write the set. Another that numsense wrote there is replaced only on request."""
    _write(folder, _files(stimuli), overwrite=overwrite)


def write_pictures(folder: Path, pictures: Iterable[tuple[str, np.ndarray]]) -> None:
    _write(folder, ((name, png(image, digest())) for name, image in pictures), overwrite=True)


def picture_names(files: Iterable[str]) -> list[str]:
    """A different name in one folder for each file, which may be in a subfolder or not be a PNG.

    No name starts as a spreadsheet's formula does, so the labels can hold it as it is.
    """
    names: dict[str, str] = {}
    for file in files:
        stem = re.sub(r'[/:*?"<>|]|^(?=[-=+@\s])', "_", file)
        stem, suffix = (stem[:-4], stem[-4:]) if stem.lower().endswith(".png") else (stem, ".png")
        name, copy = stem + suffix, 1
        while name.casefold() in names:
            name = f"{stem}_{(copy := copy + 1)}{suffix}"
        names[name.casefold()] = name
    return list(names.values())


def _files(stimuli: StimulusSet) -> Iterator[tuple[str, bytes]]:
    names = picture_names(stimuli.labels["file"])
    yield LABELS, (labels := as_csv(stimuli.measured.assign(file=names)).encode())
    stamp = digest(labels)
    for index, name in enumerate(names):
        yield name, png(stimuli[index], stamp)


def _write(folder: Path, files: Iterable[tuple[str, bytes]], *, overwrite: bool) -> None:
    """No file takes its place until all are written, and the first takes its place last."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder, or the name of a new one.")
    with explaining_export_errors(folder), ExitStack() as drafts:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files:
            path, kind = folder / name, _LABELS_FILE if name == LABELS else _PICTURE_FILE
            if path.is_file() and _unstamped(path.read_bytes()) == _unstamped(content):
                continue
            draft = drafts.enter_context(kind.writing(path))
            if path.exists() and not overwrite:
                raise InputError(
                    f"{path} exists with other contents. Choose another folder, or --overwrite."
                )
            draft.write_bytes(content)


def _unstamped(content: bytes) -> bytes:
    """Without the chunk that holds the stamp: its length, type, key, text and checksum."""
    return re.sub(rb"(?s).{4}tEXt%b\0\w{32}.{4}" % _STAMP.encode(), b"", content, count=1)


def _stamp(path: Path) -> str:
    with Image.open(path, formats=["PNG"]) as image:
        return image.info.get(_STAMP, "")


def _is_labels(path: Path) -> bool:
    """Once someone has edited the labels, they are no longer numsense's."""
    return digest(path.read_bytes()) in map(_stamp, path.parent.glob("*.png"))


_PICTURE_FILE = Export("a picture", lambda path: bool(_stamp(path)))
_LABELS_FILE = Export("an unedited table of labels", _is_labels)
