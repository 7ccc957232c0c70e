"""tril_triu is a legacy op, and a static meshgrid hides its gradient rule behind a split."""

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


IRREGULAR: dict[str, Callable[..., list[Value]]] = {
    "meshgrid_grad": lambda device, *lists: list(paddle._C_ops.meshgrid_grad(*lists)),
    "tril_triu": _tril_triu,
    "tril_triu_grad": _tril_triu_grad,
}
