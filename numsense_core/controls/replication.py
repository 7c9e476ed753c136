"""Are the units that were selective selective again, on other images?"""

import numpy as np
import pandas as pd

from numsense_core.runtime.job import Job
from numsense_core.stats.thresholds import Thresholds
from numsense_core.studies.results import Results
from numsense_core.studies.study import Study
from numsense_core.studies.study_job import StudyJob
from numsense_core.text import counted, percent


def replication_jobs(first: Study, second: Study) -> list[Job]:
    return [StudyJob(study=study, grids=()) for study in (first, _fresh(second, first))]


def _fresh(second: Study, first: Study) -> Study:
    second.require_layers_of(first)
    return second.apart_from(first).replace(layers=first.layers)


def replication(first: Study, second: Study, thresholds: Thresholds | None = None) -> pd.DataFrame:
    """A row per layer: the share of the first study's selective units that are so in the second.

    Chance is that share among all the units that varied in the first, since only they could
    have been picked. If the second study has the first's seed, it takes the next, so that no
    layout is shared.
    """
    second = _fresh(second, first)
    for job in replication_jobs(first, second):
        job.run()
    rows = []
    for layer in first.chosen_layers:
        varying, picked = Results(first, thresholds).selection(layer.name)
        others, chosen = Results(second, thresholds).selection(layer.name)
        again = np.isin(varying, others[chosen], kind="table")
        share = again[picked].mean() if picked.any() else np.nan
        chance = again.mean() if len(again) else np.nan
        rows.append((layer.name, int(picked.sum()), int(again[picked].sum()), share, chance))
    return pd.DataFrame(rows, columns=["layer", "selective", "again", "share", "chance"])


def replication_finding(table: pd.DataFrame) -> str:
    row = table.iloc[-1]
    if not row.selective:
        return f"No unit in {row.layer} is selective, so none can replicate."
    return (
        f"Of the {counted(row.selective, 'selective unit')} in {row.layer}, {percent(row.share)} "
        f"are selective again, against {percent(row.chance)} of units picked at random."
    )
