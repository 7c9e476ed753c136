"""Every criterion, by name."""

from collections.abc import Mapping
from typing import Annotated

from numsense_core.errors import InputError
from numsense_core.spec import WithName, by_name, flag
from numsense_core.stats.criteria.anova import Anova
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.stats.criteria.ratio import RatioThresholds
from numsense_core.stats.criteria.thresholds import Thresholds

_LISTED: tuple[type[Criterion], ...] = (Thresholds, RatioThresholds, Anova)
CRITERIA = {criterion.name: criterion for criterion in _LISTED}


def criterion_type(name: str) -> type[Criterion]:
    if (criterion := CRITERIA.get(name.strip().lower())) is None:
        raise InputError(f"There is no criterion '{name}'. Choose from {', '.join(CRITERIA)}.")
    return criterion


def read_criterion(settings: Mapping[str, object], usual: str = Thresholds.name) -> Criterion:
    """The criterion that the settings name. A setting of another criterion is refused."""
    chosen = criterion_type(str(settings.get("criterion", usual)))
    for other in CRITERIA.values():
        for name in (settings.keys() & other.setting_fields()) - chosen.setting_fields().keys():
            raise InputError(
                f"{flag(name)} has no effect, since the criterion here is {chosen.name} "
                f"({chosen.title}). Leave it out, or give --criterion {other.name}."
            )
    return chosen.from_settings(settings)


def criterion_settings(criterion: Criterion, usual: str = Thresholds.name) -> dict[str, str]:
    """The inverse of ``read_criterion``."""
    return ({} if criterion.name == usual else {"criterion": criterion.name}) | criterion.settings()


#: A field that takes a criterion or a criterion's name, and keeps its type through JSON.
AnyCriterion = Annotated[Criterion, by_name(criterion_type, Thresholds.name), WithName]
