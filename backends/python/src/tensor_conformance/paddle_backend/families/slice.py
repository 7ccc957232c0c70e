"""Where the slice family's arguments are not the catalogue's."""

from collections.abc import Callable
from typing import Any

from ..device import Device


def _slice(attrs: dict[str, Any], _device: Device) -> list[Any]:
    """The kernels read a flag for each axis, which paddle.slice always gives."""
    return list(
        (attrs | {"infer_flags": attrs["infer_flags"] or [1] * len(attrs["axes"])}).values()
    )


ATTRS: dict[str, Callable[[dict[str, Any], Device], list[Any]]] = {
    "slice": _slice,
    "set_value_grad": lambda attrs, device: [
        value for name, value in attrs.items() if name not in ("shape", "values")
    ],
}
