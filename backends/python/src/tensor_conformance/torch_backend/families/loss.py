"""Losses."""

# A kernel takes the inputs and attributes that it does not name as keywords of mixed types.
# ruff: noqa: ANN401

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ...backend import Unsupported
from ..errors import with_class
from ..kernel import Kernel, by_autograd

_aten = torch.ops.aten
_NONE = 0
_REDUCTIONS = {"none": _NONE, "mean": 1, "sum": 2}
_STRAY_LABEL = ("is out of bounds",)


def _cross_entropy(input: Tensor, label: Tensor, axis: int, **attrs: Any) -> Sequence[Tensor]:
    """The classes go to axis 1 of one batch. softmax is what PyTorch's gradient will see."""
    if not attrs["use_softmax"]:
        raise Unsupported("PyTorch has no cross entropy of probabilities")
    lines, labels = (t.movedim(axis, -1) for t in (input, label.detach()))
    count = lines.shape[:-1].numel()
    logits, target = (t.reshape(count, t.size(-1)) for t in (lines, labels))
    loss = functional.cross_entropy(
        logits,
        target if attrs["soft_label"] else target.squeeze(1).long(),
        ignore_index=-100 if attrs["soft_label"] else attrs["ignore_index"],
        reduction="none",
    )
    softmax = logits.detach().log_softmax(1).exp()
    return [
        t.view(*lines.shape[:-1], t.size(1)).movedim(-1, axis) for t in (softmax, loss[:, None])
    ]


def _cross_entropy_in_place(input: Tensor, **others: Any) -> Sequence[Tensor]:
    softmax, loss = _cross_entropy(input.clone(), **others)
    return [input.copy_(softmax), loss]


def _logit_loss(
    x: Tensor, label: Tensor, pos_weight: Tensor | None, normalize: bool, ignore_index: int
) -> Tensor:
    if pos_weight is not None:
        raise Unsupported("PyTorch mixes the label into pos_weight")
    counted = label != ignore_index
    loss = functional.binary_cross_entropy_with_logits(
        x.where(counted, 0), label.detach(), reduction="none"
    ).where(counted, 0)
    return loss / counted.sum().clamp(min=1) if normalize else loss


def _bce_loss(input: Tensor, label: Tensor) -> Tensor:
    return functional.binary_cross_entropy(input, label.detach(), reduction="none")


def _huber_loss(input: Tensor, label: Tensor, delta: float) -> Sequence[Tensor]:
    return [_aten.huber_loss(input, label, _NONE, delta), (label - input).detach()]


def _huber_loss_grad(residual: Tensor, out_grad: Tensor, delta: float) -> Sequence[Tensor]:
    zeros = torch.zeros_like(residual)
    return [
        _aten.huber_loss_backward(out_grad, *pair, _NONE, delta)
        for pair in ((zeros, residual), (residual, zeros))
    ]


def _nll_loss(
    input: Tensor, label: Tensor, weight: Tensor | None, ignore_index: int, reduction: str
) -> Sequence[Tensor]:
    kernel = _aten.nll_loss2d_forward if input.ndim == 4 else _aten.nll_loss_forward
    weight = None if weight is None else weight.detach()
    out, total = kernel(input.contiguous(), label, weight, _REDUCTIONS[reduction], ignore_index)
    return [out, total.detach()]


def _nll_loss_grad(input: Tensor, label: Tensor, out_grad: Tensor, **saved: Any) -> Tensor:
    kernel = _aten.nll_loss2d_backward if input.ndim == 4 else _aten.nll_loss_backward
    settings = (_REDUCTIONS[saved["reduction"]], saved["ignore_index"], saved["total_weight"])
    gradient: Tensor = kernel(out_grad, input.contiguous(), label, saved["weight"], *settings)
    return gradient


KERNELS: dict[str, Kernel] = {
    "cross_entropy_with_softmax": with_class(_cross_entropy, "OutOfRange", _STRAY_LABEL),
    "sigmoid_cross_entropy_with_logits": _logit_loss,
    "sigmoid_cross_entropy_with_logits_grad": by_autograd(_logit_loss, ("label", "pos_weight")),
    "bce_loss": _bce_loss,
    "bce_loss_grad": by_autograd(_bce_loss, ("label",)),
    "huber_loss": _huber_loss,
    "huber_loss_grad": _huber_loss_grad,
    "nll_loss": _nll_loss,
    "nll_loss_grad": _nll_loss_grad,
}

IN_PLACE_KERNELS: dict[str, Kernel] = {
    "cross_entropy_with_softmax": with_class(_cross_entropy_in_place, "OutOfRange", _STRAY_LABEL),
    "sigmoid_cross_entropy_with_logits": lambda x, **others: x.copy_(
        _logit_loss(x.clone(), **others)
    ),
    "bce_loss": lambda input, label: input.copy_(_bce_loss(input.clone(), label)),
}

ABSENT = {
    "cross_entropy_with_softmax_grad": "PyTorch has no kernel that starts from the probabilities",
    **{
        op: f"PyTorch has no {op}"
        for op in ("log_loss", "log_loss_grad", "label_smooth", "label_smooth_grad", "accuracy")
    },
}
