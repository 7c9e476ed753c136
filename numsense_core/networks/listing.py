"""A table of all that can be read from a network."""

from typing import Any

import pandas as pd

from numsense_core.networks.catalogue import find_model
from numsense_core.networks.families.modules import network_name
from numsense_core.networks.layer import Layer
from numsense_core.text import counted


def layers(network: Any = "vgg16") -> pd.DataFrame:
    """Every layer of a network or an ``nn.Module``, by depth.

    Each row has the ``layer``'s name, its ``module``'s path, its ``shape`` as rows × columns ×
    channels, its ``kind``, and whether a study reads it by ``default``.
    """
    architecture = find_model(network_name(network)).architecture
    rows = [
        (each.name, each.path, " × ".join(map(str, each.shape)), _kind(each))
        for each in architecture.every
    ]
    table = pd.DataFrame(rows, columns=["layer", "module", "shape", "kind"])
    return table.assign(default=table["layer"].isin(architecture.names))


def _kind(layer: Layer) -> str:
    kind: str = layer.layout
    if layer.layout == "tokens":
        first = f"{counted(layer.class_tokens, 'class token')} and " * bool(layer.class_tokens)
        kind = f"{first}{layer.grid[0]} × {layer.grid[1]} patches"
    return kind + " of activations" * layer.is_activation
