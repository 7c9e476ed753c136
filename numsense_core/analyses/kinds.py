"""What kind of units are the selective ones, judged on images that did not select them?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from numsense_core.analyses.analysis import Selecting
from numsense_core.analyses.decoders import measurements
from numsense_core.analyses.population import split_by_level
from numsense_core.analyses.steps import Selection, UnitStatistics
from numsense_core.recording.source import Source
from numsense_core.recording.steps import Advance, Recordings, Step
from numsense_core.results.figure import Figure
from numsense_core.results.result import Result
from numsense_core.runtime.progress import Progress, silent
from numsense_core.runtime.store import Arrays
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.stats.criteria.thresholds import SENSITIVITIES, Thresholds
from numsense_core.stats.kinds import AXES, KINDS, angles, dimensions, directions, tuning_kinds
from numsense_core.text import counted, listing

#: A chart of directions shows a sample of at most this many units.
MOST_SHOWN = 1500


def describe_units(fresh: Source, responses: np.ndarray, preferred: np.ndarray) -> pd.DataFrame:
    """A row per unit: its ``kind`` and, for numbers of items, its direction in DeWind's space."""
    responses = responses.astype(float)
    table = pd.DataFrame({"kind": tuning_kinds(responses, fresh.labelling.log_target(), preferred)})
    number, size, spacing = measurements(fresh, ["numerosity", "size", "spacing"]).T
    if np.isnan([number, size, spacing]).any():
        number, area, hull = measurements(fresh, ["count", "item_area", "hull"]).T
        size, spacing = number * area**2, hull**2 / np.maximum(number, 1)
    space = np.column_stack([number, size, spacing])
    logs = np.log2(space[usable := (space > 0).all(1)])
    if fresh.roles.is_fraction or not len(logs) or np.linalg.matrix_rank(logs - logs[0], 1e-3) < 3:
        return table
    return table.join(directions(responses[usable], logs))


def direction_figure(units: pd.DataFrame) -> Figure:
    from numsense_core.charts.verdicts import unit_directions

    axes = angles(np.array(list(AXES.values()))).assign(cue=list(AXES))
    caption = "A unit that follows number alone lies at the centre. Each cross is a simple cue."
    shown = units[units["nearest"] != ""][:: -(-len(units) // MOST_SHOWN)]
    chart = unit_directions(shown[["kind", "size", "spacing"]], axes, KINDS)
    return Figure("directions", caption, chart, units)


@dataclass(frozen=True)
class UnitKinds(Step):
    """The columns of ``describe_units`` for the ``units`` that another source selects."""

    layer: str
    picking: Source
    criterion: Criterion

    def needs(self) -> Sequence[Step]:
        selecting = Selection(self.picking, self.layer, self.criterion).statistics
        return [selecting, UnitStatistics(self.picking, self.layer, SENSITIVITIES)]

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        units, picked = Selection(self.picking, self.layer, self.criterion).selected()
        values = responses[self.layer].of_units(units[picked])
        table = describe_units(self.source, values, self.needs()[1].load()["preferred"][picked])
        columns = {name: np.array(table[name].tolist()) for name in table}
        return columns | {"units": units[picked], "dimensions": np.array(dimensions(values))}


@dataclass(eq=False, repr=False, kw_only=True)
class KindsResult(Result):
    """``table`` counts the selective units of each ``kind``: rising, falling, tuned or unclear.

    ``units`` has each one's kind and, for numbers of items, the degrees by which it points from
    number towards ``size`` and ``spacing``, with the ``nearest`` cue. ``dimensions`` is the number
    of independent dimensions that they span.
    """

    units: pd.DataFrame
    dimensions: float

    @property
    def remarks(self) -> list[str]:
        if "nearest" not in self.units or self.units.empty:
            return []
        shares = self.units["nearest"].value_counts(normalize=True).drop("", errors="ignore")
        nearest = [f"{cue} for {share:.0%}" for cue, share in shares.items() if share >= 0.005]
        return [f"The nearest axis is {listing(nearest)}."] * bool(nearest)

    def figures(self) -> list[Figure]:
        from numsense_core.charts.verdicts import kind_shares

        if self.units.empty:
            return []
        caption = "A tuned unit's preferred level beats both ends of the range on fresh images."
        shares = Figure("kinds", caption, kind_shares(self.table), self.table)
        return [shares, direction_figure(self.units)] if "nearest" in self.units else [shares]


class Kinds(Selecting[KindsResult]):
    name = "kinds"
    summary = "Do the selective units rise, fall or peak, and along which cue?"
    view = "Kinds of unit"
    page = "population"
    one_layer = True

    @property
    def introduction(self) -> str:
        return (
            "A number neuron in a brain peaks at one number. A unit can also be selective just by "
            "rising or falling with number, as any measure of ink does."
        )

    @property
    def picking(self) -> Source:
        return self.study.split()[0]

    def steps(self) -> Sequence[Step]:
        picking, fresh = split_by_level(self.study)
        return [UnitKinds(fresh, self.layers[0], picking, self.criterion)]

    def result(self) -> KindsResult:
        (step,), (layer,) = self.steps(), self.layers
        columns = dict(step.load())
        spanned, numbers = float(columns.pop("dimensions")), columns.pop("units")
        units = self.study.places(layer, numbers).assign(**columns)
        counts = units["kind"].value_counts().reindex(KINDS, fill_value=0).to_numpy()
        rising, falling, tuned, unclear = shares = counts / max(1, len(units))
        finding = (
            f"Of the {counted(len(units), 'selective unit')} in {layer}, {rising:.0%} rise, "
            f"{falling:.0%} fall and {tuned:.0%} are tuned on fresh images, and {unclear:.0%} do "
            f"none of these reliably; they span about {spanned:.1f} independent dimensions."
        )
        return KindsResult(
            table=pd.DataFrame({"layer": layer, "kind": KINDS, "units": counts, "share": shares}),
            finding=finding if len(units) else f"No unit in {layer} is selective.",
            units=units,
            dimensions=spanned,
            **self.described(
                f"{self.criterion.definition(self.picking.labelling)} On other stimuli, a unit "
                "counted as tuned if its preferred level beat both the lowest and the highest in "
                "one-sided t tests, and otherwise as rising or falling if it had a trend on the "
                "log of the target, all at p = .05. Its direction was that of its slopes on "
                "log numerosity, size and spacing. The dimensions are the participation ratio of "
                f"the units' correlations, which {len(step.source.labelling):,} stimuli limit."
            ),
        )


def unit_kinds(
    study: Source,
    layer: str | None = None,
    thresholds: Criterion | None = None,
    *,
    progress: Progress = silent,
) -> KindsResult:
    """Sort a layer's selective units into rising, falling and tuned: by default, the deepest's."""
    analysis = Kinds(study=study, criterion=thresholds or Thresholds())
    return analysis.of_layers(layer).compute(progress)
