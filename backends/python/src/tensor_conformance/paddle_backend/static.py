"""Static PIR programs: shape inference, and the `program` mode."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import paddle

from ..calls import Attr, Backward, Call, Program
from ..tensors import Tensor, Type
from .device import Device, Value, dtype_name
from .ops import apply, flattened


class _Builder:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.program = paddle.static.Program()
        self.values: dict[Tensor, Value] = {}

    def declare(self, tensor: Tensor, kind: Type | Tensor) -> Value:
        """Not by paddle.static.data, which searches the whole program each time."""
        name, dtype = f"feed_{len(self.values)}", getattr(paddle, kind.dtype)
        value = paddle._pir_ops.data(name, list(kind.shape), dtype, paddle.base.core.Place())
        self.values[tensor] = value
        return value

    def value(self, tensor: Tensor) -> Value:
        return self.values[tensor] if tensor in self.values else self.declare(tensor, tensor)

    def attribute(self, value: Attr, is_list: bool) -> object:
        if isinstance(value, Tensor):
            return self.value(value)
        assert isinstance(value, list)
        entries = [self.value(entry) if isinstance(entry, Tensor) else entry for entry in value]
        return paddle.utils.get_int_tensor_list(entries)

    def leaf(self, value: Value) -> Value:
        return self.value(Tensor(dtype_name(value), tuple(value.shape)))

    def gradients(self, outs: list[Value], seeds: list[Value], leaves: list[Value]) -> list[Value]:
        """By the op's own rule, since ir_backward takes time quadratic in the inputs."""
        operation = outs[0].get_defining_op()
        operands = [
            operand.get_defining_op().operands_source() if operand.is_combine() else [operand]
            for operand in operation.operands_source()
        ]
        stops = [
            [value.stop_gradient for value in operand]
            for operand, has_one in zip(operands, operation.get_input_grad_semantics(), strict=True)
            if has_one
        ]
        if operation.num_results() > 1:
            return list(paddle.autograd.ir_backward.grad(outs, leaves, seeds))
        made = paddle.base.core.call_vjp(operation, operands, [outs], [seeds], stops)
        return [gradient for gradient in flattened(made) if gradient is not None]

    def backward(self, step: Backward) -> list[Value]:
        roots = [self.values[root] for root in step.roots]
        leaves = [self.values[leaf] for leaf in step.leaves]
        seeds = [None if seed is None else self.values[seed] for seed in step.seeds]
        return list(paddle.autograd.ir_backward.grad(roots, leaves, seeds)) if leaves else []


@contextlib.contextmanager
def _building(device: Device) -> Iterator[_Builder]:
    paddle.enable_static()
    try:
        builder = _Builder(device)
        with paddle.static.program_guard(builder.program):
            yield builder
    finally:
        paddle.disable_static(device.place)


def infer_types(device: Device, call: Call) -> list[Type]:
    """The type of a gradient that is not wanted is not looked at."""
    with _building(device) as builder:
        return [
            Type("bool", ()) if out is None else Type(dtype_name(out), tuple(out.shape))
            for out in apply(builder, call)
        ]


def run_whole(device: Device, program: Program) -> list[Tensor | None]:
    with _building(device) as builder:
        feeds: dict[str, Any] = {}
        for feed in program.feeds:
            value = builder.declare(feed.tensor, feed.declared)
            value.stop_gradient = not feed.needs_gradient
            feeds[value.name] = np.array(feed.tensor.array, order="C")

        fetches: list[Value] = []
        for step in program.steps:
            made = (
                builder.backward(step) if isinstance(step, Backward) else apply(builder, step.call)
            )
            builder.values.update(zip(step.outputs, made, strict=True))
            fetches += made
        for operation in builder.program.global_block().ops:
            device.check_kernel(operation)

        executor = paddle.static.Executor(device.place)
        arrays = executor.run(builder.program, feeds, fetches, scope=paddle.static.Scope())
        return [None if array is None else Tensor.of(array) for array in arrays]
