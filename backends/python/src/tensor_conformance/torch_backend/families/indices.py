"""Gathers and scatters. Most of PyTorch's take no negative index, so those are wrapped first."""

from collections.abc import Callable

import torch
from torch import Tensor

from ..errors import with_class
from ..kernel import Kernel, by_autograd

_OUT_OF_RANGE = (
    "out of range",
    "out of bounds",
    "out of DATA bounds",
    "axis dim should be positive",
)


def _from_the_front(index: Tensor, length: int) -> Tensor:
    index = index.long() if index.dtype == torch.int32 else index
    return torch.where(index < 0, index + length, index)


def _as_list(index: Tensor, length: int) -> Tensor:
    return _from_the_front(index.squeeze(1) if index.ndim == 2 else index, length)


def _index_select(x: Tensor, index: Tensor, axis: int) -> Tensor:
    return torch.index_select(x, axis, _as_list(index, x.size(axis)))


def _gather(x: Tensor, index: Tensor, axis: int) -> Tensor:
    slices = _index_select(x, index, axis)
    return slices if index.ndim else slices.squeeze(axis)


def _coordinates(x: Tensor, index: Tensor) -> tuple[Tensor, tuple[Tensor, ...]]:
    """With a first axis of length 1, so that even no coordinates select something."""
    first = torch.zeros(index.shape[:-1], dtype=torch.int64)
    return x.unsqueeze(0), (first, *index.unbind(-1))


def _gather_nd(x: Tensor, index: Tensor) -> Tensor:
    slices: Tensor = torch.ops.aten.index(*_coordinates(x, index))
    return slices


def _scatter_nd_add(x: Tensor, index: Tensor, updates: Tensor) -> Tensor:
    return torch.index_put(*_coordinates(x, index), updates, accumulate=True).squeeze(0)


def _take_along_axis(arr: Tensor, indices: Tensor, axis: int) -> Tensor:
    return torch.gather(arr, axis, _from_the_front(indices, arr.size(axis)))


def _scatter_in_place(x: Tensor, index: Tensor, updates: Tensor, overwrite: bool) -> Tensor:
    rows = _as_list(index, x.size(0))
    used = updates[: len(rows)] if rows.ndim else updates.unsqueeze(0)
    if overwrite:
        return x.index_copy_(0, rows, used)
    return x.index_fill_(0, rows, 0).index_add_(0, rows, used)


def _scatter(x: Tensor, index: Tensor, updates: Tensor, overwrite: bool) -> Tensor:
    return _scatter_in_place(x.clone(), index, updates, overwrite)


def _without_x(forward: Callable[..., Tensor]) -> Kernel:
    """The gradient op of a scatter is not given x, whose values do not matter to it."""
    gradient = by_autograd(forward, fixed=("index",))
    return lambda out_grad, **rest: gradient(
        x=torch.zeros_like(out_grad), out_grad=out_grad, **rest
    )


_DIFFERENTIABLE: dict[str, Kernel] = {
    "gather": with_class(_gather, "OutOfRange", (*_OUT_OF_RANGE, "tensor has no dimensions")),
    "index_select": with_class(
        _index_select, "OutOfRange", ("Dimension out of range", "tensor has no dimensions")
    ),
    "index_sample": lambda x, index: torch.gather(x, 1, index),
    "gather_nd": _gather_nd,
    "take_along_axis": with_class(_take_along_axis, "OutOfRange", ("out of bounds",)),
    "masked_select": with_class(
        lambda x, mask: torch.masked_select(x, mask), "PreconditionNotMet", ("must match the size",)
    ),
    "index_put": with_class(
        lambda x, indices, value, accumulate: torch.index_put(x, indices, value, accumulate),
        "OutOfRange",
        _OUT_OF_RANGE,
    ),
}

KERNELS: dict[str, Kernel] = {
    **_DIFFERENTIABLE,
    **{
        f"{op}_grad": by_autograd(kernel, fixed=("index", "indices", "mask"))
        for op, kernel in _DIFFERENTIABLE.items()
    },
    "one_hot": lambda x, num_classes: torch.nn.functional.one_hot(x.long(), num_classes).float(),
    "scatter": with_class(_scatter, "OutOfRange", _OUT_OF_RANGE),
    "scatter_grad": _without_x(_scatter),
    "scatter_nd_add": with_class(_scatter_nd_add, "OutOfRange", _OUT_OF_RANGE),
    "scatter_nd_add_grad": _without_x(_scatter_nd_add),
}

IN_PLACE_KERNELS: dict[str, Kernel] = {
    "scatter": with_class(_scatter_in_place, "OutOfRange", _OUT_OF_RANGE),
    "index_put": with_class(
        lambda x, indices, value, accumulate: x.index_put_(indices, value, accumulate),
        "OutOfRange",
        _OUT_OF_RANGE,
    ),
}
