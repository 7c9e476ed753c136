"""What dissimilarity matrices amount to: tables, a finding and figures."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from numsense_core.errors import InputError
from numsense_core.people.conditions import names_of
from numsense_core.results.figure import Figure
from numsense_core.results.result import Result
from numsense_core.stats import similarity as stats
from numsense_core.stimuli.export import png
from numsense_core.text import counted, listing, words

#: In the column ``model``, for the rows of people and of a feature by itself.
PEOPLE, FEATURE = "people", "feature"
#: With more conditions, a matrix is shown as a picture alone.
MOST_CHARTED = 60

Matrices = dict[tuple[str, str], np.ndarray]


@dataclass(eq=False, repr=False, kw_only=True)
class SimilarityResult(Result):
    """With people's matrices, ``table`` has a row per ``model``, ``layer`` and ``region``: ``rho``,
    from ``rho_low`` to ``rho_high`` at 95% over the ``people``, and the noise ceiling, from
    ``ceiling_low`` to ``ceiling_high``. The reference models and each feature by itself follow the
    network. Without people, ``table`` is ``weights``.

    ``weights`` has each ``feature``'s ``weight`` in each layer and region, ``conditions`` their
    order, and ``places`` each layer's map of them. ``matrices`` has a condensed column per layer.
    """

    conditions: pd.DataFrame
    matrices: pd.DataFrame
    weights: pd.DataFrame
    places: pd.DataFrame
    examples: pd.DataFrame
    further: list[str]

    @property
    def remarks(self) -> list[str]:
        return self.further

    def matrix(self, layer: str | None = None) -> pd.DataFrame:
        """A layer's matrix as a square: by default, the deepest one's."""
        if (layer := layer or self.matrices.columns[-1]) not in self.matrices:
            raise InputError(f"The layers of this result are {listing(list(self.matrices))}.")
        names = names_of(self.conditions)
        return pd.DataFrame(stats.square(self.matrices[layer].to_numpy()), names, names)

    def figures(self) -> list[Figure]:
        from numsense_core.charts import similarity as charts

        layer, labels, figures = self.matrices.columns[-1], list(self.conditions), list[Figure]()
        for region, rows in self.table.groupby("region", sort=False) if "rho" in self.table else ():
            caption = f"Agreement with {region}. Bars are 95% intervals over people."
            caption += " The band is the noise ceiling." * bool(rows["ceiling_low"].notna().all())
            name = f"agreement-{len(figures) + 1}"
            figures.append(Figure(name, caption, charts.agreement(rows), rows))
        weight = "The weight of each feature in the matrices."
        figures.append(Figure("weights", weight, charts.weights(self.weights), self.weights))
        if len(places := self.places[self.places["layer"] == layer]):
            near = f"The conditions in {layer}: those that lie close are alike."
            figures.append(Figure("map", near, charts.flat_map(places, labels), self.places))
        if len(self.conditions) <= MOST_CHARTED:
            matrix, title = self.matrix(), ", ".join(map(words, labels)).capitalize()
            data = matrix.rename_axis("condition").reset_index()
            figures.append(
                Figure("matrix", f"The matrix of {layer}", charts.matrix(matrix, title), data)
            )
        return figures


def summarise(
    matrices: Matrices,
    layers: int,
    conditions: pd.DataFrame,
    people: dict[str, np.ndarray],
    remark: str,
    **about: Any,
) -> SimilarityResult:
    """``matrices`` are by model and layer, and the first so many are the network's ``layers``."""
    own = dict(list(matrices.items())[:layers])
    features = {name: stats.feature_matrix(conditions[name]) for name in conditions}
    weights = _weights(own, people, features)
    shown = {layer: matrix for (_, layer), matrix in own.items()}
    if people:
        alone = {(FEATURE, f"{words(name)} alone"): each for name, each in features.items()}
        table = _agreement(matrices | alone, people)
        finding = " ".join(
            _compared(rows, layers) for _, rows in table.groupby("region", sort=False)
        )
    else:
        table, finding = weights, _weighed(weights, list(shown)[-1])
    pictures = shown | {f"{region}, people's mean": each.mean(0) for region, each in people.items()}
    return SimilarityResult(
        table=table,
        finding=finding,
        conditions=conditions,
        matrices=pd.DataFrame(shown),
        weights=weights,
        places=_places(shown, conditions),
        examples=pd.DataFrame({"caption": list(pictures), "png": map(_picture, pictures.values())}),
        further=[remark],
        **about,
    )


def _agreement(matrices: Matrices, regions: dict[str, np.ndarray]) -> pd.DataFrame:
    rows = []
    for region, people in regions.items():
        shared = *stats.noise_ceiling(people), len(people)
        for (model, layer), matrix in matrices.items():
            rho = stats.over_people(stats.agreement(matrix, people))
            rows.append((model, layer, region, *rho, *shared))
    ends = ["rho", "rho_low", "rho_high", "ceiling_low", "ceiling_high"]
    return pd.DataFrame(rows, columns=["model", "layer", "region", *ends, "people"])


def _weights(own: Matrices, regions: dict[str, np.ndarray], features: dict) -> pd.DataFrame:
    sources = {key: matrix[None] for key, matrix in own.items()}
    sources |= {(PEOPLE, region): people for region, people in regions.items()}
    design = np.array(list(features.values()))
    rows = [
        (*key, feature, *stats.over_people(each))
        for key, matrices in sources.items()
        for feature, each in zip(features, stats.feature_weights(matrices, design).T, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["model", "layer", "feature", "weight", "low", "high"])
    return table if regions else table[["layer", "feature", "weight"]]


def _places(matrices: dict[str, np.ndarray], conditions: pd.DataFrame) -> pd.DataFrame:
    tables = [conditions[:0].assign(layer="", x=0.0, y=0.0, kept=0.0)]
    for layer, matrix in matrices.items():
        if np.isfinite(matrix).all():
            places, kept = stats.flat_map(matrix)
            tables.append(conditions.assign(layer=layer, x=places[:, 0], y=places[:, 1], kept=kept))
    return pd.concat(tables, ignore_index=True)


def _picture(matrix: np.ndarray) -> bytes:
    """From pale to dark, over the matrix's own range."""
    known = np.nan_to_num(matrix)
    shade = stats.square((known - known.min()) / (np.ptp(known) or 1))[..., None]
    pixels = (1 - shade) * np.array([242, 246, 250]) + shade * np.array([8, 81, 156])
    zoom = -(-256 // len(shade))
    return png(pixels.round().astype(np.uint8).repeat(zoom, 0).repeat(zoom, 1))


def _weighed(weights: pd.DataFrame, layer: str) -> str:
    if (rows := weights[weights["layer"] == layer].dropna()).empty:
        return f"In {layer} no feature can be weighed: the patterns are alike, or the features are."
    listed = [f"{row.weight:z.2f} for {words(row.feature)}" for row in rows.itertuples()]
    return f"In the dissimilarities of {layer}, the weights are {listing(listed)}."


def _compared(rows: pd.DataFrame, layers: int) -> str:
    """The best of several layers flatters the network, so the sentence says that it is the best."""
    own, others = (part.dropna(subset="rho") for part in (rows[:layers], rows[layers:]))
    if own.empty:
        return f"No layer's patterns differ enough to be compared with {rows['region'].iloc[0]}."
    best = own.loc[own["rho"].idxmax()]
    which = (
        f"the best of {layers} layers is {best.layer}, at" if layers > 1 else f"{best.layer} has"
    )
    sentence = f"In {best.region}, {which} ρ = {best.rho:z.2f}"
    if best.people > 1:
        sentence += (
            f" ({best.rho_low:z.2f} to {best.rho_high:z.2f} over {best.people} people), against a "
            f"ceiling of {best.ceiling_low:z.2f} to {best.ceiling_high:z.2f}"
        )
    else:
        sentence += f" with {counted(1, 'person')}"
    if len(others):
        rival = others.loc[others["rho"].idxmax()]
        sentence += f"; the best simple model, {rival.layer}, has {rival.rho:z.2f}"
    return f"{sentence}."
