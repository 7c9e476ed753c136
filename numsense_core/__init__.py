"""Do neural networks have a sense of number and of fractions?

Names load on first use, so that importing the package does not import torch.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "controls.ablation": ["ablation"],
    "controls.behaviour": ["readout"],
    "controls.comparison": ["comparison"],
    "controls.replication": ["replication"],
    "controls.stability": ["stability"],
    "controls.sweep": ["run_sweep"],
    "controls.sweep_plan": ["Sweep"],
    "counting.experiments": ["experiment_trial"],
    "counting.tables": ["confusions", "generalisation"],
    "errors": ["InputError", "NumsenseError"],
    "exchange.report": ["report"],
    "exchange.saving": ["open_file", "save_classifier", "save_study"],
    "networks.catalogue": ["register_network"],
    "neurons.population": ["population"],
    "neurons.responses": ["unit_responses"],
    "stats.permutation": ["permutation_test"],
    "stats.sensitivity": ["sensitivity"],
    "stats.thresholds": ["RatioThresholds", "Thresholds"],
    "stimuli.dot_fractions": ["Intermixed", "SideBySide"],
    "stimuli.extent_fractions": ["Circles", "Lines"],
    "stimuli.nasr": ["Nasr"],
    "stimuli.own.importing": ["import_stimuli"],
    "stimuli.whole": ["WholeNumbers"],
    "studies.ratio_test": ["ratio_test"],
    "studies.study": ["Study"],
    "studies.study_job": ["run_study"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
