"""A call of the catalogue as a call of PyTorch, the same in every mode."""

from collections.abc import Callable, Sequence

import torch

from ..backend import Unsupported
from ..calls import Attr, Call, Input
from ..catalogue import AttrSpec, catalogue
from ..tables import gathered
from ..tensors import Tensor
from . import errors, families
from .kernel import Kernel
from .transfer import torch_dtype

Lookup = Callable[[Tensor], torch.Tensor]

KERNELS: dict[str, Kernel] = gathered(families.__name__, "KERNELS")
IN_PLACE_KERNELS: dict[str, Kernel] = gathered(families.__name__, "IN_PLACE_KERNELS")
ABSENT: dict[str, str] = gathered(families.__name__, "ABSENT")


def _kernel(call: Call) -> Kernel:
    if call.op in ABSENT:
        raise Unsupported(ABSENT[call.op])
    table = IN_PLACE_KERNELS if call.inplace else KERNELS
    if call.op not in table:
        form = f"{call.op} in place" if call.inplace else call.op
        raise LookupError(f"the PyTorch adapter has no entry for {form}")
    return table[call.op]


def _input(value: Input, lookup: Lookup) -> object:
    if isinstance(value, list):
        return [lookup(tensor) for tensor in value]
    return value and lookup(value)


def _attribute(spec: AttrSpec, value: Attr, lookup: Lookup) -> object:
    """PyTorch takes attributes as Python values, so one in a tensor is read first."""
    if isinstance(value, Tensor):
        return lookup(value).tolist() if spec.type == "int[]" else lookup(value).item()
    if isinstance(value, list):
        return [lookup(entry).item() if isinstance(entry, Tensor) else entry for entry in value]
    return torch_dtype(value) if spec.type == "dtype" and isinstance(value, str) else value


def arguments_of(call: Call, lookup: Lookup) -> dict[str, object]:
    arguments = {name: _input(value, lookup) for name, value in call.inputs.items()}
    for spec in catalogue()[call.op].attrs:
        arguments[spec.name] = _attribute(spec, call.attrs[spec.name], lookup)
    return arguments


def apply(call: Call, lookup: Lookup) -> Sequence[torch.Tensor]:
    kernel = _kernel(call)
    arguments = arguments_of(call, lookup)
    with errors.translated():
        results = kernel(**arguments)
    return [results] if isinstance(results, torch.Tensor) else results
