"""Normalization: statistics that Paddle hides or overwrites, and gradients that it pads."""

from collections.abc import Callable
from typing import Any

import paddle

from ..device import Device, Value
from ..intermediates import with_intermediates

_ops = paddle._C_ops


def _with_statistics(name: str) -> Callable[..., list[Value]]:
    return lambda _, *arguments: with_intermediates(getattr(_ops, name), 2, *arguments)


def _gradient(name: str) -> Callable[..., list[Value]]:
    """Paddle keeps a place for the gradient of a scale or a bias that is left out."""

    def run(_: Device, *arguments: Value) -> list[Value]:
        gradients = getattr(_ops, name)(*arguments)
        return [g for g, given in zip(gradients, arguments[:3], strict=True) if given is not None]

    return run


def _batch_norm_in_place(
    _: Device, x: Value, mean: Value, variance: Value, *others: Value
) -> list[Value]:
    """In eager mode it returns views of the statistics, which do not stop the gradient."""
    out, mean_out, variance_out, *saved = _ops.batch_norm(x, mean, variance, *others)
    running = [mean, variance] if paddle.in_dynamic_mode() else [mean_out, variance_out]
    return [out, *running, *saved]


def _batch_norm(
    device: Device, x: Value, mean: Value, variance: Value, *others: Value
) -> list[Value]:
    """The op always overwrites the running statistics, so it is given copies."""
    copies = (
        paddle.assign(t.detach() if paddle.in_dynamic_mode() else t) for t in (mean, variance)
    )
    return _batch_norm_in_place(device, x, *copies, *others)


def _rms_norm(device: Device, x: Value, *others: Any) -> list[Value]:  # noqa: ANN401
    _, residual, _, _, epsilon, axis, *_ = others
    if device.name == "cpu":  # whose kernel has no gradient, and leaves inv_var unwritten
        out, total = _ops.fused_rms_norm_quant(x, *others)[:2]
        squares = paddle.square(x if residual is None else total)
        axes = list(range(axis, len(x.shape)))
        inv_var = paddle.rsqrt((squares.mean(axes) if axes else squares) + epsilon)
    else:
        out, total, inv_var = with_intermediates(_ops.fused_rms_norm_quant, 1, x, *others)
    return [out, inv_var] if residual is None else [out, total, inv_var]


def _rms_norm_grad(_: Device, *arguments: Value) -> list[Value]:
    """Of the attributes of quantization, it takes only the first."""
    gradients = list(_ops.fused_rms_norm_quant_grad(*arguments[:-3]))
    norm_bias = arguments[4]
    return gradients[:2] if norm_bias is None else gradients


IRREGULAR: dict[str, Callable[..., list[Value]]] = {
    "layer_norm": _with_statistics("layer_norm"),
    "layer_norm_grad": _gradient("layer_norm_grad"),
    "group_norm": _with_statistics("group_norm"),
    "group_norm_grad": _gradient("group_norm_grad"),
    "batch_norm": _batch_norm,
    "batch_norm_": _batch_norm_in_place,
    "batch_norm_grad": _gradient("batch_norm_grad"),
    "rms_norm": _rms_norm,
    "rms_norm_grad": _rms_norm_grad,
}

ATTRS: dict[str, Callable[[dict[str, Any], Device], list[Any]]] = {
    "batch_norm_grad": lambda attrs, _: [
        attrs[name]
        for name in (
            "momentum",
            "epsilon",
            "data_format",
            "is_test",
            "use_global_stats",
            "trainable_statistics",
        )
    ],
}
