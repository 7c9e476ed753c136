"""The one place that picks a device, and that gives up on it. It imports torch only when asked."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from numsense_core.errors import InputError, Notice

if TYPE_CHECKING:
    import torch

T = TypeVar("T")

#: The dashboard's server clears this: its pages run in threads, which some GPUs do not survive.
may_use_gpu = True
_has_given_way = ContextVar("has_given_way", default=False)


def best_device() -> "torch.device":
    """``$NUMSENSE_DEVICE``, else CUDA, MPS or the CPU. A GPU must first pass a short trial."""
    import torch

    present = _present()
    name = os.environ.get("NUMSENSE_DEVICE", "").lower() or present[0]
    if name not in present:
        raise InputError(f"NUMSENSE_DEVICE is '{name}'. Set it to {' or '.join(present)}.")
    usable = name != "cpu" and may_use_gpu and not _has_given_way.get() and _passes_trial(name)
    return torch.device(name if usable else "cpu")


def on_best_device(work: Callable[[], T]) -> T:
    """Do the work in full precision. If a GPU runs out of memory, do it again on the CPU."""
    if (device := best_device()).type == "cpu":
        return work()
    try:
        with full_precision(device):
            return work()
    except RuntimeError as error:
        if "out of memory" not in str(error).lower():  # Only CUDA has a class for this.
            raise
    finally:
        _release_memory(device)
    _give_way(device.type, "ran out of memory")
    token = _has_given_way.set(True)
    try:
        return work()
    finally:
        _has_given_way.reset(token)


def has_room(device: "torch.device", size: int) -> bool:
    """Whether a GPU could hold this many bytes, and as many again to work with."""
    import torch

    return device.type == "cuda" and 2 * size < torch.cuda.mem_get_info(device)[0]


@contextmanager
def full_precision(device: "torch.device", *, cudnn: bool = True) -> Iterator[None]:
    """CUDA's switches are global, so they are set only for the time being."""
    from torch import backends

    with ExitStack() as restoring:

        def switch(owner: Any, name: str, value: object) -> None:
            restoring.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)

        if device.type == "cuda":
            switch(backends.cuda.matmul, "fp32_precision", "ieee")
            switch(backends.cudnn.conv, "fp32_precision", "ieee")  # type: ignore[attr-defined]
            switch(backends.cudnn, "enabled", cudnn and backends.cudnn.enabled)
        yield


def _present() -> list[str]:
    import torch

    found = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return [*filter(found.get, found), "cpu"]


@cache
def _passes_trial(name: str) -> bool:
    """A driver can list a card for which this build of torch has no code."""
    import torch
    from torch.nn import functional

    def compute(device: str) -> torch.Tensor:
        values = torch.linspace(0, 1, 3 * 8 * 8).view(1, 3, 8, 8).to(device)
        rows = functional.conv2d(values, values[..., :3, :3], padding=1)[0, 0]
        bags = torch.arange(8).view(2, 4).to(device)
        return functional.embedding_bag(bags, rows @ rows, mode="sum").cpu()

    try:
        with full_precision(torch.device(name)):
            torch.testing.assert_close(compute(name), compute("cpu"), rtol=1e-5, atol=0)
    except (RuntimeError, AssertionError) as error:
        _give_way(name, f"failed a short trial ({str(error).strip().splitlines()[0]})")
        return False
    return True


def _release_memory(device: "torch.device") -> None:
    import torch

    if device.type in ("cuda", "mps"):
        torch.get_device_module(device).empty_cache()


def _give_way(name: str, cause: str) -> None:
    warnings.warn(f"The GPU ({name}) {cause}, so the CPU takes over.", Notice, stacklevel=2)
