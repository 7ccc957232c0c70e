"""The outputs that Paddle keeps for an op's gradient, and does not return."""

from collections.abc import Callable

import paddle

from .device import Value


def with_intermediates(
    function: Callable[..., Value], count: int, *arguments: Value
) -> list[Value]:
    """What `function` returns, followed by the `count` outputs that it leaves out."""
    returned = function(*arguments)
    outputs = list(returned) if isinstance(returned, list | tuple) else [returned]
    if not paddle.in_dynamic_mode():
        return list(outputs[0].get_defining_op().results())
    return outputs + _saved_by(function, arguments)[-count:]


def _saved_by(function: Callable[..., Value], arguments: tuple[Value, ...]) -> list[Value]:
    """Runs it again, in a graph of its own. A node saves inputs first, and then outputs."""
    saved: list[Value] = []

    def pack(tensor: Value) -> Value:
        saved.append(tensor.detach())
        return saved[-1]

    first, *others = (a.detach() if isinstance(a, paddle.Tensor) else a for a in arguments)
    first.stop_gradient = False
    with paddle.enable_grad(), paddle.autograd.saved_tensors_hooks(pack, lambda tensor: tensor):
        function(first, *others)
    return saved
