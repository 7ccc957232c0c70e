"""The reductions."""

from collections.abc import Callable
from typing import Any

import paddle

from ..device import Device, Value


def _position(function: Callable[..., Value]) -> Callable[..., list[Value]]:
    """The function in paddle._C_ops takes the arguments of the Python API."""

    def call(
        device: Device, x: Value, axis: object, keepdims: bool, flatten: bool, dtype: object
    ) -> list[Value]:
        del device
        return [function(x, None if flatten else axis, keepdims, dtype or paddle.int64)]

    return call


def _without_reduce_all(attrs: dict[str, Any], device: Device) -> list[Any]:
    del device
    return [*attrs.values(), False]


ATTRS = dict.fromkeys(("max_grad", "min_grad", "amax_grad", "amin_grad"), _without_reduce_all)

IRREGULAR = {"argmax": _position(paddle.argmax), "argmin": _position(paddle.argmin)}
