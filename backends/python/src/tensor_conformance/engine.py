"""What a backend provides for the `eager` mode: its own autograd engine (rules A1 to A17)."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from .backend import Unsupported
from .calls import Call
from .tensors import Tensor

Value = TypeVar("Value")  # the engine's tensor
Node = TypeVar("Node")


@dataclass(frozen=True)
class Meta:
    dtype: str
    shape: tuple[int, ...]
    stop_gradient: bool


@dataclass(frozen=True)
class Pass(Generic[Value]):
    """`backward`, or `grad` if there are inputs. A seed that is None is all ones."""

    roots: list[Value]
    seeds: list[Value | None]
    inputs: list[Value]
    retain_graph: bool
    create_graph: bool
    allow_unused: bool


class Engine(ABC, Generic[Value, Node]):
    """The class of a backend's `autograd_engine`. Values and nodes are any objects of its own.

    A step that the spec refuses raises Invalid. A case that needs a method which is not
    overridden is unsupported.

    The runner holds one reference for each name in a case, and releasing the name drops it.
    Lifetime is seen in two ways. A hook must be finalized in the step that frees its node, so a
    cycle that waits for the collector is a leak. And a graph case is repeated, during which the C
    heap must not grow; Python's own small objects are not part of that heap.
    """

    @abstractmethod
    def leaf(self, data: Tensor, stop_gradient: bool) -> Value:
        """With a copy of `data`, which is valid until this returns."""

    @abstractmethod
    def apply(self, call: Call, values: Mapping[Tensor, Value], no_grad: bool) -> Sequence[Value]:
        """The outputs, lists flattened. In place, an output is the paired input.

        The call is no composition and needs no promotion. Its tensors have no data: each stands
        for its entry in `values`.
        """

    @abstractmethod
    def meta(self, value: Value) -> Meta: ...

    @abstractmethod
    def read(self, value: Value) -> Tensor: ...

    @abstractmethod
    def run_pass(self, request: Pass[Value]) -> Sequence[Value | None]:
        """The gradient of each of `request.inputs`, or None for one that is unused."""

    @abstractmethod
    def gradient(self, leaf: Value) -> Value | None:
        """What `backward` has added up so far, detached."""

    def clear_gradient(self, leaf: Value) -> None:
        raise Unsupported("the engine has no clear_gradient")

    def detach(self, value: Value) -> Value:
        raise Unsupported("the engine has no detach")

    def set_stop_gradient(self, value: Value, stop_gradient: bool) -> None:
        raise Unsupported("the engine has no set_stop_gradient")

    def add_hook(self, value: Value, hook: Callable[[Value], Value | None]) -> Callable[[], object]:
        """Returns what removes the hook, which must keep neither the hook nor `value` alive.

        The hook gives a gradient's replacement, or None to keep it. One that fails raises Invalid
        of the class External, which the pass may let through.
        """
        raise Unsupported("the engine has no add_hook")

    def grad_fn(self, value: Value) -> Node | None:
        """Needs `name`, `identity` and `next_functions`."""
        raise Unsupported("the engine has no grad_fn")

    def name(self, node: Node) -> str:
        raise Unsupported("the engine has no names for its nodes")

    def identity(self, node: Node) -> int:
        """Equal for two objects that are alive just if they stand for one node."""
        return id(node)

    def next_functions(self, node: Node) -> Sequence[Node | None]:
        raise Unsupported("the engine has no next_functions")

    def input_meta(self, node: Node) -> Sequence[Meta]:
        raise Unsupported("the engine has no input_meta")

    def output_meta(self, node: Node) -> Sequence[Meta]:
        raise Unsupported("the engine has no output_meta")
