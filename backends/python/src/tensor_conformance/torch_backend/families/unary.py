"""Functions of one number."""

import torch
from torch import Tensor

from ..kernel import Kernel, Scalar, by_autograd, cast_scalar

# PyTorch has these under the catalogue's names, and their gradient ops are given x.
_FROM_X = ("abs", "square", "log", "log2", "log1p", "sin", "cos", "tan", "atan", "erf")
_OTHERS = ("sign", "floor", "ceil", "reciprocal", "sqrt", "rsqrt", "expm1")


def _method(name: str) -> Kernel:
    return lambda x: getattr(x, name)()


def _for(x: Tensor, value: Scalar) -> Scalar:
    """PyTorch promotes an integer x to a float attribute, where the catalogue casts that."""
    return value if x.is_floating_point() else cast_scalar(value, x.dtype)


def _places(x: Tensor, decimals: int) -> dict[str, int]:
    """PyTorch takes no `decimals` for an integer, whatever their number."""
    return {"decimals": decimals} if x.is_floating_point() and decimals else {}


def _pow(x: Tensor, y: Scalar) -> Tensor:
    return x.pow(_for(x, y))


def _clip(x: Tensor, min: Scalar, max: Scalar) -> Tensor:
    return x.clamp(_for(x, min), _for(x, max))


KERNELS: dict[str, Kernel] = {
    **{name: _method(name) for name in _FROM_X + _OTHERS},
    **{f"{name}_grad": by_autograd(_method(name)) for name in _FROM_X},
    "round": lambda x, decimals: x.round(**_places(x, decimals)),
    "pow": _pow,
    "pow_grad": by_autograd(_pow),
    "clip": _clip,
    "clip_grad": by_autograd(_clip),
    "increment": lambda x, value: x.add(_for(x, value)),
    # These lack the input that autograd would start from, so they call what it calls.
    "sign_grad": lambda out_grad: torch.zeros_like(out_grad),
    "floor_grad": lambda out_grad: torch.zeros_like(out_grad),
    "ceil_grad": lambda out_grad: torch.zeros_like(out_grad),
    "round_grad": lambda out_grad, decimals: torch.zeros_like(out_grad),
    "reciprocal_grad": lambda out, out_grad: -out_grad * (out * out).conj(),
    "sqrt_grad": lambda out, out_grad: out_grad / (2 * out),
    "rsqrt_grad": lambda out, out_grad: -0.5 * out_grad * out.pow(3),
    "expm1_grad": lambda out, out_grad: out_grad * (out + 1),
}

IN_PLACE_KERNELS: dict[str, Kernel] = {
    **{name: _method(f"{name}_") for name in _FROM_X + _OTHERS},
    "round": lambda x, decimals: x.round_(**_places(x, decimals)),
    "pow": lambda x, y: x.pow_(_for(x, y)),
    "clip": lambda x, min, max: x.clamp_(_for(x, min), _for(x, max)),
    "increment": lambda x, value: x.add_(_for(x, value)),
}
