"""Images as files."""

import base64
import io
import re
from collections.abc import Iterable

import numpy as np
from PIL import Image


def png(image: np.ndarray) -> bytes:
    Image.fromarray(image).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def data_url(picture: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"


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
