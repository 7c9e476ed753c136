"""One unit's response, computed from its receptive field alone where the network allows."""

from collections.abc import Callable, Iterable
from itertools import islice

import numpy as np
import torch

from numsense_core.networks.architecture import Region
from numsense_core.networks.network import Network
from numsense_core.networks.passes import require_numbers
from numsense_core.networks.unit import Unit

#: Pixels of receptive field per batch.
BATCH_PIXELS = 2**15


def unit_responses(
    network: Network,
    unit: Unit,
    images: Iterable[np.ndarray],
    *,
    relu: bool = True,
    advance: Callable[[float], None] = lambda done: None,
) -> np.ndarray:
    """Shape (images,). Images that look the same to the unit get exactly the same response."""
    region = network.input_region(unit)
    seen: dict[bytes, int] = {}
    order = [seen.setdefault(crop(image, region).tobytes(), len(seen)) for image in images]
    shape = (len(region[0]), len(region[1]), 3)
    views = (np.frombuffer(view, np.uint8).reshape(shape) for view in seen)
    responses: list[np.ndarray] = []
    while batch := list(islice(views, max(1, BATCH_PIXELS // (shape[0] * shape[1])))):
        advance(sum(map(len, responses)) / len(seen))
        pixels = torch.from_numpy(np.stack(batch)).to(network.device)
        found = require_numbers(network.respond(unit, pixels, relu=relu), unit.layer.name)
        responses.append(found.cpu().numpy())
    return np.concatenate(responses)[order]


def crop(image: np.ndarray, region: Region) -> np.ndarray:
    down, across = region
    return image[down.start : down.stop, across.start : across.stop]
