"""A result as a zip of ``about.json`` and Parquet tables, which needs no code of its analysis."""

import io
import json
import zipfile
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from numsense_core.runtime.library import STUDIES, require_format
from numsense_core.runtime.writing import Export

#: Of saved results and saved studies.
FORMAT = 2
LIBRARIES = ("numsense", "torch", "numpy", "scipy", "timm")
_TEXTS = ("title", "finding", "methods", "command")
#: A chart with one of these keys could make a browser ask another machine for something.
_OUTSIDE = {"url", "href", "usermeta"}


def _is_saved(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        about = json.loads(archive.read("about.json"))
    return about["format"] <= FORMAT and ("architecture" in about or about["kind"] == "result")


SAVED_FILE = Export("a saved study or result", _is_saved)


def library_versions() -> dict[str, str]:
    return dict(_versions())


@cache
def _versions() -> dict[str, str]:
    try:
        return {name: version(name) for name in LIBRARIES}
    except PackageNotFoundError:  # A checkout runs without being installed.
        return {name: version(name) for name in LIBRARIES[1:]}


def write(
    file: BinaryIO, values: Mapping[str, Any], remarks: list[str], figures: Iterable[Any]
) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:

        def stored(name: str, table: pd.DataFrame) -> str:
            archive.writestr(f"{name}.parquet", table.to_parquet())
            return f"{name}.parquet"

        series = [name for name, value in values.items() if isinstance(value, pd.Series)]
        tables = {name: v for name, v in values.items() if isinstance(v, pd.DataFrame)}
        tables |= {name: values[name].to_frame(name) for name in series}
        about = {
            "format": FORMAT,
            "kind": "result",
            "values": {name: value for name, value in values.items() if name not in tables},
            "tables": {name: stored(f"tables/{name}", table) for name, table in tables.items()},
            "series": series,
            "remarks": remarks,
            "figures": [
                {
                    "name": figure.name,
                    "caption": figure.caption,
                    "vega_lite": figure.chart.to_dict(),
                    "data": stored(f"figures/{number}", figure.data),
                }
                for number, figure in enumerate(figures)
            ],
        }
        archive.writestr("about.json", json.dumps(about, default=lambda number: number.item()))


def read(path: Path) -> tuple[dict[str, Any], list[str], list[tuple[str, str, dict, pd.DataFrame]]]:
    """The values, the remarks, and each figure's name, caption, Vega-Lite spec and data."""
    with STUDIES.reading(path), zipfile.ZipFile(path) as archive:

        def table(member: str) -> pd.DataFrame:
            return pd.read_parquet(io.BytesIO(archive.read(member)))

        about = json.loads(archive.read("about.json"))
        require_format(path, about["format"], FORMAT)
        values = about["values"] | {name: table(at) for name, at in about["tables"].items()}
        values |= {name: values[name][name] for name in about["series"]}
        whole = all(isinstance(values[name], str) for name in _TEXTS) and "table" in about["tables"]
        if not whole or _reaches_outside([figure["vega_lite"] for figure in about["figures"]]):
            raise ValueError("numsense writes no such file.")
        figures = [
            (each["name"], each["caption"], each["vega_lite"], table(each["data"]))
            for each in about["figures"]
        ]
        return values, about["remarks"], figures


def _reaches_outside(spec: Any) -> bool:
    if isinstance(spec, dict):
        inner = [value for key, value in spec.items() if key != "datasets"]
        return bool(_OUTSIDE & spec.keys()) or _reaches_outside(inner)
    return isinstance(spec, list) and any(map(_reaches_outside, spec))
