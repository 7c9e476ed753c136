"""Networks that another library builds. Their descriptions are cached, since asking the library
takes seconds of imports, which a cached study should not pay."""

import json
from dataclasses import astuple, dataclass
from functools import lru_cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, ClassVar, Self

from numsense_core.networks.architecture import Architecture
from numsense_core.networks.model import Model
from numsense_core.networks.weights import Downloaded
from numsense_core.runtime.cache import Entry

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class Blueprint:
    #: JSON, from which ``construct`` makes the module.
    settings: dict[str, Any]
    side: int
    mean: tuple[float, ...]
    std: tuple[float, ...]


@dataclass(frozen=True)
class LibraryModel(Model):
    """A subclass needs ``weights_of``, ``blueprint``, ``construct`` and ``pretrained``."""

    reentrant = True
    #: The name under which the library is installed.
    library: ClassVar[str]
    kind_of_weights: ClassVar[type[Downloaded]]

    settings: str

    @classmethod
    def could_be(cls, name: str) -> bool:
        """Whether to ask the library at all."""
        return True

    @classmethod
    def blueprint(cls, name: str, side: int | None) -> Blueprint:
        raise NotImplementedError

    @classmethod
    def construct(cls, **settings: Any) -> "nn.Module":
        raise NotImplementedError

    @classmethod
    def title_of(cls, name: str) -> str:
        return name

    @classmethod
    def find(cls, name: str) -> Self | None:
        return cls.find_at(name, None)

    @classmethod
    @lru_cache(maxsize=64)
    def find_at(cls, name: str, side: int | None) -> Self | None:
        if not cls.could_be(name):
            return None
        entry = _Description(cls.library, version(cls.library), name, side)
        if not (about := json.loads(entry.text(lambda: json.dumps(cls._describe(name, side))))):
            return None
        architecture, weights = Architecture.from_json(about["layers"]), about["weights"]
        return cls(
            cls.title_of(name), architecture, cls.kind_of_weights(*weights), about["settings"]
        )

    def build(self) -> "nn.Module":
        return self.construct(**json.loads(self.settings))

    @classmethod
    def _describe(cls, name: str, side: int | None) -> dict[str, Any]:
        import torch

        from numsense_core.networks.tracing import trace

        if not isinstance(weights := cls.weights_of(name), Downloaded):
            return {}
        plan = cls.blueprint(name, side)
        with torch.random.fork_rng(devices=[]):
            architecture = trace(cls.construct(**plan.settings), plan.side, plan.mean, plan.std)
        settings = json.dumps(plan.settings, sort_keys=True)
        return {"layers": architecture.to_json(), "weights": astuple(weights), "settings": settings}


def listed_by(library: str, ask: Any) -> list[str]:
    """The names that ``ask`` gives, which are the same until the library is upgraded."""
    return _Names(library, version(library)).text(lambda: " ".join(ask())).split()


@dataclass(frozen=True)
class _Description(Entry):
    version = 2

    library: str
    library_version: str
    name: str
    side: int | None


@dataclass(frozen=True)
class _Names(Entry):
    library: str
    library_version: str
