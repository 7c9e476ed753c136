"""A result that stands alone: its numbers, its words and its charts."""

import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from numsense_core.results import result_file
from numsense_core.results.figure import Figure
from numsense_core.text import as_lines


@dataclass(eq=False, repr=False, kw_only=True)
class Result:
    """What an analysis found. It owns its numbers, so it outlives the cache.

    ``table`` is what ``--csv`` prints, ``finding`` sums it up, ``methods`` is a paragraph for a
    paper, and ``command`` reproduces it, unless no command can. ``charts`` are Altair charts by
    name. A notebook shows all of these, and ``save`` writes them for ``open_file``.
    """

    title: str
    table: pd.DataFrame
    finding: str
    methods: str
    command: str
    #: Of the libraries that computed it.
    versions: dict[str, str] = field(default_factory=result_file.library_versions)

    @property
    def charts(self) -> dict[str, Any]:
        return {figure.name: figure.chart for figure in self.figures()}

    @property
    def remarks(self) -> list[str]:
        """Further sentences that belong with the finding."""
        return []

    @property
    def ladder(self) -> pd.DataFrame | None:
        """The ``claim``, ``verdict`` and ``finding`` of each rung, if it is headed by a ladder."""
        return None

    def figures(self) -> list[Figure]:
        """Altair is slow to import, so a subclass imports its charts here."""
        return []

    def printed(self) -> pd.DataFrame:
        """The table as a terminal has room for it."""
        return self.table

    def tables(self) -> dict[str, pd.DataFrame]:
        """For a report, by heading, and worded for reading."""
        numbers = self.table.select_dtypes("float")
        worded = numbers.map("{:.4g}".format, na_action="ignore").astype(object)
        return {"Table": self.table.astype(object).assign(**worded).fillna("")}

    @property
    def pictures(self) -> pd.DataFrame:
        """A few of the stimuli, each as a ``png`` with its ``caption``: the field ``examples``."""
        return vars(self).get("examples", pd.DataFrame(columns=["caption", "png"]))

    def values(self) -> dict[str, Any]:
        """Its fields, which are tables, series or JSON, as a file holds them."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def save(self, destination: str | Path | BinaryIO) -> None:
        """Write it for ``open_file``. Only an earlier saved result or study is ever replaced."""
        if not isinstance(destination, str | os.PathLike):
            return self._write(destination)
        with result_file.SAVED_FILE.writing(Path(destination)) as draft, draft.open("wb") as file:
            return self._write(file)

    def _write(self, file: BinaryIO) -> None:
        result_file.write(file, self.values(), self.remarks, self.figures())

    def __repr__(self) -> str:
        return "\n".join([as_lines(self.printed()), "", self.finding, *self.remarks]).strip()

    def _repr_html_(self) -> str:
        from numsense_core.results.report import section

        return section(self)


@dataclass(eq=False, repr=False, kw_only=True)
class Verdict(Result):
    """The result of a test that a network passes or not."""

    #: "passes", "fails" or "too few to tell".
    verdict: str
    passed: bool = field(init=False)

    def __post_init__(self) -> None:
        self.passed = self.verdict == "passes"

    def __repr__(self) -> str:
        return f"{super().__repr__()}\nVerdict: {self.verdict}."


class SavedResult(Result):
    """A result as it was saved. Its attributes are those of the result that it was."""

    def __init__(self, path: Path) -> None:
        self._values, self._remarks, self._figures = result_file.read(path)
        vars(self).update(self._values)

    @property
    def remarks(self) -> list[str]:
        return self._remarks

    def figures(self) -> list[Figure]:
        import altair as alt

        return [
            Figure(name, caption, alt.Chart.from_dict(spec), data)
            for name, caption, spec, data in self._figures
        ]

    def values(self) -> dict[str, Any]:
        return self._values
