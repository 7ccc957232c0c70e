"""Optimizers and loss scaling, which Paddle offers only in place."""

from collections.abc import Callable
from typing import Any

import paddle

from ...catalogue import catalogue
from ..device import Device, Value

_OPS = (
    *("sgd", "momentum", "merged_momentum", "adagrad", "adam", "adamw", "merged_adam"),
    *("check_finite_and_unscale", "update_loss_scaling"),
)


def _copied(argument: Value | list[Value] | None) -> Value | list[Value] | None:
    if isinstance(argument, list):
        return [paddle.assign(value) for value in argument]
    return None if argument is None else paddle.assign(argument)


def _update(name: str, on_copies: bool) -> Callable[..., list[Value]]:
    def run(device: Device, *given: object) -> list[Value]:
        del device
        op = catalogue()[name]
        names = [port.name for port in op.inputs] + [spec.name for spec in op.attrs]
        arguments: dict[str, Any] = dict(zip(names, given, strict=True))
        for port in op.inputs:
            if port.optional and port.is_list:
                arguments[port.name] = arguments[port.name] or None
        for port in op.outputs:
            if on_copies and port.inplace:
                arguments[port.inplace] = _copied(arguments[port.inplace])
        results = getattr(paddle._C_ops, f"{name}_")(*arguments.values())
        outputs: list[Value] = []
        for port, result in zip(op.outputs, results, strict=True):
            target: Any = arguments.get(port.inplace or "")
            if port.optional and target is None:
                continue
            # Of an optional output, a static program tells only that it exists.
            value = target if isinstance(result, bool) else result
            outputs += value if port.is_list else [value]
        return outputs

    return run


IRREGULAR = {name: _update(name, on_copies=True) for name in _OPS} | {
    f"{name}_": _update(name, on_copies=False) for name in _OPS
}
