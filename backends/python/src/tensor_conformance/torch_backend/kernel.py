"""What the families' kernels are written with."""

from collections.abc import Callable, Collection, Sequence
from typing import TypeAlias

import torch
from torch import Tensor

Scalar: TypeAlias = bool | int | float | complex
Kernel: TypeAlias = Callable[..., Tensor | Sequence[Tensor]]

_SCALAR_DTYPES = {
    bool: torch.bool,
    int: torch.int64,
    float: torch.float64,
    complex: torch.complex128,
}


def cast_scalar(value: Scalar, dtype: torch.dtype) -> Scalar:
    """PyTorch refuses a scalar that its dtype cannot hold, where the catalogue casts it."""
    exact = torch.tensor(value, dtype=_SCALAR_DTYPES[type(value)], device="cpu")
    cast: Scalar = exact.to(dtype).item()
    return cast


def opaque() -> Tensor:
    """For an opaque output: autograd keeps what it needs of the forward pass."""
    return torch.empty(0, dtype=torch.uint8)


def by_autograd(
    forward: Kernel, fixed: Collection[str] = (), saved: Collection[str] = ("out",)
) -> Kernel:
    """The gradient op of `forward`, from the gradient of its first output.

    `fixed` names the inputs that have no gradient, and `saved` the outputs that the gradient op is
    given. Those are ignored, since `forward` runs again.
    """

    def gradient(**arguments: object) -> Sequence[Tensor]:
        seed = arguments.pop(next(name for name in arguments if name.endswith("_grad")))
        assert isinstance(seed, Tensor | list)
        leaves: list[Tensor] = []

        def track(value: object) -> object:
            if isinstance(value, list):
                return [track(item) for item in value]
            if isinstance(value, Tensor):
                leaves.append(value.detach().requires_grad_())
                return leaves[-1]
            return value

        given = {name: value for name, value in arguments.items() if name not in saved}
        result = forward(**{n: v if n in fixed else track(v) for n, v in given.items()})
        roots = result if isinstance(result, Tensor) or isinstance(seed, list) else result[0]
        return list(torch.autograd.grad(roots, leaves, seed))

    return gradient
