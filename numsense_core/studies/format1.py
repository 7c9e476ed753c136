"""Saved studies of format 1, read as if they were of format 2.

Format 1 named its entries by a digest and left their axes unsaid, so what it meant is fixed here.
"""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from numsense_core.roles import Roles
from numsense_core.runtime.store import Arrays
from numsense_core.spec import digest

_SLIDERS = (
    (0.05, 0.075, 0.1, 0.125, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5),
    (0.001, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.075, 0.1, 0.15, 0.2, 1.0),
    False,
)
_AS_PRINTED = (0.1,), (0.001,), True
_R2 = {"name": "r2", "target": 0.1, "confound": 0.05, "free_shuffle": False}
_RATIO = {"criterion": {"name": "ratio", "value": 0.1, "trend": 0.05, "partial": 0.2}, "axes": {}}


def upgraded(about: dict[str, Any]) -> dict[str, Any]:
    """Its ``about.json``."""
    architecture, settings = json.loads(about["architecture"]), dict(about["settings"])
    del settings["saved"]
    for layer in architecture["layers"]:
        if layer["name"].startswith("block"):
            layer |= {"sees_everything": True, "layout": ("map", "tokens")[layer["shape"][1] == 1]}
    is_nasr = settings["stimuli"]["name"] == "nasr"
    layers = (layer["name"] for layer in architecture["layers"])
    return about | {
        "method": about.get("method", 1),
        "settings": settings,
        "stimuli_title": about["title"]
        .removesuffix(", before ReLU")
        .removesuffix(f", {about['network_title']}"),
        "criterion": {"name": "r2", **about["thresholds"]},
        "architecture": architecture,
        "roles": about["roles"] | {"tuning_criterion": "anova" if is_nasr else "r2"},
        "entries": [entry for layer in layers for entry in _entries(about, layer)],
    }


def arrays(listed: dict[str, Any], found: Arrays, roles: Roles) -> Arrays:
    """One entry's arrays."""
    kind, old_kind = listed["kind"], listed["format1"]
    if kind == "UnitStatistics":
        named = zip(roles.features, found["r2"], strict=True)
        r_squared = {f"r2_{name}": values for name, values in named}
        return {"units": found["units"], **r_squared, "preferred": found["preferred"]}
    if kind == "Summary":
        edges = {
            "histogram_edges": np.linspace(0, 1, 41),
            "density_edges": np.linspace(0, 1, 33) ** 2,
        }
        return {name: found[name] for name in ("varying", "histograms", "densities")} | edges
    if kind == "Counts":
        counts = len(found["units"]) if old_kind == "ratio" else found["selective"]
        return {"selective": np.array(counts)}
    if kind == "CachedResponses":  # The first image was the baseline, and so had no changes.
        starts = np.pad(found["starts"], [(1, 0), (0, 0)])
        renamed = {"baseline": found["first"], "changed": found["varies"], "starts": starts}
        return renamed | {name: found[name] for name in ("width", "changes")}
    return {"null": found["null"]}


def _entries(about: dict[str, Any], layer: str) -> Iterator[dict[str, Any]]:
    """Each that the file may hold."""

    def entry(kind: str, old_kind: str, *digested: object, **settings: object) -> dict[str, Any]:
        name = "/".join([old_kind, layer, *[digest(*digested)] * bool(digested)])
        settings["layer"] = layer
        file = f"entries/{name}.npz"
        return {"kind": kind, "settings": settings, "file": file, "format1": old_kind}

    own, study = about["thresholds"], about["settings"]
    draws = {"permutations": study["permutations"], "seed": study["stimuli"]["seed"]}
    yield entry("UnitStatistics", "units", criterion=_R2)
    yield entry("Summary", "summary")
    yield entry("Counts", "summary", stops=_stops(*_SLIDERS))
    yield entry("CachedResponses", "responses")
    for grid in (_SLIDERS, _AS_PRINTED, ((own["target"],), (own["confound"],), False)):
        yield entry("Null", "null", *grid, *draws.values(), stops=_stops(*grid), **draws)
    ratio = 0.1, 0.05, 0.2, *draws.values()
    yield entry("Counts", "ratio", *ratio, stops=_RATIO)
    yield entry("Null", "ratio", *ratio, stops=_RATIO, **draws)


def _stops(targets: tuple[float, ...], confounds: tuple[float, ...], free: bool) -> dict[str, Any]:
    first = _R2 | {"target": targets[0], "confound": confounds[0], "free_shuffle": free}
    return {"criterion": first, "axes": {"target": targets, "confound": confounds}}
