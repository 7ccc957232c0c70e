"""The gradients of the basic ops: ATen's backward kernel, or else autograd."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..kernel import Kernel, by_autograd
from . import basic

_aten = torch.ops.aten


def _by_autograd(op: str) -> Kernel:
    return by_autograd(basic.KERNELS[op])


def _transpose_grad(out_grad: Tensor, perm: list[int]) -> Tensor:
    return torch.movedim(out_grad, list(range(out_grad.ndim)), perm)


def _embedding_sparse_grad(
    x: Tensor, weight: Tensor, out_grad: Tensor, padding_idx: int, sparse: bool
) -> Sequence[Tensor]:
    del sparse
    gradient = _aten.embedding_sparse_backward(out_grad, x, len(weight), padding_idx, False)
    return [gradient._indices()[0], gradient._values()]


KERNELS: dict[str, Kernel] = {
    "tanh_grad": lambda out, out_grad: _aten.tanh_backward(out_grad, out),
    "sigmoid_grad": lambda out, out_grad: _aten.sigmoid_backward(out_grad, out),
    "relu_grad": lambda out, out_grad: _aten.threshold_backward(out_grad, out, 0),
    "softmax_grad": lambda out, out_grad, axis: _aten._softmax_backward_data(
        out_grad, out, axis, out.dtype
    ),
    "embedding_grad": lambda x, weight, out_grad, padding_idx, sparse: (
        _aten.embedding_dense_backward(out_grad, x, len(weight), padding_idx, False)
    ),
    "embedding_sparse_grad": _embedding_sparse_grad,
    # These three lack the input that autograd would start from, so they call what it calls.
    "exp_grad": lambda out, out_grad: torch.mul(out_grad, out),
    "unstack_grad": lambda out_grad, axis, num: torch.stack(out_grad, axis),
    "transpose_grad": _transpose_grad,
    "concat_grad": _by_autograd("concat"),
    "stack_grad": _by_autograd("stack"),
    "reshape_grad": _by_autograd("reshape"),
    "add_grad": _by_autograd("add"),
    "subtract_grad": _by_autograd("subtract"),
    "multiply_grad": _by_autograd("multiply"),
    "divide_grad": _by_autograd("divide"),
    "sum_grad": _by_autograd("sum"),
    "mean_grad": _by_autograd("mean"),
    "matmul_grad": _by_autograd("matmul"),
}
