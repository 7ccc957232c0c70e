"""What PyTorch's exceptions mean to the runner."""

import contextlib
import re
from collections.abc import Iterator, Sequence

import torch

from ..backend import Invalid, Unsupported
from .kernel import Kernel

# PyTorch's words for a dtype, and for a device, that an op has no kernel or no derivative for.
_NO_KERNEL = re.compile(
    r"\" not implemented for '|^Could not run 'aten::|not currently implemented for the \w+ device"
    r"|does not support automatic differentiation for outputs with complex dtype"
)

# PyTorch raises RuntimeError for a bad argument, but also when it breaks.
_BROKEN = re.compile(r"INTERNAL ASSERT FAILED|\[enforce fail at|^\w+ error: ")

# PyTorch has no error classes. These are the spec's, where that is not InvalidArgument.
_CLASSES = {
    "'indices' to have one of the following scalar types": "Unimplemented",
    "Trying to backward through the graph a second time": "Fatal",
    "has been modified by an inplace operation": "PermissionDenied",
    "has changed the type of value": "PermissionDenied",
    "has changed the size of value": "PermissionDenied",
    "cannot register a hook on a tensor that doesn't require gradient": "PreconditionNotMet",
}


@contextlib.contextmanager
def translated() -> Iterator[None]:
    """Any exception that this lets through fails the case."""
    try:
        yield
    except (torch.OutOfMemoryError, torch.AcceleratorError):
        raise
    except (RuntimeError, IndexError, ValueError) as error:
        message = str(error).partition("\n")[0]
        if _NO_KERNEL.search(message):
            raise Unsupported(message) from error
        if isinstance(error, NotImplementedError) or _BROKEN.search(message):
            raise
        classes = (name for words, name in _CLASSES.items() if words in message)
        raise Invalid(message, next(classes, "InvalidArgument")) from error


def with_class(kernel: Kernel, error_class: str, phrases: Sequence[str]) -> Kernel:
    """PyTorch has no error classes, and ops that share a kernel differ in theirs."""

    def classed(**arguments: object) -> torch.Tensor | Sequence[torch.Tensor]:
        try:
            return kernel(**arguments)
        except (RuntimeError, IndexError) as error:
            if any(phrase in str(error) for phrase in phrases):
                raise Invalid(str(error).partition("\n")[0], error_class) from error
            raise

    return classed
