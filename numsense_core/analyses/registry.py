"""Every analysis, by name. Commands, pages, sweeps and ``numsense warm`` all read this list."""

from collections.abc import Collection
from typing import Any

from numsense_core.analyses.ablation import Ablation
from numsense_core.analyses.analysis import Analysis
from numsense_core.analyses.comparison import ComparisonTask
from numsense_core.analyses.conflict import Conflict
from numsense_core.analyses.kinds import Kinds
from numsense_core.analyses.ladder import Ladder
from numsense_core.analyses.other_networks import OtherNetworks
from numsense_core.analyses.people.illusion import IllusionTest
from numsense_core.analyses.people.perceived import PerceivedNumber
from numsense_core.analyses.people.similarity import Similarity
from numsense_core.analyses.people.trials import PeoplesChoices
from numsense_core.analyses.population import PopulationTuning
from numsense_core.analyses.ratio import RatioTest
from numsense_core.analyses.readout import Readout
from numsense_core.analyses.replication import Replication
from numsense_core.analyses.scaling import Scaling
from numsense_core.analyses.scorecard.analysis import Scorecard
from numsense_core.analyses.selectivity.analysis import Selectivity
from numsense_core.analyses.stability import Stability
from numsense_core.errors import InputError
from numsense_core.spec import flag

#: In the order in which their pages show them.
_LISTED: tuple[type[Analysis[Any]], ...] = (
    Selectivity,
    RatioTest,
    PopulationTuning,
    Kinds,
    Ladder,
    Conflict,
    Scaling,
    OtherNetworks,
    Replication,
    Stability,
    Readout,
    ComparisonTask,
    PerceivedNumber,
    Ablation,
    IllusionTest,
    PeoplesChoices,
    Similarity,
    Scorecard,
)
ANALYSES = {analysis.name: analysis for analysis in _LISTED}


def analysis_type(name: str) -> type[Analysis[Any]]:
    if (analysis := ANALYSES.get(name.strip().lower())) is None:
        raise InputError(f"There is no analysis '{name}'. Choose from {', '.join(ANALYSES)}.")
    return analysis


def on_page(page: str) -> list[type[Analysis[Any]]]:
    return [analysis for analysis in ANALYSES.values() if analysis.page == page]


def takers_of(setting: str) -> list[str]:
    """The analyses on which the setting has an effect; none, unless it depends on the analysis."""
    if setting == "permutations":
        return [name for name, analysis in ANALYSES.items() if analysis.shuffles]
    return [name for name, analysis in ANALYSES.items() if setting in analysis.setting_fields()]


def refuse_idle(analysis: type[Analysis[Any]], settings: Collection[str]) -> None:
    """Refuse a setting that only other analyses use."""
    for setting in settings:
        if (takers := takers_of(setting)) and analysis.name not in takers:
            raise InputError(
                f"{flag(setting)} has no effect on {analysis.name}. It is for {', '.join(takers)}."
            )
