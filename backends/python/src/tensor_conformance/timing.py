"""What a backend gives `conformance-runner bench`: the framework's own calls, bound beforehand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .backend import Unsupported
from .calls import Backward, Call, Program, Step
from .tensors import Tensor

Value = TypeVar("Value")

EMBEDX = 3  # the column of a slot at which embedx starts (rule S3)


@dataclass(frozen=True)
class Embedding:
    """Stands for a sparse table: row k of `weights` is the embedx of key k."""

    weights: Tensor
    learning_rate: float
    initial_moment: float
    epsilon: float


@dataclass(frozen=True)
class Workload:
    """Each batch is one call, calls and a backward pass, or with `embedding` a pull and a push.

    Its arrays last as long as the workload, and the backend may overwrite them.
    """

    batches: Sequence[Program]
    embedding: Embedding | None = None

    @property
    def is_graph(self) -> bool:
        return isinstance(self.batches[0].steps[-1], Backward)


@dataclass(frozen=True)
class Loop:
    form: str  # what is timed, for the report
    iterations: Sequence[Callable[[], Any]]  # per batch
    # From what an iteration returned: an output of the call or the pull, or a leaf's gradient.
    result: Callable[[Any, int], Tensor]
    wait: Callable[[], object] = lambda: None  # until the device is idle


def only_step(program: Program) -> Step:
    step = program.steps[0]
    assert isinstance(step, Step)
    return step


def joined_slots(program: Program) -> tuple[NDArray[Any], NDArray[Any]]:
    """All ids, and the gradients of their embedx: one lookup is an embedding's best form."""
    push = program.steps[-1]
    assert isinstance(push, Step)
    ids = [slot.array.reshape(-1) for slot in push.call.tensors("ids")]
    rows = [g.array.reshape(-1, g.shape[-1])[:, EMBEDX:] for g in push.call.tensors("out_grad")]
    return np.concatenate(ids), np.concatenate(rows)


def slot_of(program: Program, pulled: Tensor, index: int) -> Tensor:
    """One slot's part of a joined lookup."""
    slots = only_step(program).call.tensors("ids")
    first = sum(slot.array.size for slot in slots[:index])
    rows = pulled.array[first : first + slots[index].array.size]
    return Tensor.of(rows.reshape(*slots[index].shape[:-1], -1))


def chain_of(
    program: Program,
    upload: Callable[[Tensor, bool], Value],
    function_of: Callable[[Call], Callable[..., Value]],
) -> tuple[Callable[[], Value], Value | None, list[Value]]:
    """A function that records the graph, as a user's loop would; the seed; and the leaves."""
    *steps, backward = program.steps
    assert isinstance(backward, Backward)
    values = {feed.tensor: upload(feed.tensor, feed.needs_gradient) for feed in program.feeds}
    start = latest = only_step(program).call.tensor("x")
    links = []
    for step in steps:
        assert isinstance(step, Step)
        first, *others = (t for name in step.call.inputs for t in step.call.tensors(name))
        if first is not latest or any(other not in values for other in others):
            raise Unsupported("only a chain is timed: each call takes the last result, then leaves")
        links.append((function_of(step.call), tuple(values[other] for other in others)))
        latest = step.outputs[0]
    if backward.roots != [latest]:
        raise Unsupported("only a chain is timed: its one root is the last result")
    x = values[start]

    def record() -> Value:
        y = x
        for function, operands in links:
            y = function(y, *operands)
        return y

    seed = backward.seeds[0]
    return record, values[seed] if seed else None, [values[leaf] for leaf in backward.leaves]
