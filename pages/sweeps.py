import streamlit as st

from numsense_core.charts import controls as charts
from numsense_core.controls.sweep import KEYS, kept_sweeps, readable_sweep, sweep_finding
from numsense_core.dashboard import display
from numsense_core.dashboard.navigation import in_classroom, require_navigation
from numsense_core.text import plain

require_navigation()
sweeps = {
    sweep: table
    for sweep, table in kept_sweeps().items()
    if not (in_classroom() and "own" in sweep.stimuli)
}
if not sweeps:
    st.info(
        "A sweep runs many studies from the command line, and its results then appear here.",
        icon=":material/terminal:",
    )
    st.code(
        "numsense sweep --networks vgg16,vgg16-untrained --stimuli whole,side-by-side --seeds 0-2",
        "bash",
        wrap_lines=True,
    )
    st.stop()

sweep = st.selectbox("Sweep", list(sweeps), format_func=lambda sweep: sweep.label)
table = sweeps[sweep]
display.finding(sweep_finding(table))
if missing := len(sweep.cells) - len(table.drop_duplicates(KEYS)):
    st.info(f"{missing} cells have not been run yet. The command below carries on.")
for cell in table.dropna(subset="error").itertuples():
    st.error(plain(f"{cell.network} on {cell.stimuli}, seed {cell.seed}: {cell.error}"))

if not (done := table.dropna(subset="proportion")).empty:
    display.chart(charts.sweep(done), "sweep")
    display.table(readable_sweep(done), "sweep", table)

display.command(sweep.command)
