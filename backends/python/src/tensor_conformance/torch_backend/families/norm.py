"""Normalization.

PyTorch keeps the statistics of a 16-bit tensor in float32 only beside float32 parameters, so it is
given those. Its kernels return r where the catalogue has the variance, which comes from `var`.
"""

# A kernel takes the inputs and attributes that it does not name as keywords of mixed types.
# ruff: noqa: ANN401

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ...backend import Unsupported
from ..kernel import Kernel, by_autograd, opaque

_aten = torch.ops.aten


def _wide(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32)).contiguous()


def _affine(x: Tensor, scale: Tensor | None, bias: Tensor | None, count: int) -> list[Tensor]:
    ones = _wide(x.new_ones(count))
    return [ones if scale is None else _wide(scale), ones * 0 if bias is None else _wide(bias)]


def _given(gradients: Sequence[Tensor], *inputs: Tensor | None) -> list[Tensor]:
    pairs = zip(gradients, inputs, strict=True)
    return [g.reshape(x.shape).to(x.dtype) for g, x in pairs if x is not None]


def _variance(groups: Tensor) -> Tensor:
    return _wide(groups.detach()).var(-1, correction=0)


def _channel_axis(data_format: str) -> int:
    if data_format not in ("NCHW", "NHWC"):
        raise Unsupported("PyTorch takes no data format")
    return 1 if data_format == "NCHW" else -1


def _layer_norm(
    x: Tensor, scale: Tensor | None, bias: Tensor | None, epsilon: float, begin_norm_axis: int
) -> Sequence[Tensor]:
    rows = x.flatten(begin_norm_axis)
    n = rows.size(-1)
    out, mean, _ = torch.native_layer_norm(rows, [n], *_affine(x, scale, bias, n), epsilon)
    return [out.view(x.shape), mean.detach().squeeze(-1), _variance(rows)]


def _layer_norm_grad(
    x: Tensor, scale: Tensor | None, bias: Tensor | None, out_grad: Tensor, **saved: Any
) -> Sequence[Tensor]:
    rows, seeds = (t.flatten(saved["begin_norm_axis"]) for t in (x, out_grad))
    n = rows.size(-1)
    r = torch.rsqrt(saved["variance"] + saved["epsilon"])
    gradients = _aten.native_layer_norm_backward(
        seeds, rows, [n], saved["mean"].contiguous(), r, *_affine(x, scale, bias, n), [True] * 3
    )
    return _given(gradients, x, scale, bias)


def _sizes(x: Tensor, groups: int) -> list[int]:
    return [x.size(0), x.size(1), x.shape[2:].numel(), groups]


def _group_norm(
    x: Tensor, scale: Tensor | None, bias: Tensor | None, data_format: str, **attrs: Any
) -> Sequence[Tensor]:
    axis, groups = _channel_axis(data_format), attrs["groups"]
    x = x.movedim(axis, 1).contiguous()
    grouped = x.unflatten(1, (groups, -1)).flatten(2)
    affine = _affine(x, scale, bias, x.size(1))
    y, mean, _ = _aten.native_group_norm(x, *affine, *_sizes(x, groups), attrs["epsilon"])
    return [y.movedim(1, axis), mean.detach(), _variance(grouped)]


def _group_norm_grad(
    x: Tensor, scale: Tensor | None, bias: Tensor | None, y_grad: Tensor, **saved: Any
) -> Sequence[Tensor]:
    axis = _channel_axis(saved["data_format"])
    first, seeds = (t.movedim(axis, 1).contiguous() for t in (x, y_grad))
    r = torch.rsqrt(saved["variance"] + saved["epsilon"])
    weight, _ = _affine(x, scale, None, first.size(1))
    x_grad, *others = _aten.native_group_norm_backward(
        seeds,
        first,
        saved["mean"].contiguous(),
        r,
        weight,
        *_sizes(first, saved["groups"]),
        [True] * 3,
    )
    return _given([x_grad.movedim(1, axis), *others], x, scale, bias)


def _trains(attrs: dict[str, Any]) -> bool:
    return not attrs["use_global_stats"] and (attrs["trainable_statistics"] or not attrs["is_test"])


def _batch_norm_in_place(
    x: Tensor, mean: Tensor, variance: Tensor, **others: Any
) -> Sequence[Tensor]:
    """PyTorch's momentum is the share of the new value, and its running variance is unbiased."""
    axis, share = _channel_axis(others["data_format"]), 1 - others["momentum"]
    x = x.movedim(axis, 1)
    trains = _trains(others) and x.numel() > 0
    affine = _affine(x, others["scale"], others["bias"], x.size(1))
    # What torch.batch_norm calls. The kernel behind it checks nothing, and dies of an empty batch.
    out, *saved, _, _ = _aten._batch_norm_impl_index(
        x, *affine, mean, variance.clone(), trains, share, others["epsilon"], False
    )
    if trains:
        variance.lerp_(_variance(x.transpose(0, 1).flatten(1)), share)
    saved = [s.detach() if trains else torch.zeros_like(mean) for s in saved]
    return [out.movedim(1, axis), mean, variance, *saved, opaque()]


def _batch_norm(mean: Tensor, variance: Tensor, **others: Any) -> Sequence[Tensor]:
    return _batch_norm_in_place(mean=mean.clone(), variance=variance.clone(), **others)


def _batch_norm_grad(
    x: Tensor, scale: Tensor | None, bias: Tensor | None, out_grad: Tensor, **saved: Any
) -> Sequence[Tensor]:
    axis = _channel_axis(saved["data_format"])
    if x.numel() == 0:
        raise Unsupported("PyTorch does not give its kernel an empty batch")
    first, seeds = (t.movedim(axis, 1) for t in (x, out_grad))
    weight, _ = _affine(x, scale, None, first.size(1))
    statistics = (saved[n] for n in ("mean_out", "variance_out", "saved_mean", "saved_variance"))
    x_grad, *others = _aten.native_batch_norm_backward(
        seeds, first, weight, *statistics, _trains(saved), saved["epsilon"], [True] * 3
    )
    return _given([x_grad.movedim(1, axis), *others], x, scale, bias)


def _rms_norm(
    x: Tensor, residual: Tensor | None, norm_weight: Tensor, norm_bias: Tensor | None, **others: Any
) -> Sequence[Tensor]:
    total = x if residual is None else x + residual.detach()
    rows = total.unsqueeze(-1).flatten(others["begin_norm_axis"])
    if others["bias"] is not None:
        rows = rows + others["bias"].detach()
    out = torch.rms_norm(rows, [rows.size(-1)], norm_weight, others["epsilon"])
    out = out if norm_bias is None else out + norm_bias
    inv_var = torch.rsqrt(_wide(rows.detach()).square().mean(-1) + others["epsilon"])
    sums = [] if residual is None else [rows.detach().reshape(x.shape)]
    return [out.reshape(x.shape), *sums, inv_var]


KERNELS: dict[str, Kernel] = {
    "layer_norm": _layer_norm,
    "layer_norm_grad": _layer_norm_grad,
    "group_norm": _group_norm,
    "group_norm_grad": _group_norm_grad,
    "batch_norm": _batch_norm,
    "batch_norm_grad": _batch_norm_grad,
    "rms_norm": _rms_norm,
    "rms_norm_grad": by_autograd(_rms_norm, fixed=("bias", "residual"), saved=("inv_var",)),
}

IN_PLACE_KERNELS: dict[str, Kernel] = {"batch_norm": _batch_norm_in_place}
