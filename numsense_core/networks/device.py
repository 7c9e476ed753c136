"""The one place that picks a device."""

import os

import torch

from numsense_core.errors import InputError


def best_device() -> torch.device:
    """``$NUMSENSE_DEVICE``, else CUDA, MPS or the CPU, set to compute in full float32."""
    available = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    usable = [name for name, present in available.items() if present]
    name = os.environ.get("NUMSENSE_DEVICE", "").lower() or usable[0]
    if name not in usable:
        raise InputError(f"NUMSENSE_DEVICE is '{name}'. Set it to {' or '.join(usable)}.")
    if name == "cuda":
        torch.backends.fp32_precision = "ieee"  # type: ignore[attr-defined]
    return torch.device(name)
