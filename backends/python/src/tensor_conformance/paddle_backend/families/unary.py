"""Functions of one number."""

from collections.abc import Callable

import paddle

from ..device import Value

IRREGULAR: dict[str, Callable[..., list[Value]]] = {
    # It has no kernel: Paddle's backward pass calls `scale`.
    "sign_grad": lambda device, out_grad: [paddle._C_ops.scale(out_grad, 0.0, 0.0, True)],
}
