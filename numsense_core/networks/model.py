"""What a family of networks must say about its members."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self, TypeVar

from numsense_core.errors import InputError, WeightsError
from numsense_core.networks.architecture import Architecture, Region
from numsense_core.networks.unit import Unit
from numsense_core.networks.weights import Weights
from numsense_core.spec import digest

if TYPE_CHECKING:
    from torch import nn

    from numsense_core.networks.checkpoints import Tensors
    from numsense_core.networks.network import Network


@dataclass(frozen=True)
class Model:
    """A network before it is loaded. Each family is a subclass, listed in ``catalogue.FAMILIES``.

    A family needs ``find`` and ``build``. Whatever else tells its members apart must be a field.
    """

    #: Whether it has weights that could be left untrained, or read from a file.
    has_weights: ClassVar[bool] = True
    #: Whether threads may run its module at once, which must then keep no state.
    reentrant: ClassVar[bool] = False
    #: Whether it is given names as they were typed, and not in lower case.
    keeps_case: ClassVar[bool] = False

    title: str
    #: The layers, with their module paths and layouts, and the preprocessing.
    architecture: Architecture
    weights: Weights

    @classmethod
    def find(cls, name: str) -> Self | None:
        """The member of this name, if there is one. It must not import torch unless it has to."""
        raise NotImplementedError

    @classmethod
    def find_at(cls, name: str, side: int) -> Self | None:
        """The same, for inputs of this size."""
        return at_own_side(cls.find(name), side)

    @classmethod
    def weights_of(cls, name: str) -> Weights | None:
        """Those of the member of this name, which need not be built to tell."""
        return model.weights if (model := cls.find(name)) else None

    @classmethod
    def names(cls) -> list[str]:
        """Those to search in, and to suggest."""
        return list(cls.offered())

    @classmethod
    def offered(cls) -> dict[str, str]:
        """The names and titles that the dashboard lists."""
        return {}

    @property
    def about(self) -> str:
        """What a reader should know of it, if anything."""
        return ""

    def build(self) -> "nn.Module":
        """A new module, whose weights are then set from ``weights``."""
        raise NotImplementedError

    def pretrained(self, path: Path) -> "nn.Module | None":
        """The module with its downloaded weights, if its library has a loader of its own."""
        return None

    def renamed(self, saved: "Tensors") -> "Tensors":
        """A file's tensors, with any that it names otherwise put under the module's names."""
        return saved

    def network(self, module: "nn.Module") -> "Network":
        from numsense_core.networks.network import Network

        return Network(self.architecture, module, reentrant=self.reentrant)

    def known_field(self, unit: Unit) -> Region | None:
        """The pixels that the unit sees, if they are known without loading the network."""
        return self.architecture.whole_image if unit.layer.sees_everything else None

    def unit_cost(self, unit: Unit) -> float:
        """Multiplications per image to compute the unit alone, if that beats a whole pass."""
        return float("inf")

    def fingerprint(self) -> str | None:
        """It changes with anything that changes a response. ``None`` until the weights are here."""
        return (weights := self.weights.fingerprint()) and f"{self._structure}{weights}"

    @cached_property
    def _structure(self) -> str:
        named = (field.name for field in fields(self) if field.compare)
        parts = [getattr(self, name) for name in named if name not in ("title", "weights")]
        return digest(type(self).__qualname__, *parts)


M = TypeVar("M", bound=Model)


def at_own_side(model: M | None, side: int) -> M | None:
    if model and model.architecture.side != side:
        raise InputError(
            f"{model.title} takes images of {model.architecture.side} px only. Leave out -{side}px."
        )
    return model


@dataclass(frozen=True)
class Absent(Weights):
    """The weights of a saved study's network, which stayed on the machine that ran it."""

    def fetch(self, progress: object) -> None:
        raise WeightsError("This view needs the study's network, which is not on this machine.")

    def fingerprint(self) -> None:
        return None
