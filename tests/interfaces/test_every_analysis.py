"""Each registered analysis gives the same numbers in Python, on its page and by its command."""

import io

import pandas as pd
import pytest

import numsense_core as ns
from numsense_core.analyses.registry import ANALYSES
from numsense_core.dashboard import display
from numsense_core.text import as_csv
from tests.interfaces.reading import text_of

WHOLE = ns.Study(permutations=99)
LINES, LOOSE = WHOLE.on(ns.Lines()), ns.Thresholds(confound=0.1)
#: The call in Python, and the settings of the page.
CASES = {
    "study": (lambda: ns.run_study(WHOLE, LOOSE), {"view": "Table", "confound_threshold": "0.1"}),
    "ratio": (
        lambda: ns.ratio_test(LINES, "conv2,conv3", ns.RatioThresholds(partial=0.1)),
        {
            "formats": "lines",
            "view": "Ratio test",
            "ratio_layers": "conv2,conv3",
            "ratio_partial": "0.1",
        },
    ),
    "population": (
        lambda: ns.population(WHOLE.on(ns.Nasr(repeats=3)), "conv2", ns.Anova(alpha=0.05)),
        {"stimuli": "nasr", "repeats": "3", "layer": "conv2", "anova_alpha": "0.05"},
    ),
    "kinds": (
        lambda: ns.unit_kinds(WHOLE, "conv2"),
        {"population": "Kinds of unit", "layer": "conv2"},
    ),
    "ladder": (lambda: ns.ladder(WHOLE, LOOSE), {"confound_threshold": "0.1"}),
    "conflict": (
        lambda: ns.conflict(WHOLE, LOOSE),
        {"check": "Cue conflict", "confound_threshold": "0.1"},
    ),
    "scaling": (
        lambda: ns.scaling(LINES.with_network("subtractor"), ns.RatioThresholds(trend=0.1)),
        {"check": "Scaling", "stimuli": "lines", "network": "subtractor", "ratio_trend": "0.1"},
    ),
    "networks": (
        lambda: ns.compare_networks(WHOLE, (), LOOSE),
        {"check": "Other networks", "confound_threshold": "0.1"},
    ),
    "replication": (
        lambda: ns.replication(WHOLE, WHOLE.restyled(colour="red"), LOOSE),
        {"check": "Replication", "against": "red", "confound_threshold": "0.1"},
    ),
    "stability": (lambda: ns.stability(WHOLE, 2), {"check": "Stability", "seeds": "2"}),
    "readout": (
        lambda: ns.readout(LINES, LINES.on(ns.Circles())),
        {"stimuli": "lines", "against": "circles"},
    ),
    "comparison": (
        lambda: ns.comparison(WHOLE, "conv2"),
        {"behaviour": "Comparison task", "layer": "conv2"},
    ),
    "perceived": (
        lambda: ns.perceived_number(WHOLE.on(ns.Wide(levels=3)), "conv2"),
        {"behaviour": "Perceived number", "levels": "3", "layer": "conv2"},
    ),
    "illusion": (
        lambda: ns.illusion(WHOLE.on(ns.Regularity(strength=0.5))),
        {"illusion": "regularity", "strength": "0.5"},
    ),
    "trials": (lambda: ns.trials(study=WHOLE.only("conv2")), {"layer": "conv2"}),
    "similarity": (
        lambda: ns.similarity(WHOLE, conditions="size,numerosity"),
        {"people": "Brains", "conditions": "size,numerosity"},
    ),
    "scorecard": (lambda: ns.scorecard("blur", WHOLE), {"rows": "blur"}),
    "ablation": (
        lambda: ns.ablation(LINES, "conv2", thresholds=LOOSE),
        {"behaviour": "Ablation", "stimuli": "lines", "confound_threshold": "0.1"},
    ),
}


@pytest.mark.parametrize("name", ANALYSES)
def test_python_the_page_and_the_command_agree(name, visit, numsense, monkeypatch, tmp_path):
    call, settings = CASES[name]
    downloads, show = [], display.table

    def table(shown, name, data=None, **options):
        downloads.append(shown if data is None else data)
        show(shown, name, data, **options)

    monkeypatch.setattr(display, "table", table)
    app = visit(ANALYSES[name].page, **settings)
    on_page = pd.read_csv(io.StringIO(as_csv(downloads[-2 if name == "study" else -1])))

    # Each has a cache of its own, so that none can just read another's numbers.
    monkeypatch.setenv("NUMSENSE_CACHE", str(tmp_path / "shell"))
    printed = numsense.csv(app.code[0].value)
    monkeypatch.setenv("NUMSENSE_CACHE", str(tmp_path / "python"))
    result = call()
    assert len(result.table.select_dtypes("number").dropna(how="all"))
    for other in (on_page, printed):
        pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(as_csv(result.table))), other)
    assert result.finding in text_of(app)
    assert result.finding in numsense(result.command)
