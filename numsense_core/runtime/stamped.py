"""Folders of pictures with their tables, in which numsense can later tell its own files.

Each picture is stamped with the digests of the tables that were written with it. So a table is
numsense's for as long as nobody edits it. So is a picture, whose stamp ends with its own digest.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from numsense_core.errors import InputError
from numsense_core.runtime.writing import Export, explaining_export_errors
from numsense_core.spec import digest

Files = Iterable[tuple[str, bytes]]

#: A PNG's text chunk, with its length and checksum; an SVG's comment; and a PDF's.
_STAMP = re.compile(
    rb"(?s).{4}tEXtnumsense\0((?:\w{32})+).{4}|<!--numsense (\w+)-->|\n%numsense (\w+)\n"
)
_PNG_HEADER = 33
#: It comes before a picture's own digest, which those from version 0.2.0 lack.
_SEAL = digest(b"seal")


def stamped(picture: bytes, stamp: str = digest()) -> bytes:
    """A PNG, a PDF or else an SVG."""
    return _marked(picture, stamp + _seal(_marked(picture, stamp)))


def _seal(marked: bytes) -> str:
    return _SEAL + digest(_STAMP.sub(b"", marked))


def _marked(picture: bytes, stamp: str) -> bytes:
    if picture.startswith(b"\x89PNG"):
        text = b"numsense\0" + stamp.encode()
        chunk = len(text).to_bytes(4) + b"tEXt" + text + zlib.crc32(b"tEXt" + text).to_bytes(4)
        return picture[:_PNG_HEADER] + chunk + picture[_PNG_HEADER:]
    if picture.startswith(b"%PDF"):
        # A reader finds the index by the file's last lines, so those are given again.
        ending = picture[picture.rindex(b"startxref") :].removesuffix(b"\n%%EOF")
        return picture + b"\n%numsense " + stamp.encode() + b"\n" + ending + b"\n%%EOF"
    return picture + b"<!--numsense %b-->" % stamp.encode()


def as_zip(tables: Mapping[str, bytes], pictures: Files) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in _all(tables, pictures):
            archive.writestr(name, content)
    return buffer.getvalue()


def write_files(
    folder: Path, tables: Mapping[str, bytes], pictures: Files, *, overwrite: bool
) -> None:
    """No file takes its place until all are written, and the first takes its place last."""
    require_folder(folder)
    with explaining_export_errors(folder), ExitStack() as drafts:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in _all(tables, pictures):
            path, kind = folder / name, _TABLE_FILE if name in tables else PICTURE_FILE
            if path.is_file():
                old = path.read_bytes()
                if old == content or (
                    not overwrite and _STAMP.sub(b"", old) == _STAMP.sub(b"", content)
                ):
                    continue
            draft = drafts.enter_context(kind.writing(path))
            if path.exists() and not overwrite:
                raise InputError(
                    f"{path} exists with other contents. Choose another folder, or --overwrite."
                )
            draft.write_bytes(content)


def require_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder, or the name of a new one.")


def _all(tables: Mapping[str, bytes], pictures: Files) -> Iterator[tuple[str, bytes]]:
    yield from tables.items()
    stamp = "".join(map(digest, tables.values())) or digest()
    for name, picture in pictures:
        yield name, stamped(picture, stamp)


def _stamp(path: Path) -> str:
    found = _STAMP.search(path.read_bytes())
    return found[found.lastindex or 0].decode() if found else ""


def _is_unedited(path: Path) -> bool:
    pictures = (each for each in path.parent.iterdir() if each.suffix in (".png", ".svg", ".pdf"))
    own = digest(path.read_bytes())
    return any(own in _stamp(each) for each in pictures if each.is_file())


def _is_as_drawn(path: Path) -> bool:
    stamp = _stamp(path)
    return stamp.endswith(_seal(path.read_bytes())) if _SEAL in stamp else bool(stamp)


PICTURE_FILE = Export("a picture", _is_as_drawn)
_TABLE_FILE = Export("an unedited table", _is_unedited)
