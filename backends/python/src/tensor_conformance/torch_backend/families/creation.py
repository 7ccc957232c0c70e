"""Ops that make a tensor from attributes, from single numbers, or after the type of another."""

import torch
from torch import Tensor

from ..kernel import Kernel, Scalar, cast_scalar


def _fill(x: Tensor, value: Scalar) -> Tensor:
    return torch.fill(x, cast_scalar(value, x.dtype))


def _full_like(x: Tensor, value: Scalar, dtype: torch.dtype | None) -> Tensor:
    return torch.full_like(x, value, dtype=dtype)


def _full_with_tensor(value: Tensor, shape: list[int], dtype: torch.dtype) -> Tensor:
    return torch.empty(shape, dtype=dtype).copy_(value.detach().reshape(()))


def _assign_value(shape: list[int], dtype: torch.dtype, values: list[Scalar]) -> Tensor:
    flat = torch.tensor([cast_scalar(value, dtype) for value in values], dtype=dtype)
    return torch.empty(shape, dtype=dtype).copy_(flat.reshape(shape))


def _arange(start: Tensor, end: Tensor, step: Tensor, dtype: torch.dtype) -> Tensor:
    return torch.arange(start.item(), end.item(), step.item(), dtype=dtype)


KERNELS: dict[str, Kernel] = {
    "assign": lambda x: torch.clone(x),
    "assign_value": _assign_value,
    "arange": _arange,
    "arange_tensor": _arange,
    "fill": _fill,
    "fill_grad": lambda out_grad, value: torch.zeros_like(out_grad),
    "full_like": _full_like,
    "full_with_tensor": _full_with_tensor,
}

IN_PLACE_KERNELS: dict[str, Kernel] = {
    "assign": lambda x: x.copy_(x),
    "fill": lambda x, value: x.fill_(cast_scalar(value, x.dtype)),
}

ABSENT = {
    "full_batch_size_like": "PyTorch has no full_batch_size_like",
    "is_empty": "PyTorch asks a tensor for its size without a kernel",
}
