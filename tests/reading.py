"""Reading a study without computing anything."""

from numsense_core import Thresholds
from numsense_core.analyses.selectivity.analysis import Selectivity


def so_far(study, criterion=None):
    return Selectivity(study=study, criterion=criterion or Thresholds()).so_far()
