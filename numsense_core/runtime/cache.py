"""Entries of the cache. This is the only place that makes a key."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import numpy as np

from numsense_core.runtime.store import Arrays, store
from numsense_core.spec import digest


@dataclass(frozen=True)
class Entry:
    """Named arrays, under a key made from the class, its version, every field and the device.

    Whatever the arrays depend on must therefore be a field. A field with a ``fingerprint`` method,
    such as a study, counts by that. Any other counts by its ``repr``.
    """

    #: Raise this whenever the same fields would give other numbers.
    version: ClassVar[int] = 1
    #: Whether it can take tens of megabytes, so that only a few stay in memory.
    large: ClassVar[bool] = False

    def fingerprint(self) -> str | None:
        """``None`` while a field has none, as before a network's weights are downloaded."""
        try:
            values = _identity(tuple(getattr(self, field.name) for field in fields(self)))
        except _Unknown:
            return None
        return digest(type(self).__qualname__, self.version, values)

    @cached_property
    def key(self) -> str | None:
        device = os.environ.get("NUMSENSE_DEVICE", "").lower()
        return (found := self.fingerprint()) and f"{type(self).__name__}/{found}/{device}"

    def is_listed(self) -> bool:
        """Only reading it shows whether it is whole."""
        return self.key is not None and self.key in store()

    def read(self) -> Arrays | None:
        return store().get(self.key) if self.key else None

    def remembered(self) -> Arrays | None:
        """As ``read``, for what every redraw needs. The arrays are shared, and so read-only."""
        if not self.is_listed():
            return None
        if not self._slot and (arrays := self.read()):
            self._remember(arrays)
        return self._slot or None

    def put(self, arrays: Mapping[str, Any]) -> None:
        assert self.key
        store().put(self.key, arrays)

    def put_and_remember(self, arrays: Mapping[str, Any]) -> None:
        """For arrays that are about to be read, and that nobody else holds."""
        self.put(arrays)
        self._remember({name: np.asarray(values) for name, values in arrays.items()})

    @property
    def _slot(self) -> Arrays:
        return (_large if self.large else _small)(self.key)

    def _remember(self, arrays: Arrays) -> None:
        for array in arrays.values():
            array.flags.writeable = False
        self._slot.update(arrays)

    def text(self, make: Callable[[], str]) -> str:
        """For an entry that is one text, which is made if it is missing."""
        if (found := self.read()) is not None:
            return str(found["text"])
        self.put({"text": (text := make())})
        return text


class _Unknown(Exception):
    """A fingerprint cannot be taken yet."""


def _identity(value: Any) -> object:
    if isinstance(value, tuple):
        return tuple(map(_identity, value))
    if not hasattr(value, "fingerprint"):
        return value
    if (found := value.fingerprint()) is None:
        raise _Unknown
    return found


def _slots(count: int) -> Callable[[str | None], Arrays]:
    """An empty dict per key, to be filled; those used least recently are dropped."""
    return lru_cache(maxsize=count)(lambda key: {})


_small, _large = _slots(512), _slots(4)
