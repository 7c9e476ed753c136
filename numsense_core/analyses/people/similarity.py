"""Brains: each layer's dissimilarity matrix, and its agreement with people's."""

import io
import os
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field

from numsense_core.analyses.analysis import Analysis
from numsense_core.analyses.people.similarity_result import Matrices, SimilarityResult, summarise
from numsense_core.networks.families.references import REFERENCES
from numsense_core.people.attached import NOTHING, PEOPLES_DATA, Attached, Files
from numsense_core.people.conditions import Conditions, names_of, read_order
from numsense_core.people.matrices import read_matrices, stated_conditions
from numsense_core.recording.source import Source
from numsense_core.recording.steps import Advance, Recordings, Step
from numsense_core.runtime.progress import Progress, silent
from numsense_core.runtime.store import Arrays
from numsense_core.spec import Listed, Named
from numsense_core.stats.similarity import PatternSums, dissimilarities
from numsense_core.studies.study import Study
from numsense_core.text import column_name, first_few, phrases

if TYPE_CHECKING:
    from numsense_core.studies.work import Work


@dataclass(frozen=True)
class Patterns(Step):
    """The ``sums`` from which the layer's matrix follows, for any of the conditions."""

    layer: str
    #: Each stimulus's.
    condition: tuple[int, ...]

    @property
    def stage(self) -> str:
        return "Comparing the conditions' patterns"

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        from numsense_core.cores import MOST_THREADS, map_on_cores
        from numsense_core.stats.tiles import ArrayTiles

        tiles, add_up = responses[self.layer], PatternSums(np.array(self.condition))

        def of_tile(number: int) -> np.ndarray:
            units, values = tiles.tile(number)
            # An array's tile may have rescaled its units, which would change their weight here.
            return add_up(tiles.of_units(units) if isinstance(tiles, ArrayTiles) else values)

        sums: Any = 0
        threads = 1 if hasattr(tiles, "tile_on_device") else MOST_THREADS  # A GPU has one caller.
        for number, part in enumerate(map_on_cores(of_tile, range(len(tiles)), threads), 1):
            sums += part
            advance(number / len(tiles))
        return {"sums": sums}


class Similarity(Analysis[SimilarityResult]):
    name = "similarity"
    summary = "Does it find the same stimuli alike as brains do?"
    view = "Brains"
    page = "people"

    people: Annotated[
        Files,
        Named("with"),
        Field(description=PEOPLES_DATA),
    ] = NOTHING
    conditions: Annotated[
        tuple[str, ...],
        Listed,
        Field(description="The labels that make a condition, the slowest to change first"),
    ] = ()
    regions: Annotated[
        tuple[str, ...], Listed, Field(description="Names for the regions, in the files' order")
    ] = ()
    order: Annotated[
        Files,
        Field(
            description="A table with a row for each condition, in the order of people's matrices",
        ),
    ] = NOTHING

    @property
    def introduction(self) -> str:
        return (
            "Two conditions are *dissimilar* if they evoke different patterns of response. A "
            "matrix of all pairs can be compared between a layer and a brain. Upload people's "
            "as .mat, .npy, .npz, CSV or rsatoolbox files."
        )

    @property
    def portable(self) -> "Work":
        """The network's part depends only on the conditions, and on whether there are people."""
        return _Matrices(study=self.study, labels=self.labels, references=bool(self.people))

    def check(self) -> None:
        self.study.check_size()
        self._matrices()

    def steps(self) -> Sequence[Step]:
        return self.portable.steps()

    def result(self) -> SimilarityResult:
        (order, origin), people = self._order(), self._matrices()
        listed = self._conditions.table.iloc[order].reset_index(drop=True)
        matrices: Matrices = {}
        for step in self.steps():
            assert isinstance(step, Patterns)
            title = step.source.model.title if isinstance(step.source, Study) else step.source.label
            units = step.source.layer(step.layer).units
            matrices.setdefault(
                (title, step.layer), dissimilarities(step.load()["sums"], units, order)
            )
        described = textwrap.shorten(", ".join(names_of(listed)), 140, placeholder=" and so on")
        remark = (
            f"The {len(listed)} conditions are {origin}, as {'/'.join(self.labels)}: {described}."
        )
        methods = (
            f"Responses were averaged in {len(listed)} conditions of {phrases(self.labels)}, each "
            "unit's mean over them was removed, and two conditions' dissimilarity was 1 − r. Each "
            "z-scored matrix was regressed on the z-scored differences of the features' logs. The "
            "map is by classical scaling."
        ) + (
            " Agreement was the mean of Spearman's ρ with each person's matrix, with a 95% t "
            "interval over people. The noise ceiling was each person's ρ with the mean ranks of "
            "the others, and with those of everyone."
        ) * bool(people)
        return summarise(
            matrices, len(self.layers), listed, people, remark, **self.described(methods)
        )

    @property
    def labels(self) -> tuple[str, ...]:
        """Those that make a condition."""
        roles, known = self.study.roles, self.study.labelling.labels
        named = [name if name in known else column_name(name) for name in self.conditions]
        return tuple(dict.fromkeys(named or (roles.target, *roles.confounds, *roles.cells)))

    @property
    def _conditions(self) -> Conditions:
        return _conditions_of(self.study, self.labels)

    def _order(self) -> tuple[np.ndarray, str]:
        """The conditions' rows, and where that order comes from."""
        conditions = self._conditions
        if self.order:
            return conditions.order_of(read_order(self.order), "The order"), "in the order given"
        stated = stated_conditions(self.people).rename(columns=column_name)
        if set(self.labels) <= set(stated):
            return conditions.order_of(stated, "The file"), "in the file's own order"
        assumed = "assumed to be in this order in the files" if self.people else "in this order"
        if len(stated.columns):
            assumed += f", which describe them only by {first_few(list(stated))}"
        return np.arange(len(conditions.table)), assumed

    def _matrices(self) -> dict[str, np.ndarray]:
        count = len(self._order()[0])
        return read_matrices(self.people, count, self.regions) if self.people else {}


class _Matrices(Analysis[SimilarityResult]):
    view = Similarity.view

    labels: tuple[str, ...] = ()
    references: bool = False

    def steps(self) -> Sequence[Step]:
        study, condition = (
            self.study,
            tuple(_conditions_of(self.study, self.labels).of_stimuli.tolist()),
        )
        steps = [Patterns(study, layer, condition) for layer in self.layers]
        if self.references and isinstance(study, Study) and not study.from_file:
            others = (study.replace(network=name, layers=(), relu=True) for name in REFERENCES)
            steps += [Patterns(each, each.network, condition) for each in others]
        return steps


def _conditions_of(study: Source, names: Sequence[str]) -> Conditions:
    labels = study.labelling.labels
    return Conditions.of(labels if set(names) <= set(labels) else study.measured, names)


def similarity(
    study: Source,
    people: Any = None,
    conditions: str | Sequence[str] = (),
    *,
    order: Any = None,
    regions: str | Sequence[str] = (),
    progress: Progress = silent,
) -> SimilarityResult:
    """Each layer's dissimilarity matrix and, given people's, its agreement with them.

    ``people`` is a path or several, an array, a dict of arrays by region, or rsatoolbox's ``RDMs``.
    ``conditions`` names the labels that make a condition: by default, the target and the design's
    other factors. They are sorted by the first, and within that by the next, unless ``order`` is a
    table or a file that lists them. ``regions`` names those along an axis of the array.
    """
    if hasattr(people, "get_vectors"):
        people.save(buffer := io.BytesIO())
        people = Attached.holding("people.h5", buffer.getvalue())
    elif people is not None and not _is_paths(people):
        named: Any = people if isinstance(people, Mapping) else {"people": people}
        np.savez(buffer := io.BytesIO(), **{str(name): named[name] for name in named})
        people = Attached.holding(
            "people.npz" if len(named) > 1 else f"{next(iter(named))}.npz", buffer.getvalue()
        )
    analysis = Similarity(
        study=study, people=people, conditions=conditions, order=order, regions=regions
    )
    return analysis.compute(progress)


def _is_paths(given: Any) -> bool:
    first = given[0] if isinstance(given, list | tuple) and given else given
    return isinstance(first, str | os.PathLike | Attached)
