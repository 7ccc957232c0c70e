"""Functions of two numbers, and the sum of a list."""

import torch

from ..kernel import Kernel, by_autograd

_DIFFERENTIABLE: dict[str, Kernel] = {
    "maximum": lambda x, y: torch.maximum(x, y),
    "minimum": lambda x, y: torch.minimum(x, y),
    "remainder": lambda x, y: torch.remainder(x, y),
    "elementwise_pow": lambda x, y: torch.pow(x, y),
    "add_n": lambda inputs: torch.stack(inputs).sum(0, dtype=inputs[0].dtype),
}

KERNELS: dict[str, Kernel] = {
    **_DIFFERENTIABLE,
    **{f"{op}_grad": by_autograd(kernel) for op, kernel in _DIFFERENTIABLE.items()},
    "floor_divide": lambda x, y: torch.floor_divide(x.detach(), y.detach()),
    "bitwise_and": lambda x, y: torch.bitwise_and(x, y),
    "bitwise_or": lambda x, y: torch.bitwise_or(x, y),
    "bitwise_xor": lambda x, y: torch.bitwise_xor(x, y),
    "bitwise_not": lambda x: torch.bitwise_not(x),
}

IN_PLACE_KERNELS: dict[str, Kernel] = {
    "remainder": lambda x, y: x.remainder_(y),
    "floor_divide": lambda x, y: x.floor_divide_(y.detach()),
    "bitwise_and": lambda x, y: x.bitwise_and_(y),
    "bitwise_or": lambda x, y: x.bitwise_or_(y),
    "bitwise_xor": lambda x, y: x.bitwise_xor_(y),
    "bitwise_not": lambda x: x.bitwise_not_(),
}
