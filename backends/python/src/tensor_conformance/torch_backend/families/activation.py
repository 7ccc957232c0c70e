"""Activations beyond the basic ones."""

import torch
from torch import Tensor
from torch.nn import functional

from ...backend import Unsupported
from ..kernel import Kernel, by_autograd

_aten = torch.ops.aten


def _hardsigmoid(x: Tensor, slope: float, offset: float) -> Tensor:
    if (slope, offset) != (1 / 6, 0.5):
        raise Unsupported("PyTorch's hardsigmoid has only the slope 1/6 and the offset 1/2")
    return functional.hardsigmoid(x)


def _swiglu(x: Tensor, y: Tensor | None) -> Tensor:
    """As models write it. The unflattening has PyTorch check that there are two halves."""
    if y is None:
        x, y = x.unflatten(-1, (2, x.size(-1) // 2)).unbind(-2)
    return functional.silu(x) * y


def _log_softmax_grad(out: Tensor, out_grad: Tensor, axis: int) -> Tensor:
    gradient: Tensor = _aten._log_softmax_backward_data(out_grad, out, axis, out.dtype)
    return gradient


_FROM_X: dict[str, Kernel] = {
    "silu": lambda x: functional.silu(x),
    "swish": lambda x: functional.silu(x),
    "swiglu": _swiglu,
    "gelu": lambda x, approximate: functional.gelu(
        x, approximate="tanh" if approximate else "none"
    ),
    "hardswish": lambda x: functional.hardswish(x),
    "hardtanh": lambda x, t_min, t_max: _aten.hardtanh(x, t_min, t_max),
    "leaky_relu": lambda x, negative_slope: functional.leaky_relu(x, negative_slope),
    "elu": lambda x, alpha: functional.elu(x, alpha),
    "logsigmoid": lambda x: functional.logsigmoid(x),
    "softplus": lambda x, beta, threshold: functional.softplus(x, beta, threshold),
}

KERNELS: dict[str, Kernel] = {
    **_FROM_X,
    **{f"{name}_grad": by_autograd(forward) for name, forward in _FROM_X.items()},
    "hardsigmoid": _hardsigmoid,
    "relu6": lambda x: functional.relu6(x),
    "relu6_grad": lambda out, out_grad: _aten.hardtanh_backward(out_grad, out, 0, 6),
    "log_softmax": lambda x, axis: torch.log_softmax(x, axis),
    "log_softmax_grad": _log_softmax_grad,
}

IN_PLACE_KERNELS: dict[str, Kernel] = {
    "hardtanh": lambda x, t_min, t_max: _aten.hardtanh_(x, t_min, t_max),
    "leaky_relu": lambda x, negative_slope: functional.leaky_relu_(x, negative_slope),
    "elu": lambda x, alpha: functional.elu_(x, alpha),
}

ABSENT = {"hardsigmoid_grad": "PyTorch's gradient of hardsigmoid needs x, and is given only out"}
