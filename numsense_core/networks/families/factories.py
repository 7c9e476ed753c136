"""Modules that a function of the user's builds, named as ``package.module:factory``."""

import pkgutil
import sys
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from numsense_core.errors import InputError, NumsenseError
from numsense_core.networks import offering
from numsense_core.networks.architecture import Architecture
from numsense_core.networks.families.modules import REGISTERED, OwnModule, describe
from numsense_core.networks.names import Name


class Factory(OwnModule):
    keeps_case = True

    @classmethod
    def find(cls, name: str) -> Any:
        return cls.find_at(name, None)

    @classmethod
    def find_at(cls, name: str, side: int | None) -> Any:
        if not Name(name).is_factory:
            return None
        # A name can also arrive in a link or a saved file, which must never run any code.
        if name not in (Name.read(each).base for each in offering.named()):
            raise InputError(
                f"'{name}' is code, which numsense imports only if you name it yourself: with "
                "--network, or in Python with register_network."
            )
        return _made(name, side)


@lru_cache(maxsize=8)
def _made(name: str, side: int | None) -> OwnModule:
    import torch

    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        factory = pkgutil.resolve_name(name)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)  # Every process must get the same network.
            made = factory()
    except NumsenseError:
        raise
    except Exception as error:  # The user's code can fail in any way.
        raise InputError(
            f"{name} gave no network ({type(error).__name__}: {error}). It must be a function or "
            "class without arguments, in a module that is installed or in the current folder."
        ) from error
    if isinstance(made, str) and isinstance(known := REGISTERED.get(made), OwnModule):
        usual = known.architecture
        model = describe(known.module, side, usual.mean, usual.std) if side else known
    elif isinstance(made, torch.nn.Module):
        about = getattr(made, "pretrained_cfg", {})  # timm's modules know their preprocessing.
        mean, std = about.get("mean", Architecture.mean), about.get("std", Architecture.std)
        model = describe(made, side or about.get("input_size", [224])[-1], mean, std)
    else:
        raise InputError(
            f"{name} returned a {type(made).__name__}. Return an nn.Module, or the name that "
            "register_network gives it."
        )
    return replace(model, title=name)
