"""A stand-in for a GPU. Its tensors are on torch's "meta" device, but hold real values.

Like a GPU's, they refuse to mix with the host's tensors or to become arrays.
"""

from collections import Counter
from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE = torch.device("meta")
aten = torch.ops.aten
#: They may take a tensor of the host's.
CROSSING = {aten.copy_, aten.index, aten.index_put_}


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset()}
        tensor = cls._make_wrapper_subclass(
            cls, held.shape, dtype=held.dtype, device=DEVICE, **layout
        )
        tensor.held = held
        return tensor

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        raise RuntimeError(f"{func} reached the device from another thread.")


class Gpu(TorchDispatchMode):
    """``calls`` counts what ran on it, and ``bytes_home`` what was copied to the host."""

    def __init__(self):
        super().__init__()
        self.calls, self.bytes_home, self.failure = Counter(), 0, None

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        here = {id(each.held): each for each in tensors if isinstance(each, OnDevice)}
        stays = kwargs.get("device") == DEVICE or (bool(here) and not kwargs.get("device"))
        if not (here or stays):
            return func(*args, **kwargs)
        name = func.overloadpacket
        self.calls[name.__name__] += 1
        if self.failure and self.failure[0] == name.__name__:
            raise self.failure[1]
        hosted = [each for each in tensors if not isinstance(each, OnDevice) and each.ndim]
        if here and hosted and name not in CROSSING:
            raise RuntimeError(f"{func} expected all tensors to be on the same device.")
        args, kwargs = tree_map_only(OnDevice, lambda each: each.held, (args, kwargs))
        result = func(*args, **kwargs | ({"device": "cpu"} if "device" in kwargs else {}))
        if not stays:
            self.bytes_home += result.nbytes
            return result
        return tree_map_only(torch.Tensor, lambda each: here.get(id(each), OnDevice(each)), result)


class _Shortcuts(TorchFunctionMode):
    """Where torch takes it that a meta tensor has no values."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        if func in (torch.Tensor.item, torch.Tensor.tolist) and isinstance(args[0], OnDevice):
            return func(args[0].held)
        if func is torch.Tensor.__setitem__ and isinstance(args[2], int | float):
            args = (*args[:2], torch.tensor(args[2], dtype=args[0].dtype).to(args[0].device))
        return func(*args, **kwargs or {})


@contextmanager
def stand_in_gpu():
    with _Shortcuts(), Gpu() as gpu:
        yield gpu
