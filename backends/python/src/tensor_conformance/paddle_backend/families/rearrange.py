"""The legacy op tril_triu, and gradients that the usual way does not reach."""

from collections.abc import Callable

import paddle

from ...backend import Unsupported
from ..device import Device, Value


def _tril_triu(_device: Device, x: Value, diagonal: int, lower: bool) -> list[Value]:
    if not paddle.in_dynamic_mode():
        raise Unsupported("a static program cannot hold the legacy op tril_triu")
    return [paddle._legacy_C_ops.tril_triu(x, "diagonal", diagonal, "lower", lower)]


def _tril_triu_grad(device: Device, out_grad: Value, diagonal: int, lower: bool) -> list[Value]:
    leaf = out_grad.detach()
    leaf.stop_gradient = False
    return list(paddle.grad(_tril_triu(device, leaf, diagonal, lower), [leaf], [out_grad]))


def _meshgrid_grad(_device: Device, inputs: list[Value], out_grad: list[Value]) -> list[Value]:
    """A static meshgrid hides its rule behind a split, and the eager entry point crashes."""
    if not paddle.in_dynamic_mode():
        return list(paddle._C_ops.meshgrid_grad(inputs, out_grad))
    leaves = [value.detach() for value in inputs]
    for leaf in leaves:
        leaf.stop_gradient = False
    return list(paddle.grad(paddle._C_ops.meshgrid(leaves), leaves, out_grad))


IRREGULAR: dict[str, Callable[..., list[Value]]] = {
    # The forward op cannot be repeated without y, which the gradient does not have.
    "expand_as_grad": lambda device, *arguments: [paddle._C_ops.expand_as_grad(*arguments)],
    "meshgrid_grad": _meshgrid_grad,
    "tril_triu": _tril_triu,
    "tril_triu_grad": _tril_triu_grad,
}
