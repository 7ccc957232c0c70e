"""The `eager` mode: PyTorch's own autograd engine."""

from collections.abc import Callable, Mapping, Sequence

import torch
from torch.autograd.graph import Node, get_gradient_edge

from ..backend import Unsupported
from ..calls import Call
from ..engine import Engine, Meta, Pass
from ..tensors import Tensor
from . import errors
from .calls import apply
from .transfer import dtype_name, fetch, refuse_lod, upload

# The spec's names for the nodes of the kernels in ops.py. Any other keeps PyTorch's.
_NODES = {
    "GradNodeAccumulation": ["torch::autograd::AccumulateGrad"],
    "SplitGradNode": ["SplitWithSizesBackward0"],
    "SplitWithNumGradNode": ["SplitBackward0"],
    "UnstackGradNode": ["UnbindBackward0_copy"],
    "UnbindGradNode": ["UnbindBackward0"],
    "ConcatGradNode": ["CatBackward0"],
    "StackGradNode": ["StackBackward0"],
    "ReshapeGradNode": ["ViewBackward0", "ReshapeAliasBackward0"],
    "TransposeGradNode": ["PermuteBackward0"],
    "CastGradNode": ["ToCopyBackward0"],
    "AddGradNode": ["AddBackward0"],
    "SubtractGradNode": ["SubBackward0"],
    "MultiplyGradNode": ["MulBackward0"],
    "DivideGradNode": ["DivBackward0"],
    "ExpGradNode": ["ExpBackward0"],
    "TanhGradNode": ["TanhBackward0"],
    "SigmoidGradNode": ["SigmoidBackward0"],
    "ReluGradNode": ["ReluBackward0"],
    "SoftmaxGradNode": ["SoftmaxBackward0"],
    "SumGradNode": ["SumBackward1"],
    "MeanGradNode": ["MeanBackward1"],
    "EmbeddingGradNode": ["EmbeddingBackward0"],
    "MatmulGradNode": ["DotBackward0", "MvBackward0", "MmBackward0"],
}
_NAMES = {theirs: ours for ours, names in _NODES.items() for theirs in names}


def seeded(
    roots: Sequence[torch.Tensor], seeds: Sequence[torch.Tensor | None]
) -> tuple[list[torch.Tensor], list[torch.Tensor]]:
    """Autograd takes no root that needs no gradient, and has a default seed only for a scalar."""
    pairs = [(root, seed) for root, seed in zip(roots, seeds, strict=True) if root.requires_grad]
    return (
        [root for root, _ in pairs],
        [torch.ones_like(root) if seed is None else seed for root, seed in pairs],
    )


class TorchEngine(Engine[torch.Tensor, Node]):
    def __init__(self, device: torch.device) -> None:
        self._device = device

    def leaf(self, data: Tensor, stop_gradient: bool) -> torch.Tensor:
        refuse_lod(data)
        assert data.storage is not None
        storage = upload(data.storage, self._device)
        view = storage.as_strided(data.shape, data.strides)
        with errors.translated():
            return view.detach().requires_grad_(not stop_gradient)

    def apply(
        self, call: Call, values: Mapping[Tensor, torch.Tensor], no_grad: bool
    ) -> Sequence[torch.Tensor]:
        with torch.set_grad_enabled(not no_grad):
            return apply(call, values.__getitem__)

    def meta(self, value: torch.Tensor) -> Meta:
        return Meta(dtype_name(value.dtype), tuple(value.shape), not value.requires_grad)

    def read(self, value: torch.Tensor) -> Tensor:
        return fetch(value, self._device)

    def run_pass(self, request: Pass[torch.Tensor]) -> Sequence[torch.Tensor | None]:
        roots, seeds = seeded(request.roots, request.seeds)
        options = {"retain_graph": request.retain_graph, "create_graph": request.create_graph}
        with errors.translated():
            if request.inputs:
                options["allow_unused"] = request.allow_unused
                return list(torch.autograd.grad(roots, request.inputs, seeds, **options))
            torch.autograd.backward(roots, seeds, **options)
        return []

    def gradient(self, leaf: torch.Tensor) -> torch.Tensor | None:
        gradient = leaf.grad if leaf.is_leaf else None  # PyTorch warns if another is asked
        return None if gradient is None else gradient.detach()

    def clear_gradient(self, leaf: torch.Tensor) -> None:
        leaf.grad = None

    def detach(self, value: torch.Tensor) -> torch.Tensor:
        return value.detach()

    def set_stop_gradient(self, value: torch.Tensor, stop_gradient: bool) -> None:
        with errors.translated():
            value.requires_grad_(not stop_gradient)

    def add_hook(
        self, value: torch.Tensor, hook: Callable[[torch.Tensor], torch.Tensor | None]
    ) -> Callable[[], None]:
        shape, dtype = value.shape, value.dtype

        def on_gradient(gradient: torch.Tensor | None) -> torch.Tensor | None:
            """None is how PyTorch writes the zeros of an unused output."""
            return hook(torch.zeros(shape, dtype=dtype) if gradient is None else gradient)

        with errors.translated():
            remove: Callable[[], None] = value.register_hook(on_gradient).remove
        return remove

    def grad_fn(self, value: torch.Tensor) -> Node | None:
        """Tensor.grad_fn hides a leaf's node, which this does not."""
        return get_gradient_edge(value).node if value.requires_grad else None

    def name(self, node: Node) -> str:
        return _NAMES.get(node.name(), str(node.name()))

    def next_functions(self, node: Node) -> list[Node | None]:
        """An accumulation node has no entry, for which the spec writes one null."""
        return [following for following, _ in node.next_functions] or [None]

    def input_meta(self, node: Node) -> list[Meta]:
        """An output that has a node never stops the gradient."""
        return [Meta(dtype_name(m.dtype), tuple(m.shape), False) for m in node._input_metadata]

    def output_meta(self, node: Node) -> list[Meta]:
        raise Unsupported("PyTorch's nodes do not record the types of a call's inputs")
