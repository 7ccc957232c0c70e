"""The toy with an autograd engine, for relu. `--option fault=NAME` makes it wrong in one way."""

import weakref
from dataclasses import dataclass, field

import numpy as np
from tensor_conformance import Engine, Invalid, Meta, Tensor, Unsupported
from toy import Toy


@dataclass(eq=False)
class Value:
    array: np.ndarray
    node: "Node | None" = None
    stop_gradient: bool = True
    gradient: np.ndarray | None = None


@dataclass(eq=False)
class Node:
    meta: Meta
    leaf: weakref.ref | None = None  # of an accumulation node
    next: "Node | None" = None
    mask: np.ndarray | None = None
    hooks: dict = field(default_factory=dict)


class Minimal(Engine):
    """Only the methods that are required. A graph is a chain, since relu has one input."""

    def __init__(self, fault=""):
        self.fault = fault
        self.hoard = []

    def leaf(self, data, stop_gradient):
        value = Value(data.array.copy(), stop_gradient=stop_gradient)
        value.node = Node(Meta(data.dtype, data.shape, False), weakref.ref(value))
        return value

    def apply(self, call, values, no_grad):
        if call.op != "relu" or call.inplace:
            raise Unsupported("only relu is recorded")
        x = values[call.tensor("x")]
        out = Value(np.maximum(x.array, 0), stop_gradient=no_grad or x.stop_gradient)
        if not out.stop_gradient:
            out.node = Node(self.meta(out), next=x.node, mask=out.array > 0)
        if self.fault == "cycle" and out.node:
            out.node.output = out
        return [out]

    def meta(self, value):
        return Meta(value.array.dtype.name, value.array.shape, value.stop_gradient)

    def read(self, value):
        return Tensor.of(value.array)

    def run_pass(self, request):
        (root,), (seed,) = request.roots, request.seeds
        gradient = np.ones_like(root.array) if seed is None else seed.array
        node, reached = root.node, {}
        while node:
            for hook in list(node.hooks.values()):
                replacement = hook(Value(gradient))
                if replacement and self.fault != "replacement":
                    gradient = replacement.array
            reached[node] = Value(gradient)
            if node.leaf is None:
                gradient = self.through(node, gradient, request.retain_graph)
            elif (leaf := node.leaf()) and not request.inputs:
                leaf.gradient = gradient if leaf.gradient is None else leaf.gradient + gradient
            node = node.next
        return [reached.get(value.node) for value in request.inputs]

    def through(self, node, gradient, retain_graph):
        if node.mask is None:
            raise Invalid("this node is spent", "Fatal")
        gradient = gradient * node.mask
        if not retain_graph:
            node.mask = None
        return gradient

    def gradient(self, leaf):
        return None if leaf.gradient is None else Value(leaf.gradient)


class Whole(Minimal):
    def clear_gradient(self, leaf):
        leaf.gradient = None

    def detach(self, value):
        return Value(value.array)

    def set_stop_gradient(self, value, stop_gradient):
        value.stop_gradient = stop_gradient

    def add_hook(self, value, hook):
        key, node = object(), weakref.ref(value.node)
        if self.fault != "forgetful":
            value.node.hooks[key] = hook
        return lambda: node().hooks.pop(key)

    def grad_fn(self, value):
        if self.fault == "reference":
            self.hoard.append(value.node)
        if self.fault == "memory":
            self.hoard.append(np.ones(32))
        return value.node

    def name(self, node):
        return "GradNodeAccumulation" if node.leaf else "ReluGradNode"

    def next_functions(self, node):
        return [node if self.fault == "edge" else node.next]

    def input_meta(self, node):
        return [node.meta]

    def output_meta(self, node):
        return [Meta(node.meta.dtype, node.meta.shape, node.next is None)]


class Recording(Toy):
    def __init__(self, fault=""):
        super().__init__()
        self.autograd_engine = {"minimal": Minimal(), "stranger": 7}.get(fault, Whole(fault))
