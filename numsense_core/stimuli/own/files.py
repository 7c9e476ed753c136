"""The files of a folder or an upload, by name. Nothing is unpacked, and no link is followed."""

import io
import posixpath
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from bs4 import UnicodeDammit

from numsense_core.errors import InputError
from numsense_core.stimuli.design import MOST_STIMULI

IMAGES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff")
TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
MOST_BYTES = 10**9
MOST_FILES = 4 * MOST_STIMULI


@dataclass(frozen=True)
class File:
    #: Relative to the set, with forward slashes.
    name: str
    size: int
    read: Callable[[], bytes]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @classmethod
    def holding(cls, name: str, content: bytes) -> "File":
        return cls(tidy_name(name), len(content), lambda: content)

    @classmethod
    def at(cls, path: Path, name: str | None = None) -> "File":
        if not path.is_file():
            raise InputError(f"There is no file {path}. Check the path.")
        return cls(tidy_name(name or path.name), path.stat().st_size, path.read_bytes)


def as_unicode(content: bytes) -> str:
    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def tidy_name(name: str) -> str:
    """A name as text, also where the file system holds it in an older encoding."""
    name = as_unicode(name.encode(errors="surrogateescape")) if name else ""
    parts = unicodedata.normalize("NFC", name.strip()).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", "."))


def finder(images: Iterable[str], folder: str = "") -> Callable[[str], list[str]]:
    """From a name in a table, which lies in this folder, to the images that it may mean.

    It may give an image's path from any folder above it, with or without its extension.
    """
    known, by_ending = set(images), defaultdict(list)
    for image in sorted(known):
        for ending in _endings(image):
            by_ending[ending].append(image)
            by_ending[posixpath.splitext(ending)[0]].append(image)

    def named(typed: str) -> list[str]:
        if exact := [name for name in (posixpath.join(folder, typed), typed) if name in known]:
            return exact[:1]
        endings = [] if ".." in typed.split("/") else _endings(typed)
        return next((by_ending[ending] for ending in endings if ending in by_ending), [])

    return named


def _endings(name: str) -> list[str]:
    parts = name.casefold().split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def from_path(path: Path) -> list[File]:
    """The files in a folder and below it, or in a zip, or the one file itself."""
    if path.is_dir():
        return _within_limits(_walk(path))
    if not path.exists():
        raise InputError(f"There is no folder or file {path}. Check the path.")
    return from_uploads([File.at(path)])


def from_uploads(uploads: Iterable[File]) -> list[File]:
    """The files, with each zip replaced by its contents."""
    groups = (_unzip(file) if file.suffix == ".zip" else [file] for file in uploads)
    return _within_limits(file for group in groups for file in group)


def _walk(folder: Path) -> Iterator[File]:
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and not _is_clutter(name):
            if not path.resolve().is_relative_to(folder.resolve()):
                raise InputError(f"{name} is a link to a file outside the set. Copy the file in.")
            yield File.at(path, name)


def _unzip(file: File) -> Iterator[File]:
    if file.size > MOST_BYTES:
        raise InputError(f"{file.name} is over the limit of 1 GB. Use fewer or smaller images.")
    try:
        archive = zipfile.ZipFile(io.BytesIO(file.read()))
    except zipfile.BadZipFile:
        raise InputError(f"{file.name} is not a whole zip file. Make or copy it again.") from None

    def read(member: zipfile.ZipInfo) -> bytes:
        try:
            with archive.open(member) as content:
                return content.read(member.file_size)
        except (zipfile.BadZipFile, RuntimeError, zlib.error, EOFError):
            raise InputError(
                f"{member.filename} in {file.name} is damaged or has a password. Zip it again."
            ) from None

    for member in archive.infolist():
        if ".." in tidy_name(member.filename).split("/"):
            raise InputError(f"{member.filename} points outside {file.name}. Zip the set again.")
        if not member.is_dir():
            yield File(tidy_name(member.filename), member.file_size, partial(read, member))


def _is_clutter(name: str) -> bool:
    parts = name.split("/")
    hidden = any(part.startswith((".", "~$")) or part == "__MACOSX" for part in parts)
    return hidden or parts[-1].lower() in ("thumbs.db", "desktop.ini")


def _within_limits(files: Iterable[File]) -> list[File]:
    kept, images, size = [], 0, 0
    for file in files:
        if _is_clutter(file.name):
            continue
        kept.append(file)
        images += file.suffix in IMAGES
        size += file.size if file.suffix in IMAGES + TABLES else 0
        if images > MOST_STIMULI or len(kept) > MOST_FILES:
            raise InputError(f"A set holds at most {MOST_STIMULI:,} images. Use fewer files.")
        if size > MOST_BYTES:
            raise InputError("A set unpacks to at most 1 GB. Use fewer or smaller images.")
    return sorted(kept, key=lambda file: file.name)
