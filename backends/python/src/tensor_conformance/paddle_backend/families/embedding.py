"""The ops of the embedding family that paddle._C_ops does not have as the catalogue does."""

from collections.abc import Callable

import numpy as np
import paddle

from ...backend import Unsupported
from ..device import Device, Value


def _sparse_grad(
    device: Device, x: Value, weight: Value, out_grad: Value, padding_idx: int, _sparse: bool
) -> list[Value]:
    if not paddle.in_dynamic_mode():
        raise Unsupported("a static program cannot take SelectedRows apart")
    selected = paddle._C_ops.embedding_grad(x, weight, out_grad, padding_idx, True)
    rows = device.upload(np.array(selected.rows(), np.int64))  # Paddle keeps them on the host
    return [rows, selected._get_tensor_from_selected_rows()]


def _seqpool_cvm(_device: Device, x: list[Value], cvm: Value, *attrs: object) -> list[Value]:
    if not paddle.in_dynamic_mode():
        raise Unsupported("Paddle cannot add fused_seqpool_cvm to a PIR program")
    names = ("pooltype", "pad_value", "use_cvm", "cvm_offset")
    pairs = [word for pair in zip(names, attrs, strict=True) for word in pair]
    return list(paddle._legacy_C_ops.fused_seqpool_cvm(x, cvm, len(x), *pairs))


IRREGULAR: dict[str, Callable[..., list[Value]]] = {
    "embedding_sparse_grad": _sparse_grad,
    "fused_seqpool_cvm": _seqpool_cvm,
}
