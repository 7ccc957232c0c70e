"""The reductions that are no plain sums."""

from collections.abc import Callable

import torch
from torch import Tensor

from ...backend import Unsupported
from ..kernel import Kernel, by_autograd


def _every_axis(x: Tensor) -> list[int]:
    return list(range(x.ndim))


def _over_axes(function: Callable[..., Tensor]) -> Kernel:
    """PyTorch's `all` and `any` take the empty list for no axis."""

    def kernel(x: Tensor, axis: list[int], keepdim: bool, reduce_all: bool = False) -> Tensor:
        return function(x, _every_axis(x) if reduce_all or not axis else axis, keepdim)

    return kernel


def _prod(x: Tensor, axis: list[int], keepdim: bool) -> Tensor:
    """PyTorch takes one axis, so the others are merged into it. It widens integers unless told."""
    if len(axis) < 2:
        return torch.prod(x, axis[0] if axis else 0, keepdim, dtype=x.dtype)
    shape = torch.empty(x.shape, device="meta").sum(axis, keepdim).shape
    merged = x.movedim(axis, list(range(len(axis)))).flatten(0, len(axis) - 1)
    return torch.prod(merged, 0, dtype=x.dtype).reshape(shape)


def _position(function: Callable[..., Tensor]) -> Kernel:
    def kernel(
        x: Tensor, axis: int, keepdims: bool, flatten: bool, dtype: torch.dtype | None
    ) -> Tensor:
        if dtype not in (None, torch.int32, torch.int64):
            raise Unsupported("PyTorch's positions have no dtype to refuse")
        return function(x, None if flatten else axis, keepdims).to(dtype or torch.int64)

    return kernel


def _p_norm(
    x: Tensor, porder: float, axis: int, epsilon: float, keepdim: bool, asvector: bool
) -> Tensor:
    del epsilon  # PyTorch masks a norm of 0 instead.
    norm: Tensor = torch.linalg.vector_norm(x, porder, None if asvector else axis, keepdim)
    return norm


_DIFFERENTIABLE: dict[str, Kernel] = {
    "max": _over_axes(torch.amax),
    "min": _over_axes(torch.amin),
    "amax": _over_axes(torch.amax),
    "amin": _over_axes(torch.amin),
    "prod": _over_axes(_prod),
    "mean_all": lambda x: torch.mean(x),
    "squared_l2_norm": lambda x: torch.square(x).sum().reshape(1),
    "p_norm": _p_norm,
    "logsumexp": _over_axes(torch.logsumexp),
}

KERNELS: dict[str, Kernel] = {
    **_DIFFERENTIABLE,
    **{f"{op}_grad": by_autograd(kernel) for op, kernel in _DIFFERENTIABLE.items()},
    "all": _over_axes(torch.all),
    "any": _over_axes(torch.any),
    "argmax": _position(torch.argmax),
    "argmin": _position(torch.argmin),
}
