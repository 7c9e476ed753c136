"""Reference models: a few lines of arithmetic each, whose abilities are known beforehand."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Self

from numsense_core.networks.architecture import Architecture
from numsense_core.networks.layer import Layer
from numsense_core.networks.model import Model
from numsense_core.networks.weights import Weights

if TYPE_CHECKING:
    from torch import nn

#: Each one's title, its units' shape, and what it can and cannot know.
_MEMBERS = {
    "blur": (
        "Blur",
        (29, 29, 1),
        "It knows how much ink lies within 64 px of each place, and not how many items hold it.",
    ),
    "edges": (
        "Edge energy",
        (29, 29, 1),
        "It knows how much outline lies within 96 px of each place, and not of how many items.",
    ),
    "fourier": (
        "Fourier power",
        (1, 1, 192),
        "It knows how much contrast the image has at each scale and angle, and nothing of places "
        "or items.",
    ),
    "centre-surround": (
        "Centre-surround",
        (15, 15, 4),
        "It knows where spots stand out, each relative to the activity round it, and cannot tell "
        "where one item ends.",
    ),
    "subtractor": (
        "Subtracting photocells",
        (1, 1, 2048),
        "It knows sums and differences of the dim and the bright ink in each quarter of the "
        "image, and can neither count nor divide.",
    ),
    "divider": (
        "Dividing photocells",
        (1, 1, 1024),
        "It knows what share of the ink is dim or bright in each quarter of the image, so it has "
        "ratios of ink, and cannot count.",
    ),
    "counter": (
        "Counter",
        (1, 1, 96),
        "It knows the number of separate items, and nothing of their size, shape or place.",
    ),
}
REFERENCES = tuple(_MEMBERS)
#: Those that can neither count nor divide, so that whatever test they pass does not show either.
NUMBER_BLIND = ("blur", "edges", "fourier", "subtractor")


@dataclass(frozen=True)
class Fixed(Weights):
    """Nothing is learnt or drawn. Raise the version whenever a model's arithmetic changes."""

    version: int = 1

    def fingerprint(self) -> str:
        return f"fixed {self.version}"


@dataclass(frozen=True)
class Reference(Model):
    """It has one layer, which has its name."""

    has_weights = False

    @classmethod
    @cache
    def find(cls, name: str) -> Self | None:
        if name not in _MEMBERS:
            return None
        title, shape, _ = _MEMBERS[name]
        is_map = shape[0] > 1
        layout = "map" if is_map else "vector"
        layer = Layer(name, shape, "0", layout=layout, sees_everything=not is_map)  # type: ignore[arg-type]
        return cls(title, Architecture(224, (layer,), (0, 0, 0), (1, 1, 1), (), 2 * 10**8), Fixed())

    @classmethod
    def offered(cls) -> dict[str, str]:
        return {name: f"{title} (reference)" for name, (title, *_) in _MEMBERS.items()}

    @property
    def about(self) -> str:
        return f"{self.title} is a reference model. {_MEMBERS[self.architecture.names[0]][2]}"

    def build(self) -> "nn.Module":
        from numsense_core.networks.references import MODELS, of_contrast

        return of_contrast(MODELS[self.architecture.names[0]])
