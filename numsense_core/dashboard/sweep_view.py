"""The results of sweeps that were run from the command line."""

import streamlit as st

from numsense_core.dashboard import analysis_panel, display, state
from numsense_core.dashboard.site import in_classroom
from numsense_core.errors import InputError
from numsense_core.runtime.library import SWEEPS
from numsense_core.studies.saved import OUTDATED
from numsense_core.sweeps.kept import finished, read_sweep
from numsense_core.sweeps.plan import KEYS
from numsense_core.sweeps.running import readable_sweep, sweep_figures, sweep_finding


def show() -> None:
    files, sweeps = SWEEPS.read_all(read_sweep), {}
    for file in sorted(files, key=lambda file: -file.stat().st_mtime):
        if isinstance(kept := files[file], InputError):
            display.warning(str(kept))
        elif not (in_classroom() and kept.sweep.is_private):
            sweeps[kept.id] = kept
    if not sweeps:
        st.info(
            "A sweep runs many studies from the command line, and its results then appear here.",
            icon=":material/terminal:",
        )
        st.code(
            "numsense sweep --networks vgg16,vgg16-untrained --stimuli whole,lines --seeds 0-2",
            "bash",
            wrap_lines=True,
        )
        return

    chosen = sweeps[
        state.choice("Sweep", "sweep", {key: s.sweep.label for key, s in sweeps.items()})
    ]
    sweep, table = chosen.sweep, chosen.table
    display.finding(sweep_finding(sweep, table))
    display.warning(OUTDATED * chosen.outdated)
    if missing := len(set(sweep.cells) - set(table.set_index(KEYS).index)):
        st.info(f"{missing} cells have not been run yet. The command below carries on.")
    for cell in table.dropna(subset="error").itertuples():
        display.error(f"{cell.network} on {cell.stimuli}, seed {cell.seed}: {cell.error}")

    if not (done := finished(table)).empty:
        analysis_panel.figures(sweep_figures(sweep, done))
        display.table(readable_sweep(sweep, done), "sweep", table)

    display.command(sweep.command)
