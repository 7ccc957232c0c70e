"""Random ops: they take a place, and dropout keeps its mask to itself."""

from collections.abc import Callable
from typing import Any

import paddle

from ..device import Device, Value


def _dropout(
    _device: Device, x: Value, seed_tensor: Value, p: float, is_test: bool, *rest: object
) -> list[Value]:
    """In eager mode, the same draw on ones shows the mask."""
    if is_test:
        mask = paddle.ones_like(x, "uint8")
    elif paddle.in_dynamic_mode():
        state = paddle.get_rng_state()
        mask = paddle._C_ops.dropout(paddle.ones_like(x), seed_tensor, p, False, *rest) != 0
        mask = mask.astype("uint8")
        paddle.set_rng_state(state)
    else:
        mask = None
    out = paddle._C_ops.dropout(x, seed_tensor, p, is_test, *rest)
    return [out, out.get_defining_op().result(1) if mask is None else mask]


ATTRS: dict[str, Callable[[dict[str, Any], Device], list[Any]]] = {
    **dict.fromkeys(
        ("uniform", "gaussian", "truncated_gaussian_random", "randperm"),
        lambda attrs, device: [*attrs.values(), device.place],
    ),
    "dropout_grad": lambda attrs, device: [attrs["p"], attrs["is_test"], attrs["mode"]],
}

IRREGULAR: dict[str, Callable[..., list[Value]]] = {"dropout": _dropout}
