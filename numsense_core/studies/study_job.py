"""Running a study."""

from typing import Any

from numsense_core.errors import InputError
from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import Progress, silent
from numsense_core.stats.thresholds import STOPS, Grid, Thresholds
from numsense_core.studies.entries import Entries
from numsense_core.studies.ratio_test import RatioTest
from numsense_core.studies.results import Results
from numsense_core.studies.saved import OUTDATED
from numsense_core.studies.study import Study

AS_PRINTED = Thresholds.as_printed().grid


class StudyJob(Job):
    """Every layer's sensitivities, and its null for each grid of thresholds."""

    study: Study = Study()
    grids: tuple[Grid, ...] = (STOPS, AS_PRINTED)

    @property
    def title(self) -> str:
        return self.study.label

    @property
    def tested_grids(self) -> tuple[Grid, ...]:
        return self.grids if self.study.testable else ()

    def entry_names(self) -> list[str]:
        entries, layers = Entries(self.study), [layer.name for layer in self.study.chosen_layers]
        nulls = [entries.null_name(layer, grid) for grid in self.tested_grids for layer in layers]
        return [f"{kind}/{layer}" for kind in ("summary", "units") for layer in layers] + nulls

    def is_done(self) -> bool:
        entries = Entries(self.study)
        # Reading drops a damaged entry, so all are read but the units', which are too large.
        found = [
            name in entries if name.startswith("units/") else entries.remembered(name)
            for name in self.entry_names()
        ]
        return all(found)

    def work(self, progress: Progress) -> None:
        from numsense_core.studies.selectivity import compute

        self.study.check()
        if self.study.outdated:
            raise InputError(f"Nothing can be added to this saved study. {OUTDATED}")
        compute(self.study, self.tested_grids, progress)


def run_study(
    study: Study | None = None,
    thresholds: Thresholds | None = None,
    *,
    progress: Progress = silent,
    **settings: Any,
) -> Results:
    """Compute the study, or find it in the cache. Give a ``Study``, or its settings by name."""
    study = (study or Study()).replace(**settings)
    thresholds = thresholds or Thresholds()
    study.check()
    job = StudyJob(study=study, grids=(thresholds.grid,))
    if not job.is_done():
        if study.regression.confounds and study.regression.balanced:
            # Almost no unit passes the printed confound threshold, so that null is nearly free.
            job = job.replace(grids=tuple(dict.fromkeys((thresholds.grid, AS_PRINTED))))
        job.run(progress)
    if not (study.saved or (ratios := RatioTest(study=study)).obstacle):
        ratios.run(progress)  # A finding about fractions rests on it.
    results = Results(study, thresholds)
    if not results.complete:  # Counting at these thresholds found a damaged entry, and dropped it.
        job.run(progress)
        results = Results(study, thresholds)
    return results
