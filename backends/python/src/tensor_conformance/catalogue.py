"""The catalogue of ops, read from the runner so that the two cannot disagree."""

import functools
import json
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

RUNNER_VARIABLE = "TC_RUNNER"  # the runner's path, which a worker sets


@dataclass(frozen=True)
class Port:
    name: str
    is_list: bool = False
    optional: bool = False
    meta: bool = False  # only its type is given
    inplace: str | None = None  # the input that this output overwrites in an in-place call
    no_grad: bool = False  # it has no gradient
    opaque: bool = False  # an output that may be any tensor (rule T13)
    like: str | None = None  # the input that has as many tensors as this output


@dataclass(frozen=True)
class AttrSpec:
    name: str
    type: str  # bool, dtype, complex; or int, float, scalar or string, with [] for a list
    as_tensor: bool


@dataclass(frozen=True)
class Op:
    name: str
    inputs: tuple[Port, ...]
    attrs: tuple[AttrSpec, ...]
    outputs: tuple[Port, ...]
    dtypes: tuple[str, ...]
    composed: bool
    forward: "Op | None" = None  # of a gradient op

    def output_ports(self, lengths: Mapping[str, int], count: int) -> list[Port]:
        """The port of each of `count` flattened outputs, given the length of each input."""
        fixed = [lengths[p.like] if p.like else None if p.is_list else 1 for p in self.outputs]
        shared = (count - sum(n or 0 for n in fixed)) // max(1, fixed.count(None))
        return [
            port
            for port, length in zip(self.outputs, fixed, strict=True)
            for _ in range(shared if length is None else length)
        ]


@functools.cache
def catalogue() -> dict[str, Op]:
    """Every op by name, gradient ops included."""
    command = [os.environ.get(RUNNER_VARIABLE, "conformance-runner"), "ops", "--json"]
    ops = {}
    for entry in json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout):
        op = ops[entry["name"]] = _op(entry)
        if entry.get("vjp", {}).get("op") == f"{op.name}_grad":
            ops[f"{op.name}_grad"] = _gradient_op(op, _ports(entry["vjp"]["inputs"]))
    return ops


def _ports(entries: list[dict[str, Any]]) -> tuple[Port, ...]:
    return tuple(
        Port(
            name=port["name"],
            is_list=port["list"],
            optional=port["optional"],
            meta=port["meta"],
            inplace=port.get("inplace"),
            no_grad=port.get("no_grad", False),
            opaque=port.get("opaque", False),
            like=port.get("like"),
        )
        for port in entries
    )


def _op(entry: dict[str, Any]) -> Op:
    return Op(
        name=entry["name"],
        inputs=_ports(entry["inputs"]),
        attrs=tuple(AttrSpec(a["name"], a["type"], a["tensor"]) for a in entry["attrs"]),
        outputs=_ports(entry["outputs"]),
        dtypes=tuple(entry["dtypes"]),
        composed=entry["composed"],
    )


def _gradient_op(op: Op, inputs: tuple[Port, ...]) -> Op:
    saved = {port.name for port in inputs}
    outputs = (
        Port(f"{p.name}_grad", p.is_list, p.optional, like=p.name if p.name in saved else None)
        for p in op.inputs
        if not p.no_grad
    )
    return replace(
        op,
        name=f"{op.name}_grad",
        inputs=inputs,
        outputs=tuple(outputs),
        dtypes=tuple(dtype for dtype in op.dtypes if "float" in dtype or "complex" in dtype),
        forward=op,
    )
