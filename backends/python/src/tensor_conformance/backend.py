"""What a backend provides, and how it says no."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .calls import Call
from .tensors import Tensor

if TYPE_CHECKING:
    from .engine import Engine

# PaddlePaddle's error classes, in the order of tc_error_kind.
ERROR_CLASSES = (
    *("InvalidArgument", "InvalidType", "OutOfRange", "NotFound", "AlreadyExists"),
    *("ResourceExhausted", "PreconditionNotMet", "PermissionDenied", "ExecutionTimeout"),
    *("Unimplemented", "Unavailable", "Fatal", "External"),
)


class Unsupported(Exception):
    """The backend cannot do this call or, while it opens, cannot run here. Never a pass."""


class Invalid(Exception):
    """The call breaks a rule of the spec."""

    def __init__(self, message: str, error_class: str = "InvalidArgument") -> None:
        if error_class not in ERROR_CLASSES:
            raise ValueError(f"{error_class!r} is none of {', '.join(ERROR_CLASSES)}")
        super().__init__(message)
        self.error_class = error_class


class Backend:
    """The defaults. An object that has `run` need not inherit them.

    A class, or any other callable, is called with each `--option KEY=VALUE` as a keyword.
    An exception other than Unsupported and Invalid fails the case. Three more methods are optional:

        infer(call: Call) -> Sequence[Type]
            The outputs' types, from tensors that have no data (rule T5). Needs `verifies`.
        run_program(program: Program) -> Sequence[Tensor]
            The outputs of all steps, in order (rule E4).
        timed_loop(workload: timing.Workload) -> timing.Loop
            The framework's own calls, bound beforehand, for `conformance-runner bench`.
    """

    name = "python"
    version = ""
    device = ""
    driver = ""
    strided_inputs = False  # takes inputs with any strides (rule T3)
    verifies = False  # answers an invalid call with Invalid; otherwise it is never sent one
    precise = False  # claims the `precise` profile (rule N11)
    relaxations: Sequence[str] = ()  # such as "tf32" (rules N12 to N15)
    autograd_engine: "Engine[Any, Any] | None" = None  # for the `eager` mode

    def supports(self, call: Call) -> None:
        """May raise Unsupported. Only then is a composition sent again as its parts (rule E3)."""

    def run(self, call: Call) -> Sequence[Tensor | None]:
        """One result per entry of `call.wanted`; one that is not wanted may be None.

        In place, the result is copied into the paired input, and may be that input.
        """
        raise NotImplementedError(f"{self.name} has no method `run`")

    def close(self) -> None:
        """Called once, when the runner has no more cases."""
