"""The ops of the creation family, most of which Paddle also tells where to put their result."""

from collections.abc import Callable
from typing import Any

import paddle

from ..device import Device, Value


def _with_place(attrs: dict[str, Any], device: Device) -> list[Any]:
    return [*attrs.values(), device.place]


def _arange(device: Device, *arguments: object) -> list[Value]:
    return [paddle._C_ops.arange(*arguments, device.place)]


def _assign_value(device: Device, shape: list[int], dtype: object, values: object) -> list[Value]:
    """Eager mode has only the form that fills a tensor which it is given."""
    if paddle.in_dynamic_mode():
        blank = paddle.empty([0], dtype)
        return [paddle._C_ops.assign_value_(blank, shape, dtype, values, device.place)]
    return [paddle._C_ops.assign_value(shape, dtype, values, device.place)]


ATTRS: dict[str, Callable[[dict[str, Any], Device], list[Any]]] = {
    "full_like": _with_place,
    "full_batch_size_like": _with_place,
}

IRREGULAR: dict[str, Callable[..., list[Value]]] = {
    "arange": _arange,
    "arange_tensor": _arange,
    "assign_value": _assign_value,
}
