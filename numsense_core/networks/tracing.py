"""The architecture of any module: which of its outputs are the default layers, and their names."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import nn

from numsense_core.errors import InputError
from numsense_core.networks.architecture import ALL, MODULE, Architecture
from numsense_core.networks.layer import ACTIVATION, SIGMOID, Layer
from numsense_core.networks.network import LUMA, normalise
from numsense_core.networks.outputs import outputs_of


def trace(
    module: nn.Module, side: int, mean: Sequence[float], std: Sequence[float]
) -> Architecture:
    """The module is left on the CPU, in float32 and in evaluation mode."""
    if any(isinstance(part, torch.jit.ScriptModule) for part in module.modules()):
        raise InputError(
            "The layers of a TorchScript module cannot be read. Build it from its Python class, "
            "and give that the scripted module's state_dict()."
        )
    module.cpu().float().eval().requires_grad_(False)
    plain, (outputs, multiplications) = _first_run(module, side, mean, std)
    short = _short_names(module, outputs)
    defaults = {layer.name for layer in short.values()}
    last = outputs.index(list(short)[-1])
    dense = (o for o in outputs[last + 1 :] if o.is_activation and o.layout == "vector")
    short |= {each: replace(each, name=f"hidden{n}") for n, each in enumerate(dense, 1)}

    readable = {}
    taken = {ALL, *(layer.name for layer in short.values())}
    for output in outputs:
        if output in short:
            readable[short[output].name] = short[output]
        if not output.is_activation:
            name = output.module.lower() + f"_{output.call}" * bool(output.call)
            while name in taken or name in readable:
                name = MODULE + name
            readable[name] = replace(output, name=name)
    layers = tuple(layer for name, layer in readable.items() if name in defaults)
    return replace(
        plain, layers=layers, readable=tuple(readable.values()), multiplications=multiplications
    )


def _first_run(
    module: nn.Module, side: int, mean: Sequence[float], std: Sequence[float]
) -> tuple[Architecture, tuple[list[Layer], int]]:
    """With an RGB image or, if the module does not take one, a grey one."""
    if len(mean) != len(std) or len(mean) not in (1, 3):
        raise InputError("Give `mean` and `std` three numbers each, or for a grey input one each.")
    inputs = [Architecture(side, (), tuple(mean), tuple(std))]
    if len(mean) == 3:
        grey = ((sum(a * b for a, b in zip(LUMA, each, strict=True)),) for each in (mean, std))
        inputs.append(Architecture(side, (), *grey))  # type: ignore[arg-type]
    errors = []
    for each in inputs:
        try:
            return each, outputs_of(module, normalise(torch.zeros(1, side, side, 3), each))
        except (RuntimeError, AssertionError, TypeError, ValueError) as error:
            errors.append(error)
    raise InputError(
        f"The network does not take a {side} × {side} image, in RGB or in grey ({errors[0]}). Add "
        "its input size to its name, as in NAME-128px, or give register_network its `side`."
    ) from errors[0]


def _short_names(module: nn.Module, outputs: list[Layer]) -> dict[Layer, Layer]:
    """A transformer's default layers are its blocks' outputs. Other networks' are their
    activations, without a dense head after convolutions; or failing those, their weighted sums."""
    parts = dict(module.named_modules())

    def of(*paths: str) -> list[Layer]:
        return [each for each in outputs if each.module in paths]

    def maps(layers: list[Layer]) -> list[Layer]:
        return [each for each in layers if each.layout == "map" and min(each.shape[:2]) > 1]

    blocks = of(*(path for path, part in parts.items() if path and _is_block(part)))
    sums = of(*(p for p, part in parts.items() if p and isinstance(part, nn.Conv2d | nn.Linear)))
    choices = [
        ("block", blocks),
        ("conv", maps(of(ACTIVATION))),
        ("conv", maps(of(SIGMOID))),
        ("layer", of(ACTIVATION)),
        ("conv", maps(sums)),
        ("layer", of(SIGMOID)),
        ("layer", sums),
    ]
    for prefix, layers in choices:
        if layers:
            return {each: replace(each, name=f"{prefix}{n}") for n, each in enumerate(layers, 1)}
    raise InputError("The module has no layer to read. Wrap a lone layer in nn.Sequential.")


def _is_block(part: nn.Module) -> bool:
    kinds = " ".join(type(child).__name__ for child in part.children())
    return "Attention" in kinds and ("Norm" in kinds or "Mlp" in kinds)
