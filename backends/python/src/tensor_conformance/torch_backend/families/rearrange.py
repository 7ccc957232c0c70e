"""Ops that repeat, reorder or frame a tensor's elements."""

import functools
from collections.abc import Sequence

import torch
from torch import Tensor

from ..kernel import Kernel, Scalar, by_autograd, cast_scalar


def _squeeze(x: Tensor, axis: list[int]) -> Tensor:
    """PyTorch refuses an axis that is named twice."""
    rank = max(x.ndim, 1)
    return x.squeeze(list({a + rank if -rank <= a < 0 else a for a in axis}) or [*range(x.ndim)])


def _expand(x: Tensor, shape: Sequence[int]) -> Tensor:
    """The catalogue's result is no view."""
    return torch.expand_copy(x, shape)


def _expand_as(x: Tensor, y: Tensor | None, target_shape: list[int]) -> Tensor:
    return _expand(x, target_shape if y is None else y.shape)


def _expand_as_grad(x: Tensor, out_grad: Tensor, target_shape: list[int]) -> Tensor:
    del target_shape
    return out_grad.sum_to_size(x.shape).clone()


def _meshgrid(inputs: list[Tensor]) -> Sequence[Tensor]:
    return [grid.clone() for grid in torch.meshgrid(inputs, indexing="ij")]


def _pad(x: Tensor, paddings: list[int], pad_value: Scalar) -> Tensor:
    """PyTorch lists the last axis first."""
    pairs = [paddings[i : i + 2] for i in range(0, len(paddings), 2)]
    backwards = [width for pair in reversed(pairs) for width in pair]
    return torch.constant_pad_nd(x, backwards, cast_scalar(pad_value, x.dtype))


def _tril_triu(x: Tensor, diagonal: int, lower: bool) -> Tensor:
    return x.tril(diagonal) if lower else x.triu(diagonal)


_DIFFERENTIATED: dict[str, Kernel] = {
    "squeeze": _squeeze,
    "unsqueeze": lambda x, axis: functools.reduce(torch.unsqueeze, axis, x.view_as(x)),
    "flatten": lambda x, start_axis, stop_axis: torch.flatten(x.view_as(x), start_axis, stop_axis),
    "expand": _expand,
    "tile": lambda x, repeat_times: torch.tile(x, repeat_times),
    "meshgrid": _meshgrid,
    "roll": lambda x, shifts, axis: torch.roll(x, shifts, axis),
    "pad": _pad,
}

KERNELS: dict[str, Kernel] = {
    **_DIFFERENTIATED,
    **{f"{op}_grad": by_autograd(kernel) for op, kernel in _DIFFERENTIATED.items()},
    "expand_as": _expand_as,
    "expand_as_grad": _expand_as_grad,
    "flip": lambda x, axis: torch.flip(x, axis),
    "tril": lambda x, diagonal: x.tril(diagonal),
    "triu": lambda x, diagonal: x.triu(diagonal),
    "tril_triu": _tril_triu,
    # These lack the input that autograd would start from, so they call what it calls.
    "tril_grad": lambda out_grad, diagonal: out_grad.tril(diagonal),
    "triu_grad": lambda out_grad, diagonal: out_grad.triu(diagonal),
    "tril_triu_grad": lambda out_grad, **attrs: _tril_triu(out_grad, **attrs),
}

IN_PLACE_KERNELS: dict[str, Kernel] = {
    "tril": lambda x, diagonal: x.tril_(diagonal),
    "triu": lambda x, diagonal: x.triu_(diagonal),
}
