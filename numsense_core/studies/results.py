"""A study's results at some thresholds, as tables. Nothing here needs torch."""

from contextlib import suppress
from functools import cached_property

import numpy as np
import pandas as pd

from numsense_core.errors import MissingResult
from numsense_core.networks.architecture import Layer
from numsense_core.stats.inference import PermutationResult, adjusted_p
from numsense_core.stats.thresholds import STOPS, Thresholds
from numsense_core.studies.entries import Entries
from numsense_core.studies.features import target_levels
from numsense_core.studies.saved import OUTDATED
from numsense_core.studies.study import Study
from numsense_core.studies.summary import DENSITY_EDGES, HISTOGRAM_EDGES, worst_confound

#: The feature name, in ``Results.density``, of each unit's largest confound R².
WORST_CONFOUND = "largest confound"
TEST_COLUMNS = ["null_low", "null_median", "null_high", "p", "p_low", "p_high", "p_adjusted"]
COLUMNS = ["layer", "units", "constant", "selective", "proportion", *TEST_COLUMNS]


class Results:
    """Whatever part of a study is in the store."""

    def __init__(self, study: Study, thresholds: Thresholds | None = None) -> None:
        self.study, self.thresholds = study, thresholds or Thresholds()
        self.entries = Entries(study)
        found = {
            layer: self.entries.remembered(f"summary/{layer.name}")
            for layer in study.chosen_layers
            if f"units/{layer.name}" in self.entries
        }
        self._summaries = {layer.name: summary for layer, summary in found.items() if summary}
        #: The layers that have been measured, by depth.
        self.layers = [layer for layer, summary in found.items() if summary]

    def __repr__(self) -> str:
        return f"{self.study.label}\n{self.table.to_string(index=False)}\n{self.caveat}".rstrip()

    @property
    def measured(self) -> bool:
        """Whether every layer's proportion is known, if not yet its null."""
        return len(self.layers) == len(self.study.chosen_layers)

    @property
    def complete(self) -> bool:
        ready = self._nulls if self.study.testable else self.layers
        return len(ready) == len(self.study.chosen_layers) == len(self.table)

    @cached_property
    def refusal(self) -> str:
        """Why there is no p, if no valid test exists. The proportions stand all the same."""
        return (
            "" if self.study.outdated else self.study.regression.refusal_at(self.thresholds.target)
        )

    @property
    def caveat(self) -> str:
        """What a reader must know about p: that there is none, or that it is out of date."""
        return f"There is no p. {self.refusal}" if self.refusal else OUTDATED * self.study.outdated

    @cached_property
    def tests(self) -> dict[str, PermutationResult]:
        """The permutation test of each layer whose null is ready."""
        return {
            name: PermutationResult(selective, null, self.study.layer(name).units)
            for name, null in self._nulls.items()
            if (selective := self._selective[name]) is not None and not self.refusal
        }

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per layer. Proportions and the null's quantiles are shares of all its units."""
        rows = [
            self._row(layer) for layer in self.layers if self._selective[layer.name] is not None
        ]
        table = pd.DataFrame(rows, columns=COLUMNS)
        if len(self.tests) == len(self.study.chosen_layers):
            table["p_adjusted"] = adjusted_p(list(self.tests.values()))
        return table

    @property
    def by_depth(self) -> pd.DataFrame:
        """The table, with each layer's ``depth`` as a share of the whole network's."""
        names = self.study.model.architecture.names
        return self.table.assign(
            depth=[(names.index(n) + 1) / len(names) for n in self.table["layer"]]
        )

    @property
    def limits(self) -> tuple[float, float | None]:
        """The target's threshold, and the confounds' if any is tested."""
        tested = self.study.stimuli.roles.confounds
        return self.thresholds.target, self.thresholds.confound if tested else None

    def histograms(self, layer: str) -> pd.DataFrame:
        """For each feature, the share of the layer's varying units in each band of R²."""
        features, summary = self.study.stimuli.roles.features, self._summaries[layer]
        low, high = HISTOGRAM_EDGES[:-1], HISTOGRAM_EDGES[1:]
        counts = summary["histograms"].ravel()
        table = {
            "layer": layer,
            "feature": np.repeat(features, len(low)),
            "low": np.tile(low, len(features)),
            "high": np.tile(high, len(features)),
            "units": counts,
            "share": counts / max(1, int(summary["varying"])),
        }
        return pd.DataFrame(table)

    def density(self, layer: str, against: str = WORST_CONFOUND) -> pd.DataFrame:
        """Units binned by their R² for the target (y) and for another feature (x)."""
        others = [WORST_CONFOUND, *self.study.stimuli.roles.features[1:]]
        counts = self._summaries[layer]["densities"][others.index(against)]
        y, x = np.nonzero(counts)
        edges = DENSITY_EDGES
        bands = {"x": edges[x], "x2": edges[x + 1], "y": edges[y], "y2": edges[y + 1]}
        return pd.DataFrame(bands | {"units": counts[y, x]})

    def selection(self, layer: str) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the layer's varying units, and whether each is selective."""
        entry = self.entries.require(f"units/{layer}")
        worst = worst_confound(entry["r2"], len(self.study.stimuli.roles.confounds))
        return entry["units"], self.thresholds.selects(entry["r2"][0], worst)

    def units(self, layer: str, *, selective_only: bool = False) -> pd.DataFrame:
        """Each varying unit's place, R² per feature and preferred level, indexed by its number."""
        entry, roles = self.entries.require(f"units/{layer}"), self.study.stimuli.roles
        r_squared, (_, selective) = entry["r2"], self.selection(layer)
        chosen = selective if selective_only else slice(None)
        numbers = entry["units"][chosen]
        row, column, channel = np.unravel_index(numbers, self.study.layer(layer).shape)
        table = {
            "channel": channel,
            "row": row,
            "column": column,
            **{
                f"r2_{name}": r2[chosen] for name, r2 in zip(roles.features, r_squared, strict=True)
            },
            "preferred": target_levels(self.study)[entry["preferred"][chosen]],
            "selective": selective[chosen],
        }
        return pd.DataFrame(table, index=numbers)

    @cached_property
    def _nulls(self) -> dict[str, np.ndarray]:
        grid, entries = self.thresholds.grid, self.entries
        return {
            layer.name: entry["null"][grid.index(self.thresholds)].copy()
            for layer in self.layers
            if (entry := entries.remembered(entries.null_name(layer.name, grid)))
        }

    @cached_property
    def _selective(self) -> dict[str, int | None]:
        return {layer.name: self._count(layer.name) for layer in self.layers}

    def _count(self, layer: str) -> int | None:
        if self.thresholds.on_stops:
            return int(self._summaries[layer]["selective"][STOPS.index(self.thresholds)])
        with suppress(MissingResult):
            return int(self.selection(layer)[1].sum())
        return None

    def _row(self, layer: Layer) -> dict[str, object]:
        selective = self._selective[layer.name] or 0
        row: dict[str, object] = {
            "layer": layer.name,
            "units": layer.units,
            "constant": layer.units - int(self._summaries[layer.name]["varying"]),
            "selective": selective,
            "proportion": selective / layer.units,
        }
        if test := self.tests.get(layer.name):
            quantiles = np.quantile(test.null, [0.01, 0.5, 0.99]) / layer.units
            row |= zip(TEST_COLUMNS, (*quantiles, test.p, *test.interval), strict=False)
        return row
