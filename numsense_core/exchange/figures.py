"""The figures of anything that has some, and writing them for a paper."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from numsense_core.analyses.selectivity.analysis import Selectivity
from numsense_core.counting.figures import trial_figures
from numsense_core.counting.trial import Trial
from numsense_core.errors import InputError
from numsense_core.networks.unit import Unit
from numsense_core.neurons import browsing
from numsense_core.neurons import figures as of_unit
from numsense_core.neurons.profile import Profile
from numsense_core.neurons.responses import unit_responses
from numsense_core.results.figure import Figure, write_figures
from numsense_core.results.pictures import Layout
from numsense_core.results.result import Result
from numsense_core.runtime.progress import Progress, silent
from numsense_core.stimuli.cues import cue_correlations
from numsense_core.stimuli.design import Design
from numsense_core.studies.study import Study
from numsense_core.sweeps.plan import Sweep
from numsense_core.sweeps.running import run_sweep, sweep_figures


def figures(
    of: Result | Design | Study | Trial | Sweep,
    unit: str | None = None,
    *,
    progress: Progress = silent,
) -> list[Figure]:
    """The charts of a result, a stimulus set, a counting trial, a sweep or a study's ``unit``.

    Whatever they need is computed first.
    """
    if isinstance(of, Study):
        return _of_unit(of, unit, progress) if unit else of_stimuli(of.measured, of.roles.target)
    if isinstance(of, Result):
        return of.figures()
    if isinstance(of, Design):
        return of_stimuli(of.draw().measured, of.roles.target)
    if isinstance(of, Sweep):
        return sweep_figures(of, run_sweep(of, progress=progress))
    if not isinstance(of, Trial):
        raise InputError("Give a result, a stimulus set, a study, a counting trial or a sweep.")
    of.run(progress)
    return trial_figures(of)


def save_figures(
    of: Any,
    folder: str | Path,
    format: str = "svg",
    width: str = "170mm",
    *,
    linear: bool = False,
) -> None:
    """Write each figure as SVG, PDF or PNG, with its numbers as CSV, and an ``index.html``.

    ``of`` is a list of figures, or what ``figures`` takes. ``width`` is such as ``"85mm"``,
    ``"7in"`` or ``"1200px"``, and ``linear`` makes every square-root or log axis linear.
    """
    layout = Layout(format=format, width=width, linear=linear)
    title = getattr(of, "title", "Figures")
    write_figures(of if isinstance(of, Sequence) else figures(of), Path(folder), layout, title)


def of_stimuli(measured: pd.DataFrame, target: str) -> list[Figure]:
    from numsense_core.charts import stimuli as charts

    cues = cue_correlations(measured, target)
    found = [
        Figure("cues", "Each cue's correlation with the target.", charts.cues(cues, target), cues)
    ]
    across, up = (
        ("denominator", "numerator") if "denominator" in measured else ("total_area", "hull")
    )
    if {across, up} <= set(measured) and measured[[across, up]].notna().any(axis=None):
        chart = charts.space(measured, across, up, target)
        found.append(
            Figure("stimulus-space", "The stimuli by two of their features.", chart, measured)
        )
    return found


def _of_unit(study: Study, address: str, progress: Progress) -> list[Figure]:
    from numsense_core.charts import neurons as charts

    unit, roles = Unit.at(address, study.model.architecture), study.roles
    results = Selectivity(study=study.only(unit.layer.name)).compute(progress)
    profile = Profile(study, unit, unit_responses(study, unit, progress), results.criterion)
    found = [of_unit.tuning(profile, feature) for feature in (roles.target, *roles.confounds)]
    found += [
        of_unit.sensitivities(profile),
        *([of_unit.by_magnitude(profile)] if roles.is_fraction else []),
    ]
    if len(ranked := browsing.ranked(results, unit.layer.name)):
        places, channels = browsing.places(ranked, unit.layer), browsing.channels(ranked)
        where = f"The selective units of {unit.layer.name}, by"
        found.append(
            Figure(
                "unit-places", f"{where} place.", charts.place_map(places, unit.layer.grid), places
            )
        )
        found.append(
            Figure("unit-channels", f"{where} channel.", charts.channel_map(channels), channels)
        )
    return found
