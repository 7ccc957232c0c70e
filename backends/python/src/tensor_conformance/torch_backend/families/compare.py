"""Comparisons, tests and `where`."""

from collections.abc import Callable

import torch
from torch import Tensor

from ..kernel import Kernel, by_autograd

_RELATIONS = {
    "equal": "eq",
    "not_equal": "ne",
    "less_than": "lt",
    "less_equal": "le",
    "greater_than": "gt",
    "greater_equal": "ge",
    "logical_and": "logical_and",
    "logical_or": "logical_or",
    "logical_xor": "logical_xor",
}


def _method(name: str) -> Kernel:
    method: Callable[[Tensor, Tensor], Tensor] = getattr(Tensor, name)
    return lambda x, y: method(x, y)


def _where(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return torch.where(condition, x, y)


KERNELS: dict[str, Kernel] = {
    **{op: _method(name) for op, name in _RELATIONS.items()},
    "logical_not": lambda x: torch.logical_not(x),
    "isnan": lambda x: torch.isnan(x),
    "isinf": lambda x: torch.isinf(x),
    "isfinite": lambda x: torch.isfinite(x),
    "where": _where,
    "where_grad": by_autograd(_where, fixed=("condition",)),
}

IN_PLACE_KERNELS: dict[str, Kernel] = {
    **{op: _method(f"{name}_") for op, name in _RELATIONS.items()},
    "logical_not": lambda x: x.logical_not_(),
    "where": lambda condition, x, y: x.copy_(_where(condition, x, y)),
}
