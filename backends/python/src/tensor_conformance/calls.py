"""What a backend is asked to run: one call, or a whole program."""

from dataclasses import dataclass
from typing import Any

from .tensors import Tensor, Type

# A list where the catalogue says so, and None for an optional input that is left out.
Input = Tensor | list[Tensor] | None

# A dtype is its name, or None. A value, or an entry of a list, may arrive as a tensor (rule T4).
Attr = bool | int | float | complex | str | Tensor | list[Any] | None


@dataclass(frozen=True)
class Call:
    """Inputs and attributes come complete, and in the catalogue's order."""

    op: str
    inputs: dict[str, Input]
    attrs: dict[str, Attr]
    wanted: tuple[bool, ...]  # per output, lists flattened; empty if the call is invalid
    inplace: bool = False

    def tensor(self, name: str) -> Tensor:
        """An input that is neither a list nor left out."""
        value = self.inputs[name]
        if not isinstance(value, Tensor):
            raise TypeError(f"the input {name} of {self.op} is not one tensor")
        return value

    def tensors(self, name: str) -> list[Tensor]:
        """Any input, as a list."""
        value = self.inputs[name]
        return [value] if isinstance(value, Tensor) else value or []


@dataclass(frozen=True)
class Feed:
    tensor: Tensor
    declared: Type  # as inference sees it
    needs_gradient: bool


@dataclass(frozen=True)
class Step:
    """Each tensor in `call` is a feed's, or an earlier step's output, which has no data."""

    call: Call
    outputs: list[Tensor]


@dataclass(frozen=True)
class Backward:
    """`outputs` are the gradients of `leaves`. A seed that is None is all ones."""

    roots: list[Tensor]
    seeds: list[Tensor | None]
    leaves: list[Tensor]
    outputs: list[Tensor]


@dataclass(frozen=True)
class Program:
    """Valid calls, none of them in place, and at most one backward pass (rule E4)."""

    feeds: list[Feed]
    steps: list[Step | Backward]
