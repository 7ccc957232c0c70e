"""Losses."""

from collections.abc import Callable

import paddle

from ..device import Device, Value
from ..intermediates import with_intermediates


def _cross_entropy(_: Device, *arguments: Value) -> list[Value]:
    """Paddle's softmax does not stop the gradient, though a pass from it kills the process."""
    softmax, loss = paddle._C_ops.cross_entropy_with_softmax(*arguments)
    return [softmax.detach() if paddle.in_dynamic_mode() else softmax, loss]


def _accuracy(_: Device, *arguments: Value) -> list[Value]:
    """Inference gives the int32 counts the dtype of x. Left so, no kernel would ever be judged."""
    share, *counts = paddle._C_ops.accuracy(*arguments)
    if not paddle.in_dynamic_mode():
        for count in counts:
            count.set_type(paddle.full([], 0, "int32").type())
    return [share, *counts]


IRREGULAR: dict[str, Callable[..., list[Value]]] = {
    "cross_entropy_with_softmax": _cross_entropy,
    "huber_loss": lambda _, *arguments: with_intermediates(paddle._C_ops.huber_loss, 1, *arguments),
    "accuracy": _accuracy,
}
