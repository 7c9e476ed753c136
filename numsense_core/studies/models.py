"""From a network's name to its description."""

from numsense_core.errors import InputError
from numsense_core.networks.catalogue import MODELS, Model


def model_named(name: str) -> Model:
    if (model := MODELS.get(name.lower())) is None:
        raise InputError(f"There is no network '{name}'. Choose from {', '.join(MODELS)}.")
    return model


def model_titles() -> dict[str, str]:
    """The networks to offer in a list."""
    return {name: model.title for name, model in MODELS.items()}
