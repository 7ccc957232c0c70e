"""Runs calls and whole programs on a PyTorch device."""

import functools
from collections.abc import Callable, Sequence

import torch

from ..backend import Backend, Unsupported
from ..calls import Attr, Backward, Call, Input, Program
from ..catalogue import AttrSpec, catalogue
from ..tensors import Copies, Tensor
from . import errors
from .gradients import GRADIENT_KERNELS
from .ops import IN_PLACE_KERNELS, KERNELS, Kernel
from .transfer import download, torch_dtype, upload, view_of

Lookup = Callable[[Tensor], torch.Tensor]


class TorchBackend(Backend):
    name = "torch"
    version = torch.__version__
    strided_inputs = True
    verifies = True

    def __init__(self, device: str = "cpu") -> None:
        self._device = _open(device)
        self.device = str(self._device)
        self.driver = _describe(self._device)
        torch.set_default_device(self._device)  # for ops without inputs

    def run(self, call: Call) -> list[Tensor]:
        with self._copies() as copies:
            results = _apply(call, lambda tensor: view_of(tensor, copies, self._device))
            return [self._fetch(result) for result in results]

    def run_program(self, program: Program) -> list[Tensor]:
        with self._copies() as copies:
            values = {
                feed.tensor: view_of(feed.tensor, copies, self._device)
                .detach()
                .requires_grad_(feed.needs_gradient)
                for feed in program.feeds
            }
            for step in program.steps:
                if isinstance(step, Backward):
                    results = _differentiate(step, values.__getitem__)
                else:
                    results = _apply(step.call, values.__getitem__)
                values.update(zip(step.outputs, results, strict=True))
            return [self._fetch(values[out]) for step in program.steps for out in step.outputs]

    def _copies(self) -> Copies[torch.Tensor]:
        return Copies(functools.partial(upload, device=self._device), download)

    def _fetch(self, result: torch.Tensor) -> Tensor:
        if result.device != self._device:
            raise RuntimeError(f"a result lives on {result.device}, not on {self._device}")
        return Tensor.of(download(result))


def _open(name: str) -> torch.device:
    """The device with its index filled in, once a number has been there and back."""
    try:
        probe = torch.ones(1, device=name)
        probe.cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0]
        raise Unsupported(f"PyTorch cannot use the device {name!r}: {reason}") from error
    return probe.device


def _describe(device: torch.device) -> str:
    if device.type == "cpu":
        return f"{torch.backends.cpu.get_cpu_capability()} kernels"
    get_name = getattr(torch.get_device_module(device), "get_device_name", None)
    return str(get_name(device)) if get_name else ""


def _kernel(call: Call) -> Kernel:
    table = IN_PLACE_KERNELS if call.inplace else KERNELS | GRADIENT_KERNELS
    if call.op not in table:
        form = f"{call.op} in place" if call.inplace else call.op
        raise LookupError(f"the PyTorch adapter has no entry for {form}")
    return table[call.op]


def _input(value: Input, lookup: Lookup) -> object:
    if isinstance(value, list):
        return [lookup(tensor) for tensor in value]
    return value and lookup(value)


def _attribute(spec: AttrSpec, value: Attr, lookup: Lookup) -> object:
    """PyTorch takes attributes as Python values, so one in a tensor is read first."""
    if isinstance(value, Tensor):
        return lookup(value).tolist() if spec.type == "int[]" else lookup(value).item()
    if isinstance(value, list):
        return [lookup(entry).item() if isinstance(entry, Tensor) else entry for entry in value]
    return torch_dtype(value) if spec.type == "dtype" and isinstance(value, str) else value


def _apply(call: Call, lookup: Lookup) -> Sequence[torch.Tensor]:
    kernel = _kernel(call)
    arguments = {name: _input(value, lookup) for name, value in call.inputs.items()}
    for spec in catalogue()[call.op].attrs:
        arguments[spec.name] = _attribute(spec, call.attrs[spec.name], lookup)
    with errors.translated():
        results = kernel(**arguments)
    return [results] if isinstance(results, torch.Tensor) else results


def _differentiate(step: Backward, lookup: Lookup) -> Sequence[torch.Tensor]:
    """Autograd refuses a root that needs no gradient; it adds nothing, so it is left out."""
    roots, seeds = [], []
    for name, seed in zip(step.roots, step.seeds, strict=True):
        root = lookup(name)
        if root.requires_grad:
            roots.append(root)
            seeds.append(lookup(seed) if seed else torch.ones_like(root))
    if not step.leaves:
        return []
    with errors.translated():
        return list(torch.autograd.grad(roots, [lookup(leaf) for leaf in step.leaves], seeds))
