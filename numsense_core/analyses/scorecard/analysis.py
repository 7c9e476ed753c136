"""The scorecard: a row for each network, and a column for each test."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from numsense_core.analyses.analysis import Analysis, Networks
from numsense_core.analyses.scorecard.columns import COLUMNS, Mark
from numsense_core.errors import InputError, MissingResult, NumsenseError
from numsense_core.networks.catalogue import twin_of
from numsense_core.networks.families.references import REFERENCES
from numsense_core.recording.source import Source
from numsense_core.recording.steps import Advance, Recordings, Step
from numsense_core.results.figure import Figure
from numsense_core.results.result import Result
from numsense_core.runtime.progress import Progress, silent
from numsense_core.runtime.store import Arrays
from numsense_core.spec import Listed, command_line
from numsense_core.stats.verdicts import MARKS, PASSES, PENDING, TOO_FEW
from numsense_core.stimuli.catalogue import ILLUSIONS
from numsense_core.studies.study import Study
from numsense_core.studies.work import AnyStudy
from numsense_core.text import listing

LEGEND = (
    "✓ passes, ✗ fails, and ? is too few to tell. For an illusion, ✓ means that the network has it "
    "as people do."
)


@dataclass(frozen=True)
class Cell(Step):
    """A ``Mark``. It is stored, so that a page need not sum up every analysis at each redraw."""

    source: Study
    column: str
    #: These two are the source's own, which its fingerprint leaves out.
    layer_name: str
    permutations: int

    @property
    def analysis(self) -> Analysis[Any]:
        return COLUMNS[self.column].analysis(self.source)

    def needs(self) -> Sequence[Step]:
        with suppress(InputError):
            self.analysis.check()
            return self.analysis.steps()
        return ()

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        return self.marked(lambda stage, done: advance(done))

    def marked(self, progress: Progress) -> dict[str, Any]:
        """A test that does not suit the network says why, and stops no other."""
        try:
            (analysis := self.analysis).check()
            analysis.run(progress)
            return COLUMNS[self.column].mark(analysis)._asdict()
        except InputError as error:
            return Mark(TOO_FEW, np.nan, str(error))._asdict()


@dataclass(eq=False, repr=False, kw_only=True)
class ScorecardResult(Result):
    """``table`` has a row per ``network`` and ``test``: the ``layer``, the ``verdict``, its
    ``value`` as a number and as a ``figure``, the ``finding``, and the ``command`` that gives the
    evidence. ``card`` has the networks in rows and the tests in columns."""

    @property
    def card(self) -> pd.DataFrame:
        cells = (self.table["verdict"].map(MARKS) + " " + self.table["figure"]).str.strip()
        titles = [column.title for column in COLUMNS.values()]
        card = pd.DataFrame(cells.to_numpy().reshape(-1, len(titles)), columns=titles)
        card.insert(0, "Network", self.table["title"].to_numpy()[:: len(titles)])
        return card

    @property
    def remarks(self) -> list[str]:
        return self.key()

    @staticmethod
    def key() -> list[str]:
        """What the marks and the figures mean."""
        meanings = [
            f"{c.title}: {c.meaning}." for name, c in COLUMNS.items() if name not in ILLUSIONS
        ]
        return [LEGEND, " ".join([*meanings, "Illusions: the bias."])]

    def printed(self) -> pd.DataFrame:
        return self.card

    def tables(self) -> dict[str, pd.DataFrame]:
        found = self.table[["title", "test", "verdict", "finding"]]
        return {"Findings": found.set_axis(["Network", "Test", "Verdict", "Finding"], axis=1)}

    def figures(self) -> list[Figure]:
        from numsense_core.charts.verdicts import scorecard

        shown = self.table.assign(test=self.table["test"].map(lambda name: COLUMNS[name].title))
        return [
            Figure("scorecard", "Each network in its deepest layer", scorecard(shown), self.table)
        ]


class Scorecard(Analysis[ScorecardResult]):
    name = "scorecard"
    summary = "Which tests does each network pass? `numsense scorecard` is short for it."
    view = "Scorecard"
    page = "scorecard"
    shuffles = True

    study: AnyStudy = Study()
    networks: Annotated[
        tuple[str, ...],
        Listed,
        Networks(),
        Field(
            description="The networks to compare with, by default the untrained twin. In a "
            "scorecard they are all the rows, and `references` stands for the reference models"
        ),
    ] = ()

    @classmethod
    def designs(cls) -> list[str]:
        return []

    @property
    def title(self) -> str:
        return self.view

    @property
    def command(self) -> str:
        return super().command and command_line(["scorecard"], self.study.flags() | self.settings())

    @property
    def rows(self) -> list[Study]:
        """Each network's study of whole numbers, in the deepest of its layers."""
        study, rows = self.study, []
        for typed in self.networks or (study.network, twin_of(study.network), "references"):
            for name in REFERENCES if typed.lower() == "references" else [typed]:
                own = {"layers": (), "relu": True} if name.lower() in REFERENCES else {}
                row = study.replace(network=name, **own)
                rows.append(row.only(row.chosen_layers[-1].name))
        return list(dict.fromkeys(rows))

    def check(self) -> None:
        self.require_no_stimuli()
        self.steps()

    def steps(self) -> list[Cell]:
        return [
            Cell(row, name, row.layers[0], row.permutations)
            for row in self.rows
            for name in COLUMNS
        ]

    def sources(self) -> list[Source]:
        return list(self.rows)

    def work(self, progress: Progress) -> None:
        self.fetch(progress)
        for cell in (cell for cell in self.steps() if not cell.is_stored()):
            where = f"{cell.source.model.title}, {COLUMNS[cell.column].title.lower()}"
            cell.put(cell.marked(lambda stage, done, at=where: progress(f"{at}: {stage}", done)))  # type: ignore[misc]

    def so_far(self) -> pd.DataFrame:
        """The result's table, in which a cell that is not done is "not tested yet"."""
        rows = []
        for cell in self.steps():
            found, study = cell.peek(), cell.source
            verdict, value, finding = (
                (found[name].item() for name in Mark._fields) if found else (PENDING, np.nan, "")
            )
            figure = "" if np.isnan(value) else COLUMNS[cell.column].form(value)
            names = study.network, study.model.title, cell.layer_name, cell.column
            rows.append((*names, verdict, value, figure, finding))
        columns = ["network", "title", "layer", "test", "verdict", "value", "figure", "finding"]
        return pd.DataFrame(rows, columns=columns)

    def result(self) -> ScorecardResult:
        if PENDING in set((table := self.so_far())["verdict"]):
            raise MissingResult("A result has left the cache. Run it again.")
        return ScorecardResult(
            title=self.title,
            table=table.assign(command=[cell.analysis.command for cell in self.steps()]),
            finding=finding(table),
            methods=(
                f"We showed the default stimuli of each test, with seed {self.study.seed}, to each "
                "network, and read its deepest layer. The ladder used the numbers 1 to 5, the "
                "fraction tests side-by-side dots, and Weber's law and the illusions a readout of "
                "1 to 32. A transfer, from dots to triangles or from side-by-side to intermixed "
                "fractions, passed if the 95% interval of its accuracy lay above 50%. No test was "
                "corrected for the others. Each cell's command gives its own methods."
            ),
            command=self.command,
        )


def finding(table: pd.DataFrame) -> str:
    """About the first network. The columns measure different things, so they are not summed."""
    row = table[table["network"] == table["network"].iloc[0]].set_index("test")
    passed = set(row.index[row["verdict"] == PASSES])
    claims = {
        "conflict": "follow number against simple cues",
        "scaling": "respond to fractions as a ratio would",
        "weber": "obey Weber's law",
    }
    shown = [claim for name, claim in claims.items() if name in passed]
    others = [claim for name, claim in claims.items() if name not in passed]
    clauses = [f"is shown to {listing(shown)}"] * bool(shown)
    clauses += [f"is not shown to {listing(others, 'or')}"] * bool(others)
    had = [design.title.lower() for name, design in ILLUSIONS.items() if name in passed]
    return (
        f"{row['title'].iloc[0]}: {row['layer'].iloc[0]} {', but '.join(clauses)}. Of people's "
        f"illusions, it is shown to have {listing(had) or 'none'}."
    )


def scorecard(
    networks: str | Sequence[str] = (),
    study: Study | None = None,
    *,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> ScorecardResult:
    """Give each network every test, in its deepest layer. Finished cells are cached.

    The rows are by default the ``study``'s network, its untrained twin and the reference models,
    for which ``"references"`` stands. The study also gives the seed, permutations and layers. With
    the address of a Dask ``scheduler``, the tests run on its cluster.
    """
    (card := Scorecard(study=study or Study(), networks=networks)).check()
    if scheduler:
        from numsense_core.studies.cluster import run_on_cluster

        card.fetch(progress)
        tests = {cell.analysis for cell in card.steps() if not cell.is_stored() and cell.needs()}
        failures = dict(
            run_on_cluster({test: test.portable for test in tests}, scheduler, progress)
        )
        for test, error in failures.items():
            if not isinstance(error, InputError):  # That kind is found again here, for its cell.
                raise NumsenseError(f"{test.title} failed on the cluster: {error}") from error
    return card.compute(progress)
