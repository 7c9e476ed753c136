"""Do neural networks have a sense of number and of fractions?

Names load on first use, so that importing the package does not import torch.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Circles": "stimuli.extent_fractions",
    "InputError": "errors",
    "Intermixed": "stimuli.dot_fractions",
    "Lines": "stimuli.extent_fractions",
    "Nasr": "stimuli.nasr",
    "RatioThresholds": "stats.thresholds",
    "SideBySide": "stimuli.dot_fractions",
    "ratio_test": "studies.ratio_test",
    "NumsenseError": "errors",
    "Study": "studies.study",
    "Thresholds": "stats.thresholds",
    "WholeNumbers": "stimuli.whole",
    "permutation_test": "stats.permutation",
    "run_study": "studies.study_job",
    "sensitivity": "stats.sensitivity",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
