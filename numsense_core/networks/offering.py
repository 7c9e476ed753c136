"""The networks that the user has asked for by name. Links and saved files can choose only these."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from numsense_core.runtime.cache import Entry

#: In the environment, so that the dashboard's server and its worker inherit it.
VARIABLE = "NUMSENSE_NETWORKS"


def named() -> list[str]:
    """Those that were given to the command or the program."""
    return [name.strip() for name in os.environ.get(VARIABLE, "").split(",") if name.strip()]


def offer(names: Iterable[str]) -> None:
    os.environ[VARIABLE] = ",".join(dict.fromkeys([*named(), *names]))


@dataclass(frozen=True)
class _Found(Entry):
    """It shares the cache with the networks' descriptions, and is cleared with them."""


def found() -> list[str]:
    """Those that were taken from the dashboard's search."""
    return arrays["names"].tolist() if (arrays := _Found().read()) else []


def add_found(name: str) -> None:
    _Found().put({"names": list(dict.fromkeys([*found(), name]))})
