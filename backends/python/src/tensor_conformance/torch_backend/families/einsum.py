"""Products that are summed over named axes."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..kernel import Kernel, by_autograd, opaque


def _einsum(x: list[Tensor], equation: str) -> Sequence[Tensor]:
    return [torch.einsum(equation, x), *(opaque() for _ in 2 * x)]


def _bmm(x: Tensor, y: Tensor) -> Tensor:
    return torch.bmm(x, y)


KERNELS: dict[str, Kernel] = {
    "bmm": _bmm,
    "bmm_grad": by_autograd(_bmm),
    "einsum": _einsum,
    "einsum_grad": by_autograd(_einsum, saved=["inner_cache"]),
}
