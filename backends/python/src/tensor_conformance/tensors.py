"""Tensors as a backend sees them: a dtype's name, a shape and a NumPy array."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:  # a worker must get far enough without NumPy to say that it is missing
    from numpy.typing import NDArray

# In the order of tc_dtype.
DTYPES = (
    *("bool", "uint8", "int8", "int16", "int32", "int64"),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
)


def array_dtype(dtype: str) -> str:
    """The NumPy dtype that holds `dtype`. NumPy has no bfloat16, so that travels as its bits."""
    return "uint16" if dtype == "bfloat16" else dtype


@dataclass(frozen=True)
class Type:
    """In inference, a dimension that is not known is -1."""

    dtype: str
    shape: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Tensor:
    """A tensor that a call or a program names twice is one object.

    The arrays of an input are the runner's own memory, and are valid until the call returns.
    """

    dtype: str
    shape: tuple[int, ...]
    data: NDArray[Any] | None = None  # None where only the type is given
    storage: NDArray[Any] | None = None  # of an input: flat, from its first element to its last
    lod: tuple[int, ...] | None = None  # the offsets of its sequences (rule T12)

    @classmethod
    def of(cls, array: NDArray[Any], lod: tuple[int, ...] | None = None) -> Tensor:
        """An array of uint16 holds the bits of bfloat16."""
        dtype = "bfloat16" if array.dtype.name == "uint16" else array.dtype.name
        return cls(dtype, array.shape, array, lod=lod)

    @property
    def array(self) -> NDArray[Any]:
        """`data`, of a tensor that must have some."""
        if self.data is None:
            raise ValueError(f"only the type of this {self.dtype}{list(self.shape)} is given")
        return self.data

    @property
    def strides(self) -> tuple[int, ...]:
        """In elements."""
        return tuple(stride // self.array.itemsize for stride in self.array.strides)

    @property
    def is_contiguous(self) -> bool:
        return self.data is None or self.data.flags.c_contiguous


Native = TypeVar("Native")


class Copies(Generic[Native]):
    """A framework's copies of the storages of a call's inputs, as a context manager.

    On leaving, each is written back, so that the runner sees what the framework did to it: the
    result of an in-place call, and any change to an input or to the gaps of a strided one.
    """

    def __init__(
        self, upload: Callable[[NDArray[Any]], Native], download: Callable[[Native], NDArray[Any]]
    ) -> None:
        self._upload = upload
        self._download = download
        self._copies: dict[Tensor, tuple[NDArray[Any], Native]] = {}

    def storage(self, tensor: Tensor) -> Native:
        """The flat copy, of which the tensor is the view with `tensor.strides`."""
        if tensor not in self._copies:
            if tensor.storage is None:
                raise ValueError("only an input with data has a storage")
            self._copies[tensor] = (tensor.storage, self._upload(tensor.storage))
        return self._copies[tensor][1]

    def __enter__(self) -> Copies[Native]:
        return self

    def __exit__(self, *exception: object) -> None:
        # Two inputs may be views of one storage: an untouched copy must not undo the other.
        fetched = [(original, self._download(copy)) for original, copy in self._copies.values()]
        for original, changed in [(a, b) for a, b in fetched if a.tobytes() != b.tobytes()]:
            original[...] = changed.reshape(-1)
