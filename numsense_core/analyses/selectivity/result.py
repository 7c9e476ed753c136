"""A study's result, as tables. Nothing here needs torch."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, BinaryIO, Self

import numpy as np
import pandas as pd

from numsense_core.analyses.selectivity import figures, wording
from numsense_core.analyses.selectivity.summary import Summary
from numsense_core.errors import InputError, MissingResult
from numsense_core.recording.steps import SourceEntry, Step
from numsense_core.results.figure import Figure
from numsense_core.results.result import Result
from numsense_core.results.result_file import library_versions
from numsense_core.runtime.store import Arrays
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.stats.inference import PermutationResult, adjusted_p
from numsense_core.stimuli.export import png
from numsense_core.studies.saved import OUTDATED, SavedStudy
from numsense_core.studies.study import Study

if TYPE_CHECKING:
    from numsense_core.analyses.ratio import RatioResult
    from numsense_core.analyses.selectivity.analysis import Selectivity

TEST_COLUMNS = ["null_low", "null_median", "null_high", "p", "p_low", "p_high", "p_adjusted"]
COLUMNS = ["layer", "units", "constant", "selective", "proportion", *TEST_COLUMNS]


class StudyResult(Result):
    """Each layer's selective units, against chance.

    ``table`` has a row per layer, and ``tests`` each layer's ``PermutationResult``; if there is no
    p, ``refusal`` says why. ``units``, ``histograms`` and ``density`` look into one layer. Only
    ``units`` is too large to hold, so it is read from the cache, and computed again if it has left.
    """

    #: Further results to overlay on the chart of layers.
    pins: Sequence["StudyResult"] = ()

    def __init__(self, analysis: "Selectivity", load: Callable[[Step], Arrays]) -> None:
        self.analysis, self.criterion = analysis, analysis.criterion
        #: The ``Study`` or the ``Responses``.
        self.study: Any = analysis.study
        self._load, self._selections = load, {each.layer: each for each in analysis.selections()}
        self._summaries: dict[str, tuple[Step, Arrays, int]] = {}
        self._tests: dict[str, PermutationResult] = {}
        for name, selection in reversed(self._selections.items()):
            (sensitivities,) = (summary := Summary(self.study, name)).needs()
            with suppress(MissingResult):
                if sensitivities.is_listed():
                    self._summaries[name] = sensitivities, summary.load(), selection.count()
                    self._tests[name] = selection.test(early=load is Step.load)
        #: The layers that have been measured, by depth.
        self.layers = [self.study.layer(name) for name in self._summaries]

    def settled(self) -> Self:
        """With its words written, so that it needs neither the cache nor the library for them."""
        for name in ("title", "table", "finding", "methods", "command", "ratios"):
            getattr(self, name)
        return self

    def beside(self, pins: Sequence["StudyResult"]) -> Self:
        """A copy whose chart of layers, and so its report, overlays these results."""
        overlaid = copy.copy(self)
        overlaid.pins = [pin for pin in pins if pin.measured]
        overlaid.command = "\n".join([self.command, *(pin.command for pin in overlaid.pins)])
        return overlaid

    @property
    def measured(self) -> bool:
        """Whether every layer's proportion is known, if not yet its null."""
        return len(self.layers) == len(self._selections)

    @property
    def draws(self) -> dict[str, int]:
        """The number of shuffles that each layer's p rests on so far."""
        return {name: len(test.null) for name, test in self._tests.items()}

    @property
    def complete(self) -> bool:
        whole = dict.fromkeys(self._selections, self.study.permutations)
        return self.measured and (self.draws == whole or not self.analysis.testable)

    @cached_property
    def refusal(self) -> str:
        """Why there is no p, if no valid test exists. The proportions stand all the same."""
        return "" if self.study.outdated else self.criterion.refusal(self.study.labelling)

    @property
    def caveat(self) -> str:
        """What a reader must know about p: that there is none, or it is early or out of date."""
        if self.refusal:
            return f"There is no p. {self.refusal}"
        return wording.early(self) or OUTDATED * self.study.outdated

    @property
    def tests(self) -> dict[str, PermutationResult]:
        """The permutation test of each layer whose null is ready."""
        return {} if self.refusal else self._tests

    @cached_property
    def ratios(self) -> "RatioResult | None":
        """For fractions, the ratio test of the deepest layer, once it is ready."""
        with suppress(MissingResult):
            return test.result() if (test := self.analysis.ratio_test) else None
        return None

    @cached_property
    def title(self) -> str:  # type: ignore[override]
        return self.study.label

    @cached_property
    def finding(self) -> str:  # type: ignore[override]
        return wording.finding(self)

    @cached_property
    def methods(self) -> str:  # type: ignore[override]
        return wording.methods(self)

    @cached_property
    def command(self) -> str:  # type: ignore[override]
        return self.analysis.command

    @cached_property
    def versions(self) -> dict[str, str]:  # type: ignore[override]
        saved = isinstance(self.study, SavedStudy) and self.study.file.versions
        return saved or library_versions()

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per layer. Proportions and the null's quantiles are shares of all its units."""
        rows = []
        for layer in self.layers:
            (_, summary, count), units = self._summaries[layer.name], layer.units
            row = [layer.name, units, units - int(summary["varying"]), count, count / units]
            if test := self.tests.get(layer.name):
                row += [*np.quantile(test.null, [0.01, 0.5, 0.99]) / units, test.p, *test.interval]
            rows.append(dict(zip(COLUMNS, row, strict=False)))
        table = pd.DataFrame(rows, columns=COLUMNS)
        if self.tests and self.complete:
            table["p_adjusted"] = adjusted_p(list(self.tests.values()))
        return table

    @property
    def by_depth(self) -> pd.DataFrame:
        """The table, with each layer's ``depth`` as a share of the whole network's. A layer that
        is still on its way has an empty row."""
        names, layers = [layer.name for layer in self.study.all_layers], self.analysis.layers
        table = self.table.set_index("layer").reindex(layers).reset_index()
        return table.assign(depth=[(names.index(name) + 1) / len(names) for name in layers])

    @property
    def of_varying(self) -> pd.DataFrame:
        """The table, with its proportions as shares of the units that vary."""
        return figures.of_varying(self.table)

    def histograms(self, layer: str) -> pd.DataFrame:
        """For each feature, the share of the layer's varying units in each band of R²."""
        features, (_, summary, _) = self.study.roles.features, self._summary(layer)
        edges, counts = summary["histogram_edges"], summary["histograms"].ravel()
        table = {
            "layer": layer,
            "feature": np.repeat(features, len(edges) - 1),
            "low": np.tile(edges[:-1], len(features)),
            "high": np.tile(edges[1:], len(features)),
            "units": counts,
            "share": counts / max(1, int(summary["varying"])),
        }
        return pd.DataFrame(table)

    def density(self, layer: str, against: str | None = None) -> pd.DataFrame:
        """Units binned by their R² for the target (y), and for another feature (x): by default,
        each unit's largest confound."""
        _, summary, _ = self._summary(layer)
        counts = summary["densities"][[None, *self.study.roles.features[1:]].index(against)]
        (y, x), edges = np.nonzero(counts), summary["density_edges"]
        bands = {"x": edges[x], "x2": edges[x + 1], "y": edges[y], "y2": edges[y + 1]}
        return pd.DataFrame(bands | {"units": counts[y, x]})

    def statistics(self, layer: str) -> Arrays:
        """The layer's varying ``units`` by number, with their R² and the criterion's statistics."""
        sensitivities, selection = self._summary(layer)[0], self._selections[self._name(layer)]
        return self._load(selection.statistics) | self._load(sensitivities)

    def units(self, layer: str, *, selective_only: bool = False) -> pd.DataFrame:
        """Each varying unit's place, R² per feature and preferred level, indexed by its number."""
        statistics, labelling = self.statistics(layer), self.study.labelling
        selective = self.criterion.selects(statistics, labelling)
        chosen = selective if selective_only else slice(None)
        columns = {name: values[chosen] for name, values in statistics.items()}
        places = self.study.places(self._name(layer), columns.pop("units"))
        preferred = labelling.target_levels[columns.pop("preferred")]
        return places.assign(**columns, preferred=preferred, selective=selective[chosen])

    @property
    def remarks(self) -> list[str]:
        return wording.remarks(self)

    @property
    def ladder(self) -> pd.DataFrame | None:
        """The first rung, and whichever higher ones are in the cache. ``ns.ladder`` tests them."""
        return ladder.rungs(self) if (ladder := self.analysis.ladder) else None

    def figures(self) -> list[Figure]:
        return figures.for_report(self)

    def tables(self) -> dict[str, pd.DataFrame]:
        return wording.tables(self)

    @property
    def pictures(self) -> pd.DataFrame:
        if not isinstance(self.study, Study):
            return super().pictures
        stimuli = self.study.draw()
        chosen = np.linspace(0, len(stimuli) - 1, 6).astype(int)
        return pd.DataFrame({"caption": "", "png": [png(stimuli[index]) for index in chosen]})

    def __repr__(self) -> str:
        return wording.for_terminal(self)

    def _write(self, file: BinaryIO) -> None:
        """A study's file also holds its stimuli, every unit, and the responses in the cache."""
        if not isinstance(self.study, Study):
            return super()._write(file)
        from numsense_core.studies.saving import write_study

        if self._load is Step.get:
            self.analysis.run()
        return write_study(self.study, self.criterion, self._entries(self.study), file)

    def _entries(self, study: Study) -> Iterator[tuple[SourceEntry, Arrays]]:
        from numsense_core.studies.showing import CachedResponses

        needed, usual = self.analysis.steps(), self.analysis.replace(criterion=Thresholds())
        extras: list[SourceEntry] = [*usual.steps(), *usual.printed_steps()]
        extras += test.steps() if (test := usual.ratio_test) else []
        extras += [CachedResponses(study, layer.name) for layer in self.layers]
        for entry in dict.fromkeys([*needed, *extras]):
            if arrays := (entry.load() if entry in needed else entry.read()):  # type: ignore[attr-defined]
                yield entry, arrays

    def _name(self, layer: str) -> str:
        return self.study.layer(layer).name

    def _summary(self, layer: str) -> tuple[Step, Arrays, int]:
        if (name := self._name(layer)) in self._summaries:
            return self._summaries[name]
        if name in self._selections:
            raise MissingResult("A result has left the cache. Run it again.")
        raise InputError(f"This study did not read {name}. Run it with that layer.")
