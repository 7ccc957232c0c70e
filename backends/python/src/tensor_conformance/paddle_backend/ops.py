"""A call of the catalogue as a call of Paddle, the same in eager mode and in a static program.

The catalogue has Paddle's names and order of arguments, so only the exceptions are listed.
"""

from collections.abc import Callable
from typing import Any, Protocol

import paddle

from ..backend import Unsupported
from ..calls import Attr, Call
from ..catalogue import Op, Port, catalogue
from ..tables import gathered
from ..tensors import Tensor
from . import families
from .device import Device, Value

IRREGULAR: dict[str, Callable[..., list[Value]]] = gathered(families.__name__, "IRREGULAR")

# Paddle's attributes, where they are not the catalogue's.
_ATTRS: dict[str, Callable[[dict[str, Any], Device], list[Any]]] = {
    "full": lambda attrs, device: [*attrs.values(), device.place],
    "divide_grad": lambda attrs, device: [-1],  # the axis of a legacy broadcast
    "unstack_grad": lambda attrs, device: [attrs["axis"]],
    **gathered(families.__name__, "ATTRS"),
}

# It is Tensor.add_ that checks whether the result fits.
_CHECKED_BY_TENSOR = ("add", "subtract", "multiply", "divide")

# These kernels are never given a negative axis: paddle.split adds the rank first.
_FROM_THE_FRONT = ("split", "split_with_num")


class Operands(Protocol):
    """Where a call's tensors come from."""

    device: Device

    def value(self, tensor: Tensor) -> Value: ...

    def attribute(self, value: Attr, is_list: bool) -> object:
        """Of an attribute that is a tensor, or a list with a tensor in it."""


class Mode(Operands, Protocol):
    """What differs between eager mode and a static program."""

    def gradients(self, outs: list[Value], seeds: list[Value], leaves: list[Value]) -> list[Value]:
        """Of the inputs of the op that made `outs`, leaving out those that stop the gradient."""

    def leaf(self, value: Value) -> Value:
        """Another name for the same data, so that f(x, x) has two gradients."""


def apply(mode: Mode, call: Call, inplace: bool = False) -> list[Value | None]:
    """The outputs, lists flattened."""
    op = catalogue()[call.op]
    if op.forward and _goes_through_forward(op, op.forward):
        return _differentiate(mode, op.forward, *_arguments(mode, op, call), call.wanted)
    return apply_directly(mode, call, inplace)


def apply_directly(operands: Operands, call: Call, inplace: bool) -> list[Value | None]:
    op = catalogue()[call.op]
    return _invoke(operands.device, op, *_arguments(operands, op, call), inplace)


def positional_arguments(operands: Operands, call: Call) -> list[Any]:
    op = catalogue()[call.op]
    return _in_order(operands.device, op, *_arguments(operands, op, call))


def on_the_host(value: Attr, is_list: bool, read: Callable[[Tensor], Any]) -> object:
    """An attribute with its tensors read into arrays, as Paddle's functions do in eager mode."""
    entries = value if isinstance(value, list) else [value]
    numbers = flattened([read(e).tolist() if isinstance(e, Tensor) else e for e in entries])
    return numbers if is_list else numbers[0]


def _arguments(mode: Operands, op: Op, call: Call) -> tuple[dict[str, list[Value]], dict[str, Any]]:
    inputs = {port.name: [mode.value(t) for t in call.tensors(port.name)] for port in op.inputs}
    attrs = {spec.name: _attribute(mode, call.attrs[spec.name], spec.type) for spec in op.attrs}
    if op.name in _FROM_THE_FRONT:
        attrs["axis"] = _from_the_front(attrs["axis"], len(call.tensor("x").shape))
    if op.name == "embedding_grad":  # the dense kernel, whatever its forward op was told
        attrs["sparse"] = False
    return inputs, attrs


def _attribute(mode: Operands, value: Attr, kind: str) -> object:
    if kind == "dtype":
        return None if value is None else getattr(paddle, str(value))
    if any(isinstance(entry, Tensor) for entry in (value if isinstance(value, list) else [value])):
        return mode.attribute(value, is_list=kind == "int[]")
    return value


def _from_the_front(axis: object, rank: int) -> object:
    return axis + rank if isinstance(axis, int) and -rank <= axis < 0 else axis


def _in_order(
    device: Device, op: Op, inputs: dict[str, list[Value]], attrs: dict[str, Any]
) -> list[Any]:
    arguments: list[Any] = [
        inputs[port.name]
        if port.is_list and (inputs[port.name] or not port.optional)
        else next(iter(inputs[port.name]), None)
        for port in op.inputs
    ]
    arguments += _ATTRS[op.name](attrs, device) if op.name in _ATTRS else attrs.values()
    return arguments


def _invoke(
    device: Device, op: Op, inputs: dict[str, list[Value]], attrs: dict[str, Any], inplace: bool
) -> list[Value | None]:
    outputs = _outputs(device, op, _in_order(device, op, inputs, attrs), inplace)
    if not any(port.opaque or port.no_grad for port in op.outputs):
        return list(outputs)
    ports = op.output_ports({name: len(values) for name, values in inputs.items()}, len(outputs))
    return [_as_promised(port, output) for port, output in zip(ports, outputs, strict=True)]


def _outputs(device: Device, op: Op, arguments: list[Any], inplace: bool) -> list[Value]:
    name = f"{op.name}_" if inplace else op.name
    if name in IRREGULAR:
        return IRREGULAR[name](device, *arguments)
    if inplace and op.name in _CHECKED_BY_TENSOR:
        return [getattr(paddle.Tensor, name)(*arguments)]
    if op.composed:  # It is written in Python. One that maps a list to a list takes it spread out.
        function = getattr(paddle, op.name)
        return flattened(function(*arguments[0]) if op.outputs[0].is_list else function(*arguments))
    if not hasattr(paddle._C_ops, name):
        raise Unsupported(f"Paddle has no entry point for {name}")
    return flattened(getattr(paddle._C_ops, name)(*arguments))


def _as_promised(port: Port, output: Value) -> Value:
    """Paddle's own graph keeps what is opaque, and may not stop the gradient of a statistic."""
    if port.opaque:
        return paddle.zeros([0], "uint8")
    if port.no_grad and not port.inplace and output is not None and paddle.in_dynamic_mode():
        return output.detach()
    return output


def _goes_through_forward(gradient: Op, forward: Op) -> bool:
    saved = [port.name for port in gradient.inputs]
    inputs = [port.name for port in forward.inputs]
    needed = {port.name for port in forward.inputs if not port.optional}
    if gradient.name in IRREGULAR or not needed <= set(saved):
        return False
    if any(port.opaque and port.name in saved for port in forward.outputs):
        return True  # Only Paddle's own graph has the real one.
    only_inputs = all(name in inputs or name.endswith("_grad") for name in saved)
    return only_inputs or not hasattr(paddle._C_ops, gradient.name)


def _differentiate(
    mode: Mode,
    forward: Op,
    inputs: dict[str, list[Value]],
    attrs: dict[str, Any],
    wanted: tuple[bool, ...],
) -> list[Value | None]:
    """Reaches a gradient kernel through its forward op, as training does.

    Unlike a direct call, this needs no signature and leaves out the gradients that are not wanted.
    """
    fresh = {
        port.name: [mode.leaf(value) for value in inputs.get(port.name, [])]
        for port in forward.inputs
    }
    leaves = flattened([fresh[port.name] for port in forward.inputs if not port.no_grad])
    for leaf, is_wanted in zip(leaves, wanted, strict=True):
        leaf.stop_gradient = not is_wanted
    outs = _invoke(mode.device, forward, fresh, attrs, inplace=False)
    needed = [leaf for leaf in leaves if not leaf.stop_gradient]
    seeds = flattened([inputs.get(f"{port.name}_grad", []) for port in forward.outputs])
    ports = forward.output_ports({name: len(values) for name, values in fresh.items()}, len(outs))
    roots = [out for out, port in zip(outs, ports, strict=True) if f"{port.name}_grad" in inputs]
    found = iter(mode.gradients(roots, seeds, needed))
    return [next(found) if is_wanted else None for is_wanted in wanted]


def flattened(result: object) -> list[Value]:
    if isinstance(result, list | tuple):
        return [value for entry in result for value in flattened(entry)]
    return [result]
