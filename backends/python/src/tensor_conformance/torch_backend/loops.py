"""Workloads as loops of PyTorch's own calls, on tensors that are on the device beforehand."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from ..backend import Unsupported
from ..calls import Call, Program
from ..tensors import Tensor
from ..timing import Embedding, Loop, Workload, chain_of, joined_slots, only_step, slot_of
from .calls import arguments_of
from .forms import FORMS, FUNCTIONS
from .transfer import fetch, torch_dtype


def loop_of(workload: Workload, device: torch.device) -> Loop:
    # The adapter's default device is a mode through which every call would pass, in Python.
    torch.set_default_device(None)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False  # the backend declares no such relaxation
    if workload.embedding:
        loop = _training(workload, workload.embedding, device)
    else:
        loop = (_graph if workload.is_graph else _call)(workload.batches[0], device)
    if device.type == "cpu":
        return loop
    return replace(loop, wait=partial(torch.get_device_module(device).synchronize, device))


def _place(tensor: Tensor, device: torch.device) -> torch.Tensor:
    dtype = torch_dtype(tensor.dtype)
    return torch.from_numpy(tensor.array).view(dtype).to(device)


def _call(program: Program, device: torch.device) -> Loop:
    step = only_step(program)
    if step.call.op not in FORMS:
        raise Unsupported(f"the PyTorch adapter has no timed form of {step.call.op}")

    def outs() -> list[torch.Tensor]:
        kinds = [(out.shape, torch_dtype(out.dtype)) for out in step.outputs]
        return [torch.zeros(shape, dtype=dtype, device=device) for shape, dtype in kinds]

    values = {feed.tensor: _place(feed.tensor, device) for feed in program.feeds}
    with device:
        form = FORMS[step.call.op](outs, **arguments_of(step.call, values.__getitem__))

    def result(returned: Any, index: int) -> Tensor:  # noqa: ANN401 (whatever PyTorch returns)
        outputs = form.outputs or (returned if isinstance(returned, tuple) else [returned])
        if index >= len(outputs):
            raise Unsupported(f"{form.name} does not show output {index}")
        return fetch(outputs[index], device)

    return Loop(form.name, [form.run], result)


def _function(call: Call) -> Callable[..., torch.Tensor]:
    if call.op not in FUNCTIONS:
        raise Unsupported(f"the PyTorch adapter times no graph with {call.op}")
    return FUNCTIONS[call.op]


def _graph(program: Program, device: torch.device) -> Loop:
    record, seed, leaves = chain_of(
        program, lambda tensor, needs: _place(tensor, device).requires_grad_(needs), _function
    )

    def iteration() -> None:
        for leaf in leaves:
            leaf.grad = None
        root = record()
        torch.autograd.backward(root, torch.ones_like(root) if seed is None else seed)

    def result(_: None, index: int) -> Tensor:
        gradient = leaves[index].grad
        assert gradient is not None
        return fetch(gradient, device)

    return Loop("a Python loop of torch functions, and backward", [iteration], result)


def _training(workload: Workload, table: Embedding, device: torch.device) -> Loop:
    weights = torch.nn.Parameter(_place(table.weights, device))
    optimizer = torch.optim.Adagrad(
        [weights],
        lr=table.learning_rate,
        initial_accumulator_value=table.initial_moment,
        eps=table.epsilon,
    )

    def iteration(ids: torch.Tensor, gradient: torch.Tensor) -> torch.Tensor:
        pulled = torch.nn.functional.embedding(ids, weights, sparse=True)
        torch.autograd.backward(pulled, gradient)
        optimizer.step()
        optimizer.zero_grad()
        return pulled

    batches = [
        [torch.from_numpy(array).to(device) for array in joined_slots(batch)]
        for batch in workload.batches
    ]
    return Loop(
        "one embedding(sparse=True) for all slots, backward, optim.Adagrad",
        [partial(iteration, *batch) for batch in batches],
        lambda pulled, index: slot_of(workload.batches[0], fetch(pulled, device), index),
    )
