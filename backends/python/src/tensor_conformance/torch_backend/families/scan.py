"""Sorts and running sums."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..kernel import Kernel, by_autograd


def _cumsum(x: Tensor, axis: int, flatten: bool, exclusive: bool, reverse: bool) -> Tensor:
    """PyTorch has only the plain sum, and widens integers unless told."""
    x = x.flatten() if flatten else x
    x = x.flip(axis) if reverse else x
    if exclusive and x.numel():
        first = torch.zeros(1, dtype=torch.int64, device=x.device)
        x = (x.roll(1, axis) if x.ndim else x).index_fill(axis, first, 0)
    out = torch.cumsum(x, axis, dtype=x.dtype)
    return out.flip(axis) if reverse else out


def _cumsum_in_place(x: Tensor, axis: int, flatten: bool, exclusive: bool, reverse: bool) -> Tensor:
    if flatten or exclusive or reverse:
        return x.copy_(_cumsum(x, axis, flatten, exclusive, reverse))
    return x.cumsum_(axis, dtype=x.dtype)


def _argsort(x: Tensor, axis: int, descending: bool, stable: bool) -> Sequence[Tensor]:
    return list(torch.sort(x, dim=axis, descending=descending, stable=stable))


def _unsort(x: Tensor, indices: Tensor, out_grad: Tensor, axis: int, **order: object) -> Tensor:
    """What autograd calls. Running the sort again might break its ties in another way."""
    del order
    gradient: Tensor = torch.ops.aten.value_selecting_reduction_backward(
        out_grad, axis, indices, x.shape, True
    )
    return gradient


KERNELS: dict[str, Kernel] = {
    "cumsum": _cumsum,
    "cumsum_grad": by_autograd(_cumsum),
    "argsort": _argsort,
    "argsort_grad": _unsort,
    "topk": lambda x, k, axis, largest, sorted: torch.topk(x, k, axis, largest, sorted),
    "topk_grad": _unsort,
}

IN_PLACE_KERNELS: dict[str, Kernel] = {"cumsum": _cumsum_in_place}
