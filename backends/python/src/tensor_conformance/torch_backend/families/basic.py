"""Joining, splitting, arithmetic, sums, products and embeddings."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..kernel import Kernel, Scalar, cast_scalar


def _full(shape: list[int], value: Scalar, dtype: torch.dtype) -> Tensor:
    return torch.full(shape, cast_scalar(value, dtype), dtype=dtype)


def _scale(
    x: Tensor, scale: Scalar, bias: Scalar, bias_after_scale: bool, inplace: bool = False
) -> Tensor:
    if not (x.is_floating_point() or x.is_complex()):
        scale, bias = cast_scalar(scale, x.dtype), cast_scalar(bias, x.dtype)
    if bias_after_scale:
        return (x.mul_ if inplace else x.mul)(scale).add_(bias)
    return (x.add_ if inplace else x.add)(bias).mul_(scale)


def _softmax_in_place(x: Tensor, axis: int) -> Tensor:
    """Autograd takes no `out`."""
    return x.copy_(torch.softmax(x, axis)) if x.requires_grad else torch.softmax(x, axis, out=x)


def _sum(x: Tensor, axis: list[int], dtype: torch.dtype | None, keepdim: bool) -> Tensor:
    """PyTorch widens every integer to int64, and the catalogue only bool and int32."""
    if dtype is None and x.dtype in (torch.uint8, torch.int8, torch.int16):
        dtype = x.dtype
    if dtype and not (dtype.is_floating_point or dtype.is_complex):
        x = x.detach()  # Such a sum has no gradient (rule G1), which autograd takes for an error.
    return torch.sum(x, axis, keepdim, dtype=dtype)


def _matmul(x: Tensor, y: Tensor, transpose_x: bool, transpose_y: bool) -> Tensor:
    return torch.matmul(
        x.mT if transpose_x and x.ndim > 1 else x,
        y.mT if transpose_y and y.ndim > 1 else y,
    )


def _reshape(x: Tensor, shape: list[int]) -> Tensor:
    """A 0 copies a dimension, unless x is empty. A -1 is then solved with each 0 taken as 1."""
    if x.numel():
        shape = [length or x.size(d) for d, length in enumerate(shape)]
    elif 0 in shape and -1 in shape:
        filled = torch.empty([length or 1 for length in x.shape], device="meta")
        solved = filled.reshape([length or 1 for length in shape])
        shape = [length and solved.size(d) for d, length in enumerate(shape)]
    return x.reshape(shape)


def _split(x: Tensor, sections: list[int], axis: int) -> Sequence[Tensor]:
    """A -1 stands for the rest, and every section of an empty axis is empty."""
    if x.size(axis) == 0:
        sections = [min(section, 0) for section in sections]
    rest = x.size(axis) - sum(section for section in sections if section != -1)
    sizes = [rest if section == -1 else section for section in sections]
    return list(x.split_with_sizes(sizes, axis))


def _split_with_num(x: Tensor, num: int, axis: int) -> Sequence[Tensor]:
    """`chunk` cuts unequal pieces too, so PyTorch is first asked to factor the axis."""
    x.unflatten(axis, (num, -1))
    return list(x.chunk(num, axis))


def _unstack(x: Tensor, axis: int, num: int) -> Sequence[Tensor]:
    del num  # PyTorch takes the count from the shape.
    return list(torch.unbind_copy(x, axis))


KERNELS: dict[str, Kernel] = {
    "split": _split,
    "split_with_num": _split_with_num,
    "unstack": _unstack,
    "unbind": lambda input, axis: torch.unbind(input, axis),
    "concat": lambda x, axis: torch.cat(x, axis),
    "stack": lambda x, axis: torch.stack(x, axis),
    "atleast_1d": lambda x: torch.atleast_1d(x),
    "atleast_2d": lambda x: torch.atleast_2d(x),
    "atleast_3d": lambda x: torch.atleast_3d(x),
    "hstack": lambda x: torch.hstack(x),
    "vstack": lambda x: torch.vstack(x),
    "row_stack": lambda x: torch.row_stack(x),
    "dstack": lambda x: torch.dstack(x),
    "column_stack": lambda x: torch.column_stack(x),
    "reshape": _reshape,
    "transpose": lambda x, perm: torch.permute(x, perm),
    "full": _full,
    "nonzero": lambda condition: torch.nonzero(condition),
    "cast": lambda x, dtype: x.to(dtype, copy=True),
    "scale": _scale,
    "add": lambda x, y: torch.add(x, y),
    "subtract": lambda x, y: torch.sub(x, y),
    "multiply": lambda x, y: torch.mul(x, y),
    "divide": lambda x, y: torch.div(x, y),
    "exp": lambda x: torch.exp(x),
    "tanh": lambda x: torch.tanh(x),
    "sigmoid": lambda x: torch.sigmoid(x),
    "relu": lambda x: torch.relu(x),
    "softmax": lambda x, axis: torch.softmax(x, axis),
    "sum": _sum,
    "mean": lambda x, axis, keepdim: torch.mean(x, axis, keepdim),
    "matmul": _matmul,
    "embedding": lambda x, weight, padding_idx, sparse: torch.embedding(
        weight, x, padding_idx, sparse=sparse
    ),
}

ABSENT = {
    op: f"PyTorch has no {op}"
    for op in ("cvm", "cvm_grad", "fused_seqpool_cvm", "fused_seqpool_cvm_grad")
}

IN_PLACE_KERNELS: dict[str, Kernel] = {
    "scale": lambda x, **attrs: _scale(x, **attrs, inplace=True),
    "add": lambda x, y: x.add_(y),
    "subtract": lambda x, y: x.sub_(y),
    "multiply": lambda x, y: x.mul_(y),
    "divide": lambda x, y: x.div_(y),
    "exp": lambda x: x.exp_(),
    "tanh": lambda x: x.tanh_(),
    "sigmoid": lambda x: x.sigmoid_(),
    "relu": lambda x: x.relu_(),
    "softmax": _softmax_in_place,
}
