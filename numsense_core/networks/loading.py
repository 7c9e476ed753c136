"""From a model's description to a network that stays loaded."""

from functools import lru_cache

from numsense_core.networks.catalogue import Model
from numsense_core.networks.network import Network
from numsense_core.networks.stack import build_features, initialise, read_features
from numsense_core.networks.weights import Untrained
from numsense_core.runtime.progress import Progress, silent


def load(model: Model, progress: Progress = silent) -> Network:
    """The model's network, downloaded if need be."""
    model.weights.fetch(progress)
    return _load(model, model.weights.fingerprint())


@lru_cache(maxsize=3)
def _load(model: Model, fingerprint: str) -> Network:
    features = build_features(model.architecture)
    if isinstance(model.weights, Untrained):
        initialise(features, model.weights.seed)
    else:
        read_features(features, model.weights.fetch(silent))
    return Network(model.architecture, features)
