"""Workloads as loops of Paddle's own calls, on tensors that are on the device beforehand.

Its entry points take no output buffer. The worker's heap hands each freed one straight back.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import paddle

from ..backend import Unsupported
from ..calls import Attr, Call, Program
from ..catalogue import Op, catalogue
from ..tensors import Tensor
from ..timing import Embedding, Loop, Workload, chain_of, joined_slots, only_step, slot_of
from .device import Device, Value
from .errors import translated
from .ops import flattened, positional_arguments

_ENTRY_POINTS = {"rms_norm": "fused_rms_norm_quant"}


def loop_of(workload: Workload, device: Device) -> Loop:
    paddle.set_flags({"FLAGS_use_stride_kernel": False})  # a view would move no data
    paddle.base.core.set_num_threads(int(os.environ["OMP_NUM_THREADS"]))  # it starts with one
    if workload.embedding:
        loop = _training(workload, workload.embedding, device)
    else:
        loop = (_graph if workload.is_graph else _call)(workload.batches[0], device)
    return loop if device.name == "cpu" else replace(loop, wait=paddle.device.synchronize)


@dataclass
class _Operands:
    device: Device
    values: dict[Tensor, Value]

    def value(self, tensor: Tensor) -> Value:
        return self.values[tensor]

    def attribute(self, value: Attr, is_list: bool) -> object:
        raise Unsupported("no timed call has a tensor as an attribute")


def _entry_point(call: Call) -> tuple[str, Callable[..., Value]]:
    if catalogue()[call.op].composed:
        return f"paddle.{call.op}", getattr(paddle, call.op)
    name = _ENTRY_POINTS.get(call.op, call.op) + ("_" if call.inplace else "")
    if not hasattr(paddle._C_ops, name):
        raise Unsupported(f"Paddle has no entry point for {name}")
    return f"paddle._C_ops.{name}", getattr(paddle._C_ops, name)


def _gradient(call: Call, forward: Op, operands: _Operands) -> tuple[str, Callable[[], object]]:
    """Of a kernel without an entry point. Its forward op runs once, and its graph is kept."""
    if any(port.name not in call.inputs for port in forward.inputs):
        raise Unsupported(f"Paddle has no entry point for {call.op}")
    inputs = {port.name: call.inputs[port.name] for port in forward.inputs}
    ports = [port for port in forward.inputs if not port.no_grad]
    leaves = [operands.value(tensor) for port in ports for tensor in call.tensors(port.name)]
    for leaf in leaves:
        leaf.stop_gradient = False
    _, run = _bound(replace(call, op=forward.name, inputs=inputs), operands)
    root, seed = flattened(run())[0], operands.value(call.tensor("out_grad"))
    form = f"paddle.grad of {forward.name}, retained"
    return form, partial(paddle.grad, root, leaves, seed, retain_graph=True)


def _bound(call: Call, operands: _Operands) -> tuple[str, Callable[[], object]]:
    forward = catalogue()[call.op].forward
    if forward and not hasattr(paddle._C_ops, call.op):
        return _gradient(call, forward, operands)
    name, function = _entry_point(call)
    return name, partial(function, *positional_arguments(operands, call))


def _call(program: Program, device: Device) -> Loop:
    call = only_step(program).call

    def bound() -> tuple[str, Callable[[], object]]:
        values = {feed.tensor: device.upload(feed.tensor.array) for feed in program.feeds}
        return _bound(call, _Operands(device, values))

    with translated():  # which tells a missing kernel from a failure, and must stay out of the loop
        name, run = bound()
        run()

    def result(returned: object, index: int) -> Tensor:
        outputs = [output for output in flattened(returned) if output is not None]
        if index >= len(outputs):
            raise Unsupported(f"{name} does not show output {index}")
        return device.fetch(outputs[index])

    return Loop(name, [bound()[1] if call.inplace else run], result)


def _link(call: Call) -> Callable[..., Value]:
    if call.attrs:
        raise Unsupported(f"the Paddle adapter times no graph with {call.op}")
    return _entry_point(call)[1]


def _graph(program: Program, device: Device) -> Loop:
    def leaf(tensor: Tensor, needs_gradient: bool) -> Value:
        value = device.upload(tensor.array)
        value.stop_gradient = not needs_gradient
        return value

    record, seed, leaves = chain_of(program, leaf, _link)

    def iteration() -> None:
        for value in leaves:
            value.clear_gradient(False)
        record().backward(seed)

    with translated():
        iteration()
    form = "a Python loop of paddle._C_ops functions, and backward"
    return Loop(form, [iteration], lambda _, index: device.fetch(leaves[index].grad))


def _training(workload: Workload, table: Embedding, device: Device) -> Loop:
    zeros = paddle.nn.initializer.Constant(0)
    weights = paddle.create_parameter(table.weights.shape, "float32", default_initializer=zeros)
    weights.get_tensor().set(table.weights.array, device.place)
    optimizer = paddle.optimizer.Adagrad(
        table.learning_rate,
        epsilon=table.epsilon,
        parameters=[weights],
        initial_accumulator_value=table.initial_moment,
    )

    def iteration(ids: Value, gradient: Value) -> Value:
        pulled = paddle.nn.functional.embedding(ids, weights, sparse=True)
        pulled.backward(gradient)
        optimizer.step()
        optimizer.clear_grad(False)
        return pulled

    batches = [[device.upload(a) for a in joined_slots(batch)] for batch in workload.batches]
    return Loop(
        "one embedding(sparse=True) for all slots, backward, optimizer.Adagrad",
        [partial(iteration, *batch) for batch in batches],
        lambda pulled, index: slot_of(workload.batches[0], device.fetch(pulled), index),
    )
