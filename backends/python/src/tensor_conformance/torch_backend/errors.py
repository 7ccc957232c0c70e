"""What PyTorch's exceptions mean to the runner."""

import contextlib
import re
from collections.abc import Iterator

import torch

from ..backend import Invalid, Unsupported

# The dispatcher's words for a dtype, and for a device, that an op has no kernel for.
_NO_KERNEL = re.compile(
    r"\" not implemented for '|^Could not run 'aten::|not currently implemented for the \w+ device"
)

# PyTorch raises RuntimeError for a bad argument, but also when it breaks.
_BROKEN = re.compile(r"INTERNAL ASSERT FAILED|\[enforce fail at|^\w+ error: ")

# PyTorch has no error classes. These are the spec's for the refusals of autograd.
_CLASSES = {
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
